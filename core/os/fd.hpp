#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/time.hpp"

namespace polypool::os {

inline constexpr int kStdout = 1;
inline constexpr int kStderr = 2;

// An owned descriptor, closed on exec. On Unix it is never a low number: there it could be mistaken
// for a standard stream that the host has closed, or be overwritten while a worker's are laid out.
// On Windows it is a handle, which fits in an int and is never 1 or 2.
class Fd {
 public:
  static constexpr int kLowest = 9;

  Fd() = default;
  // Takes the result of a system call, and throws with `what` and the cause if that failed.
  Fd(int result, const char* what);
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  static Fd copy_of(int fd);

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// Fills the standard streams that the host has closed, for good, with descriptors that can be
// neither read nor written. Otherwise one of ours would sit there for a moment, and another thread
// could take it for the stream.
void plug_standard_streams();

// False at the deadline.
bool wait_readable(int fd, Nanos deadline);

// Sets `ready` for each descriptor that is readable; a negative one is skipped.
void wait_any(const std::vector<int>& fds, Nanos deadline, std::vector<bool>& ready);

// False if the socket's other end is still there after `time`.
bool wait_hang_up(int socket, Nanos time);

// Waits out a full pipe, even a non-blocking one, and gives up on any other error.
void write_all(int fd, std::string_view data);

// As write_all, and no other process that calls this gets into the middle of it.
void write_whole(int fd, std::string_view data);

// C's own buffer.
void flush_stdout();

// Throws if the file is shorter.
std::string read_at(int fd, size_t offset, size_t size);

// At most the last `limit` bytes of a regular file.
std::string read_tail(int fd, size_t limit);

}  // namespace polypool::os
