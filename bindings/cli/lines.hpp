// One file of input, as people really save it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "os/front/streams.hpp"

namespace polypool::cli {

// Splits input into lines without their BOM, and skips blank ones. LF, CRLF and CR each end a line,
// unless null bytes do.
class Lines {
 public:
  Lines(os::front::File file, bool is_null_separated, size_t longest)
      : reader_(std::move(file)), is_null_separated_(is_null_separated), longest_(longest) {}

  os::front::Reader& reader() { return reader_; }
  // One read, so it does not block if the reader is ready. Gives the new bytes.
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

  os::front::Reader reader_;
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

std::string read_standard_input(size_t longest);

}  // namespace polypool::cli
