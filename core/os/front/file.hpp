// Files of bytes, under UTF-8 paths. What fails gives false or nothing, and errno says why.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace polypool::os::front {

struct FileFacts {
  bool is_regular;
  uint64_t size;
};

// Fails unless this process may read it. It does not open a pipe, which its writer would notice.
std::optional<FileFacts> facts_of_readable(const std::string& path);

// An owned descriptor of the C runtime, which no child inherits.
class File {
 public:
  File() = default;
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  static File standard_input();
  // What was stdout. From now on stdout leads to stderr, for children too.
  static File take_standard_output();
  // It does not wait for a pipe's writer.
  static File open_to_read(const std::string& path);
  // Makes it if it is missing.
  static File open_to_append(const std::string& path);
  // It goes with its last descriptor.
  static File temporary_in(const std::string& directory);

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }

  // Another descriptor. Both are then at the file's start.
  File rewound() const;
  std::optional<FileFacts> facts() const;
  // False only if another process holds the lock, which goes with the descriptor.
  bool try_lock() const;
  bool truncate(uint64_t size) const;
  bool write_all(std::string_view data) const;

 private:
  int descriptor_ = -1;
};

}  // namespace polypool::os::front
