// Only what macOS has too.
#include "os/posix/kernel.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace polypool::os::kernel {
namespace {

int lacking() {
  errno = ENOSYS;
  return -1;
}

int prepared(int socket) {
  if (socket < 0) return socket;
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  fcntl(socket, F_SETFL, O_NONBLOCK);
  return socket;
}

}  // namespace

const int kCloseOnExecFlag = 0;
const bool kPeeksAtDescriptors = false;
const bool kHasAbstractSockets = false;
const bool kDropsPrivatePages = false;

int open_process(Pid /*pid*/) { return lacking(); }
int signal_process(int /*process*/, int /*signal*/) { return lacking(); }
int reap_process(int /*process*/, siginfo_t& /*info*/) { return lacking(); }

int create_memory(const char* /*name*/) { return lacking(); }
int seal(int /*memory*/, bool /*against_writes*/) { return lacking(); }
bool is_sealed(int /*memory*/) { return false; }

int open_socket() { return prepared(socket(AF_UNIX, SOCK_STREAM, 0)); }

int open_socket_pair(std::array<int, 2>& ends) {
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return -1;
  for (const int end : ends) prepared(end);
  return 0;
}

int accept_socket(int listener) { return prepared(accept(listener, nullptr, nullptr)); }

int open_pipe(std::array<int, 2>& ends) {
  if (pipe(ends.data()) != 0) return -1;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return 0;
}

int open_plug() { return open("/", O_RDONLY | O_CLOEXEC); }

int poll_for(std::span<pollfd> entries, Nanos time) {
  // macOS may stop looking for a hang-up once data has come, so such a wait starts over at times.
  const bool awaits_hang_up =
      std::ranges::any_of(entries, [](const pollfd& entry) { return entry.events == POLLHUP; });
  const Nanos longest = awaits_hang_up ? Nanos(1s) : Nanos(24h);
  const auto limit = std::chrono::ceil<std::chrono::milliseconds>(std::min(time, longest));
  return poll(entries.data(), entries.size(), static_cast<int>(limit.count()));
}

bool kill_on_close(int /*socket*/, Pid /*group*/) { return false; }

void drop_private_pages(void* /*memory*/, size_t /*size*/) {}
void prefer_huge_pages(void* /*memory*/, size_t /*size*/) {}

bool may_have_unwritten(FILE* /*stream*/) { return true; }

}  // namespace polypool::os::kernel
