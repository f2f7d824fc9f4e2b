#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace polypool::os::front {

inline int checked(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

// It is closed on exec, and cannot be mistaken for a standard stream.
inline int private_copy(int descriptor) { return fcntl(descriptor, F_DUPFD_CLOEXEC, 3); }

inline std::array<int, 2> private_pipe(const char* what) {
  std::array<int, 2> ends{};
  checked(pipe(ends.data()), what);
  for (int& end : ends) {
    const int copy = checked(private_copy(end), what);
    close(end);
    end = copy;
  }
  return ends;
}

// A pipe that holds a byte for each interrupt; -1 until they are caught.
int interrupt_bell();

}  // namespace polypool::os::front
