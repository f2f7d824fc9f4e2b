#include "output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <nlohmann/json.hpp>

#include "interrupts.hpp"

namespace polypool::cli {
namespace {

constexpr size_t kMostPending = 64 << 10;
constexpr int kPatienceMs = 2000;

}  // namespace

Output::Output(bool raw)
    : raw_(raw),
      descriptor_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)),
      is_terminal_(isatty(STDOUT_FILENO)) {
  if (descriptor_ < 0) throw system_failure("cannot write the results");
  if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0) close(STDOUT_FILENO);
}

std::string Output::spelled(Answer answer) const {
  if (auto* bytes = std::get_if<Bytes>(&answer)) return std::move(bytes->data);
  auto& json = std::get<std::string>(answer);
  if (raw_ && json.starts_with('"')) return nlohmann::json::parse(json).get<std::string>() + '\n';
  return std::move(json) + '\n';
}

void Output::print(std::string_view text) {
  pending_ += text;
  if (pending_.size() > kMostPending) flush();
}

void Output::write_some(size_t most) {
  const ssize_t size =
      write(descriptor_, &pending_[written_], std::min(most, pending_.size() - written_));
  if (size < 0 && errno != EINTR && errno != EAGAIN)
    throw system_failure("cannot write the results");
  written_ += std::max<ssize_t>(size, 0);
  if (written_ < pending_.size()) return;
  pending_.clear();
  written_ = 0;
}

void Output::flush() {
  while (!pending_.empty() && interrupts::count() == 0) {
    write_some(pending_.size());
    pollfd entry{descriptor_, POLLOUT, 0};
    if (!pending_.empty()) interrupts::wait({&entry, 1}, -1, 0);  // it may be non-blocking
  }
}

bool Output::finish() {
  flush();
  while (!pending_.empty()) {
    pollfd entry{descriptor_, POLLOUT, 0};
    if (poll(&entry, 1, kPatienceMs) < 0 && errno == EINTR) continue;
    if (entry.revents != POLLOUT) return false;
    write_some(PIPE_BUF);  // a pipe that has room takes this much without blocking
  }
  return true;
}

}  // namespace polypool::cli
