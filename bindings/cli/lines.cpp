#include "lines.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "failure.hpp"

namespace polypool::cli {
namespace {

// False at the end of the input.
bool read_more(int descriptor, std::string& text) {
  std::array<char, 64 << 10> chunk;
  pollfd entry{descriptor, POLLIN, 0};
  poll(&entry, 1, -1);  // it may be non-blocking
  const ssize_t size = read(descriptor, chunk.data(), chunk.size());
  if (size < 0)
    throw Failure(TP_SYSTEM, std::string("cannot read the input: ") + std::strerror(errno));
  text.append(chunk.data(), size);
  return size > 0;
}

Failure too_long(const std::string& what, size_t longest) {
  return {TP_BAD_VALUE,
          what + " is longer than the --max-value-size of " + std::to_string(longest) + " bytes"};
}

}  // namespace

void Lines::fill() {
  buffer_.erase(0, start_);
  dropped_ += start_;
  searched_ -= start_;
  start_ = 0;
  has_read_all_ = !read_more(descriptor_, buffer_);
}

std::optional<std::string_view> Lines::next() {
  while (start_ < buffer_.size()) {
    const size_t end = std::min(buffer_.find(separator_, searched_), buffer_.size());
    searched_ = end;
    if (end - start_ > longest_) throw too_long("line " + std::to_string(number_ + 1), longest_);
    if (end == buffer_.size() && !has_read_all_) break;
    std::string_view line = std::string_view(buffer_).substr(start_, end - start_);
    start_ = std::min(end + 1, buffer_.size());
    searched_ = start_;
    ++number_;
    if (number_ == 1 && line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
    const bool is_text_file = separator_ == '\n';
    if (is_text_file && line.ends_with('\r')) line.remove_suffix(1);
    if (line.find_first_not_of(is_text_file ? " \t\r" : "") != std::string_view::npos) return line;
  }
  return std::nullopt;
}

std::string read_all(int descriptor, size_t longest) {
  std::string text;
  while (read_more(descriptor, text)) {
    if (text.size() > longest) throw too_long("the input", longest);
  }
  return text;
}

}  // namespace polypool::cli
