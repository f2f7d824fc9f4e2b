#pragma once

#include <iterator>
#include <sstream>
#include <string>
#include <vector>

namespace polypool {

inline std::vector<std::string> words_of(std::string_view text) {
  std::istringstream stream{std::string(text)};
  return {std::istream_iterator<std::string>(stream), {}};
}

// Unlike std::tolower, it ignores the host's locale.
constexpr char ascii_lower(char c) {
  return static_cast<char>(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

}  // namespace polypool
