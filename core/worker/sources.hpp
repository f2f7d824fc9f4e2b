// The files of code that this process has loaded, each as it was then. A forked worker inherits
// those of its template.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace polypool::worker {

void note_source(const std::string& path);

// Those that were noted since the last call, with their os::file_stamp.
std::vector<std::pair<std::string, uint64_t>> take_new_sources();

}  // namespace polypool::worker
