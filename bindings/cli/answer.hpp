#pragma once

#include <string>
#include <variant>

#include "failure.hpp"

namespace polypool::cli {

struct Bytes {
  std::string data;
};

// JSON text, or bytes for --raw, or why there is neither.
using Answer = std::variant<std::string, Bytes, Failure>;

}  // namespace polypool::cli
