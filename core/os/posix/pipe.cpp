#include "os/pipe.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <tuple>

#include "base/error.hpp"
#include "os/posix/descriptors.hpp"
#include "os/posix/kernel.hpp"

namespace polypool::os {
namespace {

void point_streams_at(const std::array<Fd, 2>& targets) {
  flush_stdout();
  dup2(targets[0].get(), STDOUT_FILENO);
  dup2(targets[1].get(), STDERR_FILENO);
}

}  // namespace

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (kernel::open_pipe(ends) != 0) throw system_error("cannot create a pipe");
  std::tie(reader, writer) = own_both(ends, "cannot create a pipe");
  fcntl(reader.get(), F_SETFL, O_NONBLOCK);
}

std::optional<std::string> read_pipe(int reader) {
  int waiting = 0;
  ioctl(reader, FIONREAD, &waiting);
  std::string bytes(std::max(waiting, 1), '\0');
  const ssize_t size = read(reader, bytes.data(), bytes.size());
  if (size == 0) return std::nullopt;
  bytes.resize(std::max<ssize_t>(size, 0));
  return bytes;
}

Diversion::Diversion(std::array<Fd, 2> writers)
    : writers_(std::move(writers)), usual_{Fd::copy_of(STDOUT_FILENO), Fd::copy_of(STDERR_FILENO)} {
  // Or the last lines before a crash would stay in C's buffer.
  flush_stdout();
  static std::array<char, BUFSIZ> buffer;
  setvbuf(stdout, buffer.data(), _IOLBF, buffer.size());
}

void Diversion::begin() { point_streams_at(writers_); }

void Diversion::end() { point_streams_at(usual_); }

}  // namespace polypool::os
