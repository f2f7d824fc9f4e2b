#include "lines.hpp"

#include <algorithm>

#include "failure.hpp"

namespace polypool::cli {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kBom = "\xef\xbb\xbf";

// False at the end of the input.
bool read_more(os::front::Reader& reader, std::string& text) {
  const os::front::Reader::Outcome outcome = reader.read(text);
  if (outcome == os::front::Reader::Outcome::kFailed) throw system_failure("cannot read the input");
  return outcome == os::front::Reader::Outcome::kGoesOn;
}

Failure too_long(const std::string& what, size_t longest) {
  return {TP_BAD_VALUE,
          what + " is longer than the --max-value-size of " + std::to_string(longest) + " bytes"};
}

void refuse_wide_text(std::string_view text) {
  const bool is_32 = text.starts_with("\xff\xfe\0\0"sv) || text.starts_with("\0\0\xfe\xff"sv);
  if (!is_32 && !text.starts_with("\xff\xfe") && !text.starts_with("\xfe\xff")) return;
  const std::string encoding = is_32 ? "UTF-32" : "UTF-16";
  throw Failure(TP_BAD_VALUE, "the input is " + encoding +
                                  ", not UTF-8; convert it with: iconv -f " + encoding +
                                  " -t UTF-8");
}

}  // namespace

std::string_view Lines::fill() {
  buffer_.erase(0, start_);
  dropped_ += start_;
  searched_ -= start_;
  start_ = 0;
  const size_t kept = buffer_.size();
  has_read_all_ = !read_more(reader_, buffer_);
  return std::string_view(buffer_).substr(kept);
}

size_t Lines::find_end() {
  const auto ends_line = [&](char byte) {
    return is_null_separated_ ? byte == '\0' : byte == '\n' || byte == '\r';
  };
  searched_ = std::find_if(buffer_.begin() + searched_, buffer_.end(), ends_line) - buffer_.begin();
  return searched_;
}

void Lines::check_first(std::string_view line) const {
  if (dropped_ == 0) refuse_wide_text(buffer_);
  // In UTF-16LE, a line's end has its null byte after it.
  const bool precedes_null = !is_null_separated_ && buffer_.substr(start_, 1) == "\0"sv;
  if (!precedes_null && line.find('\0') == std::string_view::npos) return;
  throw Failure(TP_BAD_VALUE,
                "the input holds null bytes: convert UTF-16 to UTF-8, or give -0 if they separate "
                "the items");
}

std::optional<std::string_view> Lines::next() {
  while (start_ < buffer_.size()) {
    const size_t end = find_end();
    if (end - start_ > longest_) throw too_long("line " + std::to_string(number_ + 1), longest_);
    if (end == buffer_.size() && !has_read_all_) break;
    std::string_view line = std::string_view(buffer_).substr(start_, end - start_);
    const bool completes_crlf = follows_cr_ && line.empty() && buffer_[end] == '\n';
    follows_cr_ = buffer_[end] == '\r';
    start_ = std::min(end + 1, buffer_.size());
    searched_ = start_;
    if (completes_crlf) continue;
    ++number_;
    // Not only on the first line: `cat` joins files that each have one.
    if (line.starts_with(kBom)) line.remove_prefix(kBom.size());
    if (line.find_first_not_of(is_null_separated_ ? "" : " \t") == std::string_view::npos) continue;
    if (!has_given_) check_first(line);
    has_given_ = true;
    return line;
  }
  return std::nullopt;
}

std::string read_standard_input(size_t longest) {
  os::front::File file = os::front::File::standard_input();
  if (!file) throw system_failure("cannot read the input");
  os::front::Reader reader(std::move(file));
  std::string text;
  while (read_more(reader, text)) {
    if (text.size() > longest) throw too_long("the input", longest);
  }
  refuse_wide_text(text);
  return text;
}

}  // namespace polypool::cli
