// The lines of all of `map`'s files, one file after another.
#pragma once

#include <vector>

#include "lines.hpp"

namespace polypool::cli {

// Where a line stands in the input.
struct Place {
  uint64_t item;  // counts the lines that are not blank, from 0
  size_t file;
  uint64_t line;   // in that file, from 1
  uint64_t bytes;  // that it takes, with the blank lines before it
};

// What tells one input from another.
struct Fingerprint {
  uint64_t items = 0;
  uint64_t hash = 0;
};

class Input {
 public:
  // "-" is stdin. Throws if a file cannot be opened.
  Input(const std::vector<std::string>& files, bool is_null_separated, size_t longest);

  // Reads to the end, and starts again. What cannot be read twice is kept in a temporary file.
  Fingerprint survey();

  // As in Lines.
  os::front::Reader& reader() { return lines_->reader(); }
  void fill();
  std::optional<std::string_view> next();
  bool at_end() const { return !lines_; }

  // Of the last line given.
  const Place& place() const { return place_; }
  // 0 if it is unknown.
  uint64_t total_bytes() const;
  // Null if there is only one file.
  const std::string* file_of(const Place& place) const;
  // "7", or "more.txt:7" if there are several files.
  std::string name_of(const Place& place) const;

 private:
  struct File {
    os::front::File open() const;

    std::string name;
    std::optional<uint64_t> size;  // of a regular file
    os::front::File copy{};
  };

  void open_file(size_t index);

  std::vector<File> files_;
  bool is_null_separated_;
  size_t longest_;
  size_t current_ = 0;
  std::optional<Lines> lines_;
  uint64_t given_ = 0;
  uint64_t bytes_given_ = 0;  // of the current file
  Place place_{};
};

}  // namespace polypool::cli
