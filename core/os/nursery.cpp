#include "os/nursery.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/process.hpp"
#include "os/socket.hpp"

namespace polypool::os {
namespace {

std::string_view bytes_of(const auto& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

ExitStatus status_without_reaping(pid_t child) {
  siginfo_t info{};
  if (waitid(P_PID, child, &info, WEXITED | WNOWAIT) != 0) return {};
  if (info.si_code == CLD_EXITED) return {.code = info.si_status};
  return {.signal = info.si_status};
}

}  // namespace

void Nursery::reserve_descriptors(int first, int last) {
  for (int fd = first; fd <= last; ++fd) fcntl(fd, F_SETFD, FD_CLOEXEC);
}

bool Nursery::wait(int requests, int stop) {
  for (std::vector<bool> ready;;) {
    std::vector<int> fds{requests, stop};
    for (const Child& child : children_)
      fds.push_back(child.exit_fd ? child.exit_fd.get() : child.line.get());
    wait_any(fds, kNever, ready);

    size_t index = 2;
    for (auto child = children_.begin(); child != children_.end(); ++index) {
      if (ready[index] && !child->exit_fd) {
        waitpid(child->pid, nullptr, WNOHANG);
        child = children_.erase(child);
        continue;
      }
      if (ready[index]) {
        const ExitStatus status = status_without_reaping(child->pid);
        send_parcel(child->line.get(), bytes_of(status));
        child->exit_fd = {};
      }
      ++child;
    }
    if (ready[0] || ready[1]) return !ready[1];
  }
}

void Nursery::keep(pid_t child, Fd line) {
  children_.push_back({child, std::move(line), watch_process(child)});
}

void Nursery::leave(Fd line, const std::map<int, Fd>& descriptors) {
  children_.clear();
  setpgid(0, 0);
  for (const auto& [number, fd] : descriptors) dup2(fd.get(), number);
  const pid_t pid = getpid();
  const Fd itself = watch_process(pid);
  const std::array fds{itself.get()};
  if (!send_parcel(line.get(), bytes_of(pid), fds)) _exit(1);
}

}  // namespace polypool::os
