#include "os/fd.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>
#include <span>

#include "base/error.hpp"
#include "os/posix/descriptors.hpp"
#include "os/posix/kernel.hpp"
#include "os/system.hpp"
#include "os/thread.hpp"

namespace polypool::os {
namespace {

bool poll_until(std::span<pollfd> entries, Nanos deadline) {
  for (;;) {
    const Nanos left = deadline == kNever ? kNever : std::max(deadline - now(), 0ns);
    const int ready = kernel::poll_for(entries, left);
    if (ready > 0) return true;
    if (ready == 0 ? left == 0ns || now() >= deadline : errno != EINTR) return false;
  }
}

}  // namespace

Fd::Fd(int result, const char* what) : fd_(result) {
  if (result < 0) throw system_error(what);
  if (result >= kLowest) return;
  fd_ = fcntl(result, F_DUPFD_CLOEXEC, kLowest);
  // EINVAL: the limit on descriptors is below kLowest.
  const int code = errno == EINVAL ? EMFILE : errno;
  close(result);
  if (fd_ < 0) throw system_error(what, code);
}

Fd::~Fd() {
  if (fd_ >= 0) close(fd_);
}

Fd Fd::copy_of(int fd) { return {fcntl(fd, F_DUPFD_CLOEXEC, 0), "cannot copy a descriptor"}; }

std::pair<Fd, Fd> own_both(std::array<int, 2> ends, const char* what) {
  Fd first;
  try {
    first = Fd(ends[0], what);
  } catch (const Error&) {
    close(ends[1]);
    throw;
  }
  return {std::move(first), Fd(ends[1], what)};
}

void plug_standard_streams() {
  int fd = 0;
  while (fd >= 0 && fd <= kStderr) fd = kernel::open_plug();
  if (fd >= 0) close(fd);
}

bool is_usable(int fd) {
  struct stat info{};
  return fstat(fd, &info) == 0 && !S_ISDIR(info.st_mode);
}

void wait_readable_or_hang_up(int fd, int socket) {
  std::array<pollfd, 2> entries{{{fd, POLLIN, 0}, {socket, POLLHUP, 0}}};
  while (!poll_until(entries, kNever)) {
  }
}

bool wait_readable(int fd, Nanos deadline) {
  pollfd entry{fd, POLLIN, 0};
  return poll_until({&entry, 1}, deadline);
}

void wait_any(const std::vector<int>& fds, Nanos deadline, std::vector<bool>& ready) {
  std::vector<pollfd> entries;
  entries.reserve(fds.size());
  for (const int fd : fds) entries.push_back({fd, POLLIN, 0});
  poll_until(entries, deadline);
  ready.clear();
  for (const pollfd& entry : entries) ready.push_back(entry.revents != 0);
}

bool wait_hang_up(int socket, Nanos time) {
  pollfd entry{socket, POLLHUP, 0};
  return poll_until({&entry, 1}, now() + time);
}

void write_all(int fd, std::string_view data) {
  while (!data.empty()) {
    const ssize_t written = write(fd, data.data(), data.size());
    if (written >= 0) {
      data.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd entry{fd, POLLOUT, 0};
      poll(&entry, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

// A lock on a file goes with its process, so a killed writer holds up nobody.
void write_whole(int fd, std::string_view data) {
  // Such a lock does not part the threads of one process. A fork may leave this one taken.
  static std::mutex& threads = *new std::mutex;
  static const uint32_t generation = fork_generation();
  std::unique_lock turn(threads, std::defer_lock);
  if (generation == fork_generation()) turn.lock();
  struct flock lock{};
  lock.l_type = F_WRLCK;
  lock.l_len = 1;
  lock.l_start = INT64_MAX - 1;  // where no program's own lock is likely to be
  while (fcntl(fd, F_SETLKW, &lock) != 0 && errno == EINTR) {
  }
  write_all(fd, data);
  lock.l_type = F_UNLCK;
  fcntl(fd, F_SETLK, &lock);
}

// Flushing takes a lock even when there is nothing to write.
void flush_stdout() {
  if (kernel::may_have_unwritten(stdout)) fflush(stdout);
}

std::string read_at(int fd, size_t offset, size_t size) {
  std::string bytes(size, '\0');
  if (pread(fd, bytes.data(), size, static_cast<off_t>(offset)) != std::ssize(bytes))
    throw Error(TP_SYSTEM, "cannot read shared memory");
  return bytes;
}

std::string read_tail(int fd, size_t limit) {
  struct stat info{};
  if (fstat(fd, &info) != 0) return "";
  std::string text(std::min<size_t>(info.st_size, limit), '\0');
  const ssize_t size = pread(fd, text.data(), text.size(), info.st_size - std::ssize(text));
  text.resize(std::max<ssize_t>(size, 0));
  return text;
}

}  // namespace polypool::os
