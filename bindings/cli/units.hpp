// Numbers with units, as people type them. Each gives nothing for any other text.
#pragma once

#include <optional>
#include <string>

namespace polypool::cli {

// 5, 0.5s, 200ms, 2m, 1h or 1d.
std::optional<double> seconds_in(const std::string& text);

// 4096, 512M, 1.5GB or 2GiB. A K is 1024.
std::optional<double> bytes_in(const std::string& text);

}  // namespace polypool::cli
