#pragma once

#include <algorithm>
#include <future>
#include <string_view>

#include "os/system.hpp"

namespace polypool::options {

// The JSON library recurses, and a caller's thread may have a small stack. So text that may nest
// deeply is read on a thread of our own.
template <typename Read>
auto with_stack_for(std::string_view json, const Read& read) {
  constexpr int kSurelyShallow = 64;
  const auto opens = [](char letter) { return letter == '[' || letter == '{'; };
  if (std::ranges::count_if(json, opens) <= kSurelyShallow) return read();
  std::packaged_task<decltype(read())()> reading(read);
  auto result = reading.get_future();
  os::Thread([&] { reading(); }).join();
  return result.get();
}

}  // namespace polypool::options
