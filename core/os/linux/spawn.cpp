// posix_spawn can neither change directory nor close the host's descriptors before glibc 2.34, nor
// do the latter in musl.
#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>

#include "os/pipe.hpp"
#include "os/posix/dialect.hpp"

namespace polypool::os::dialect {
namespace {

constexpr long kCloseRange = 436;  // on every processor

// The descriptor up to which the child must close them one by one, or 0 if it need not.
int last_to_close() {
  if (syscall(kCloseRange, UINT_MAX, UINT_MAX, 0) == 0) return 0;
  std::error_code no_list;
  int last = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", no_list))
    last = std::max(last, std::stoi(entry.path().filename()));
  return no_list ? static_cast<int>(std::min(sysconf(_SC_OPEN_MAX), 1L << 16)) : last;
}

void reset_signals() {
  struct sigaction usual{};
  usual.sa_handler = SIG_DFL;
  for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, &usual, nullptr);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

[[noreturn]] void give_up(int report) {
  const int error = errno;
  [[maybe_unused]] const ssize_t written = write(report, &error, sizeof error);
  _exit(127);
}

// It runs in its parent's memory, so it makes system calls and nothing else.
[[noreturn, gnu::noinline]] void become(const Program& program, int report, int last) {
  setpgid(0, 0);
  const int count = static_cast<int>(program.fds.size());
  // From the top down, so that the standard streams are copied before they are replaced.
  for (int target = count - 1; target >= 0; --target) {
    const int source = program.fds[target];
    const int result = source == target ? fcntl(target, F_SETFD, 0) : dup2(source, target);
    if (result < 0) give_up(report);
  }
  if (report != count && dup3(report, count, O_CLOEXEC) < 0) give_up(report);
  if (last == 0) syscall(kCloseRange, count + 1, UINT_MAX, 0);
  for (int fd = count + 1; fd <= last; ++fd) close(fd);
  if (program.directory && chdir(program.directory) != 0) give_up(count);
  reset_signals();
  execve(program.argv[0], program.argv, program.environment);
  give_up(count);
}

// A handler of the host's must not run in the child.
[[gnu::noinline]] int start_child(const Program& program, int report, int last, Pid& pid) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  // NOLINTNEXTLINE(bugprone-unsafe-functions,clang-analyzer-security.insecureAPI.vfork)
  const Pid child = vfork();
  if (child == 0) become(program, report, last);  // NOLINT(clang-analyzer-unix.Vfork)
  const int error = child < 0 ? errno : 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pid = child;
  return error;
}

}  // namespace

int spawn(const Program& program, Pid& pid) {
  Pipe report;
  int error = start_child(program, report.writer.get(), last_to_close(), pid);
  if (error != 0) return error;
  report.writer = {};
  // An emulator's vfork returns early. The wait is bounded, as a fork may hold the writer too.
  wait_readable(report.reader.get(), now() + 250ms);
  if (read(report.reader.get(), &error, sizeof error) <= 0) return 0;
  waitpid(pid, nullptr, 0);
  return error;
}

}  // namespace polypool::os::dialect
