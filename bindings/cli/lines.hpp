// One file of input, as people really save it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace polypool::cli {

// Splits input into lines without their BOM, and skips blank ones. LF, CRLF and CR each end a line,
// unless null bytes do.
class Lines {
 public:
  Lines(int descriptor, bool is_null_separated, size_t longest)
      : descriptor_(descriptor), is_null_separated_(is_null_separated), longest_(longest) {}

  // One read, so it does not block if the descriptor is readable. Gives the new bytes.
  std::string_view fill();
  // The next line of what was read. It lasts until fill(). Throws at one that is too long, and at
  // a file that is no text of ours.
  std::optional<std::string_view> next();

  bool at_end() const { return has_read_all_ && start_ >= buffer_.size(); }
  // Of the last line given, from 1.
  uint64_t number() const { return number_; }
  uint64_t bytes_given() const { return dropped_ + start_; }

 private:
  size_t find_end();
  void check_first(std::string_view line) const;

  int descriptor_;
  bool is_null_separated_;
  size_t longest_;
  std::string buffer_;
  size_t start_ = 0;
  size_t searched_ = 0;
  uint64_t dropped_ = 0;
  uint64_t number_ = 0;
  bool follows_cr_ = false;
  bool has_given_ = false;
  bool has_read_all_ = false;
};

std::string read_all(int descriptor, size_t longest);

}  // namespace polypool::cli
