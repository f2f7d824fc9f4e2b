// Values one after another, each as uint32 size, uint8 format, then its bytes. A batch's arguments
// travel so, and so do its results.
#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace polypool::batch {

inline constexpr size_t kItemHead = 5;
inline constexpr uint16_t kMostItems = 1024;

struct Item {
  uint8_t format;
  std::string_view bytes;
};

inline void append(std::string& list, const Item& item) {
  const size_t start = list.size();
  const auto size = static_cast<uint32_t>(item.bytes.size());
  list.resize(start + kItemHead + size);
  std::memcpy(&list[start], &size, sizeof size);
  list[start + sizeof size] = static_cast<char>(item.format);
  item.bytes.copy(&list[start + kItemHead], size);
}

// Takes the first item off the list.
inline Item take(std::string_view& list) {
  uint32_t size = 0;
  if (list.size() >= kItemHead) std::memcpy(&size, list.data(), sizeof size);
  if (list.size() < kItemHead + size) throw Error(TP_INVALID, "a list of values is cut short");
  const Item item{static_cast<uint8_t>(list[sizeof size]), list.substr(kItemHead, size)};
  list.remove_prefix(kItemHead + size);
  return item;
}

// What follows the first `count` items.
inline std::string_view after(std::string_view list, size_t count) {
  for (; count > 0; --count) take(list);
  return list;
}

}  // namespace polypool::batch
