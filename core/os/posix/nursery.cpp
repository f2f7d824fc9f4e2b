#include "os/nursery.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/posix/endings.hpp"
#include "os/socket.hpp"

namespace polypool::os {
namespace {

std::string_view bytes_of(const auto& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// False once the line has closed, and the child is reaped.
bool answer(Pid child, int line) {
  const auto question = receive_parcel(line, 1);
  if (!question) return true;
  kill(-child, SIGKILL);  // if its host has died, nobody else may get to its children
  kill(child, SIGKILL);   // so that neither wait can last
  if (question->bytes.empty()) {
    waitpid(child, nullptr, 0);
    return false;
  }
  send_parcel(line, bytes_of(wait_without_reaping(child)));
  return true;
}

}  // namespace

void Nursery::reserve_descriptors(int first, int last) {
  for (int fd = first; fd <= last; ++fd) fcntl(fd, F_SETFD, FD_CLOEXEC);
}

bool Nursery::wait(int requests, int stop) {
  for (std::vector<bool> ready;;) {
    std::vector<int> fds{requests, stop};
    for (const Child& child : children_) fds.push_back(child.line.get());
    wait_any(fds, kNever, ready);

    size_t index = 2;
    for (auto child = children_.begin(); child != children_.end(); ++index) {
      const bool stays = !ready[index] || answer(child->pid, child->line.get());
      child = stays ? std::next(child) : children_.erase(child);
    }
    if (ready[0] || ready[1]) return !ready[1];
  }
}

void Nursery::keep(Pid child, Fd line) { children_.push_back({child, std::move(line)}); }

void Nursery::leave(Fd line, const std::map<int, Fd>& descriptors) {
  children_.clear();
  setpgid(0, 0);
  for (const auto& [number, fd] : descriptors) dup2(fd.get(), number);
  static const Lifeline* lifeline = nullptr;  // never destroyed
  lifeline = new Lifeline;
  const std::array fds{lifeline->fd()};
  if (!send_parcel(line.get(), bytes_of(own_pid()), fds)) _exit(1);
}

}  // namespace polypool::os
