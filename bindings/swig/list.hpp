// The payload of a TP_EVENT_RESULTS, which the library has checked.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace polypool::codec {

struct Listed {
  uint8_t format;
  std::string_view bytes;
};

// Takes the first value off a list, in which each follows its size and its format.
inline Listed take_listed(std::string_view& list) {
  uint32_t size = 0;
  std::memcpy(&size, list.data(), sizeof size);
  const Listed first{static_cast<uint8_t>(list[sizeof size]), list.substr(sizeof size + 1, size)};
  list.remove_prefix(sizeof size + 1 + size);
  return first;
}

}  // namespace polypool::codec
