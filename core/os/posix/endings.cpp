// Without pidfds, a process's end shows as a hang-up.
#include "os/posix/endings.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/error.hpp"
#include "os/posix/dialect.hpp"
#include "os/posix/kernel.hpp"
#include "os/process.hpp"
#include "os/socket.hpp"
#include "os/thread.hpp"

namespace polypool::os {
namespace {

constexpr Nanos kLookAgain = 100ms;
constexpr const char* kCannotWatch = "cannot watch a process";

// The ends of lifelines, which a forked child must close. The list only grows, so it needs no lock.
struct HeldEnd {
  std::atomic<int> fd;
  HeldEnd* next;
};

std::atomic<HeldEnd*> held_ends{nullptr};

void let_go(std::atomic<int>& end) {
  if (const int fd = end.exchange(-1); fd >= 0) close(fd);
}

[[gnu::constructor]] void let_go_in_forks() {
  on_fork(nullptr, nullptr, [] {
    for (HeldEnd* end = held_ends; end; end = end->next) let_go(end->fd);
  });
}

std::atomic<int>& hold(Fd fd) {
  for (HeldEnd* end = held_ends; end; end = end->next) {
    int unused = -1;
    if (!end->fd.compare_exchange_strong(unused, fd.get())) continue;
    fd.release();
    return end->fd;
  }
  auto* end = new HeldEnd{fd.release(), held_ends};
  while (!held_ends.compare_exchange_weak(end->next, end)) {
  }
  return end->fd;
}

// A pidfd, or else a socket that hangs up once `wait` has returned on a thread of its own.
Fd watch_on_thread(Pid pid, void (*wait)(Pid, int)) {
  if (const int fd = kernel::open_process(pid); fd >= 0) return {fd, kCannotWatch};
  if (errno == ESRCH) return {};
  Bell ends;
  const auto far = std::make_shared<Fd>(std::move(ends.far_end));
  Thread([=] {
    wait(pid, far->get());
    hang_up(far->get());
  }).detach();
  return std::move(ends.near_end);
}

}  // namespace

ExitStatus status_of(const siginfo_t& info) {
  if (info.si_code == CLD_EXITED) return {.code = info.si_status};
  return {.signal = info.si_status};
}

ExitStatus wait_without_reaping(Pid child) {
  for (siginfo_t info{};;) {
    if (waitid(P_PID, child, &info, WEXITED | WNOWAIT) != 0) {
      if (errno != EINTR) return {};
    } else if (info.si_code == CLD_EXITED || info.si_code == CLD_KILLED ||
               info.si_code == CLD_DUMPED) {
      return status_of(info);
    } else {
      std::this_thread::sleep_for(kLookAgain);  // macOS tells of a stop too
    }
  }
}

Fd watch_child(Pid child) {
  return watch_on_thread(child, [](Pid pid, int /*socket*/) { wait_without_reaping(pid); });
}

Fd watch_process(Pid pid) {
  return watch_on_thread(pid, [](Pid other, int socket) {
    while (!dialect::has_ended(other) && !wait_hang_up(socket, kLookAgain)) {
    }
  });
}

Lifeline::Lifeline() {
  if (const int fd = kernel::open_process(own_pid()); fd >= 0) {
    fd_ = Fd(fd, kCannotWatch);
    return;
  }
  Bell ends;
  fd_ = std::move(ends.near_end);
  held_end_ = &hold(std::move(ends.far_end));
}

Lifeline::~Lifeline() {
  if (held_end_ && generation_ == fork_generation()) let_go(*held_end_);
}

}  // namespace polypool::os
