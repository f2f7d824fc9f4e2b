#pragma once

#include <string>

#include "base/error.hpp"

namespace polypool {

inline void require_size(const char* name, size_t size, int64_t limit) {
  if (size <= static_cast<size_t>(limit)) return;
  throw Error(TP_BAD_VALUE, std::string(name) + " takes " + std::to_string(size) +
                                " bytes, above the max_value_size of " + std::to_string(limit));
}

}  // namespace polypool
