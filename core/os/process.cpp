#include "os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/error.hpp"
#include "os/socket.hpp"

namespace polypool::os {
namespace {

class SpawnSettings {
 public:
  SpawnSettings(const std::string& directory, const std::vector<int>& fds) {
    posix_spawnattr_init(&attributes);
    posix_spawn_file_actions_init(&actions);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    // From the top down, so that the standard streams are copied before they are replaced.
    for (int target = static_cast<int>(fds.size()) - 1; target >= 0; --target) {
      note(is_usable(fds[target])
               ? posix_spawn_file_actions_adddup2(&actions, fds[target], target)
               : posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0));
    }
    note(posix_spawn_file_actions_addclosefrom_np(&actions, static_cast<int>(fds.size())));
    if (access(directory.c_str(), X_OK) == 0) {
      note(posix_spawn_file_actions_addchdir_np(&actions, directory.c_str()));
    }
  }
  SpawnSettings(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  }

  posix_spawnattr_t attributes{};
  posix_spawn_file_actions_t actions{};
  int error = 0;

 private:
  void note(int result) { error = error ? error : result; }
};

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// For the signal's handler.
struct {
  pid_t pid = 0;
  std::atomic<uint32_t>* flag = nullptr;
  int socket = -1;
} survivor;

void on_sigterm(int number) {
  if (getpid() != survivor.pid) {
    std::signal(number, SIG_DFL);
    raise(number);
    return;
  }
  const int interrupted = errno;
  survivor.flag->store(1);
  ring(survivor.socket);
  errno = interrupted;
}

}  // namespace

Fd watch_process(pid_t pid) {
  const int fd = static_cast<int>(syscall(SYS_pidfd_open, pid, 0));
  if (fd < 0 && errno == ESRCH) return {};
  return {fd, "cannot watch a process"};
}

Process::Process(const Command& command, const std::vector<int>& fds) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : command.environment)
    variables.push_back((name + '=').append(value));
  plug_standard_streams();
  const SpawnSettings settings(command.directory, fds);
  const int error =
      settings.error
          ? settings.error
          : posix_spawn(&pid_, command.argv.at(0).c_str(), &settings.actions, &settings.attributes,
                        pointers_to(command.argv).data(), pointers_to(variables).data());
  if (error != 0) {
    const bool bad_program = error == ENOENT || error == EACCES || error == ENOEXEC;
    throw system_error("cannot start " + command.argv[0], error,
                       bad_program ? TP_LOAD_FAILED : TP_SYSTEM);
  }
  try {
    exit_fd_ = watch_process(pid_);
  } catch (const Error&) {
    reap();
    throw;
  }
}

std::unique_ptr<Process> Process::adopt(Fd& line) {
  auto hello = receive_parcel(line.get(), sizeof(pid_t));
  if (!hello || hello->bytes.empty() || hello->fds.empty()) return nullptr;
  std::unique_ptr<Process> process(new Process);
  std::memcpy(&process->pid_, hello->bytes.data(), hello->bytes.size());
  process->exit_fd_ = std::move(hello->fds[0]);
  process->line_ = std::move(line);
  return process;
}

// Its parent may be dead or stopped, and then the status stays unknown.
ExitStatus Process::hear_exit_status() {
  constexpr Nanos kPatience = 250ms;
  const Fd line = std::move(line_);
  wait_readable(exit_fd_.get(), kNever);
  wait_readable(line.get(), now() + kPatience);
  ExitStatus status;
  const auto report = receive_parcel(line.get(), sizeof status);
  if (report && report->bytes.size() == sizeof status)
    std::memcpy(&status, report->bytes.data(), sizeof status);
  return status;
}

// Until the leader is reaped, its number cannot belong to another group.
void Process::kill_group() const {
  if (reaped_) return;
  kill(-pid_, SIGKILL);
  send_signal(SIGKILL);  // the leader itself may have moved to another group
}

void Process::send_signal(int signal) const {
  if (!reaped_ && exit_fd_) syscall(SYS_pidfd_send_signal, exit_fd_.get(), signal, nullptr, 0);
}

// Both ends of a socket ask for SIGKILL as their "ready" signal. Whichever closes first sends it.
void Process::tether() {
  Bell ends;
  for (const Fd* end : {&ends.near, &ends.far}) {
    fcntl(end->get(), F_SETOWN, -pid_);
    fcntl(end->get(), F_SETSIG, SIGKILL);
    fcntl(end->get(), F_SETFL, O_ASYNC);
  }
  tether_ = {std::move(ends.near), std::move(ends.far)};
}

ExitStatus Process::reap() {
  if (reaped_) return {};
  kill_group();
  reaped_ = true;
  if (line_) return hear_exit_status();
  // By descriptor, since a host that reaps all children may have freed the number for reuse.
  const auto type = exit_fd_ ? static_cast<idtype_t>(3 /* P_PIDFD */) : P_PID;
  siginfo_t info{};
  while (waitid(type, exit_fd_ ? exit_fd_.get() : pid_, &info, WEXITED) != 0) {
    if (errno == EAGAIN) {
      wait_readable(exit_fd_.get(), kNever);  // libuv made the descriptor non-blocking
    } else if (errno != EINTR) {
      return {};
    }
  }
  if (info.si_code == CLD_EXITED) return {.code = info.si_status};
  return {.signal = info.si_status};
}

Fd scratch_file() { return {memfd_create("polypool-output", MFD_CLOEXEC), "cannot create a file"}; }

std::string describe(const ExitStatus& status) {
  if (status.code >= 0) return "exited with code " + std::to_string(status.code);
  if (status.signal == 0) return "ended";
  const char* name = sigabbrev_np(status.signal);
  return "was killed by " +
         (name ? std::string("SIG") + name : "signal " + std::to_string(status.signal));
}

pid_t process_group_of(pid_t pid) { return getpgid(pid); }

void leave_terminal() {
  const int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (terminal < 0) return;
  ioctl(terminal, TIOCNOTTY);
  close(terminal);
}

void restore_stderr(Fd real) {
  write_all(real.get(), read_tail(STDERR_FILENO, 1 << 20));
  dup2(real.get(), STDERR_FILENO);
}

void survive_sigterm(std::atomic<uint32_t>& flag, int socket) {
  survivor = {getpid(), &flag, socket};
  struct sigaction action{};
  action.sa_handler = on_sigterm;
  action.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &action, nullptr);
}

void die_with_host(int host_fd, int socket) {
  const pid_t group = getpgrp();
  start_thread([=] {
    std::array<pollfd, 2> entries{{{host_fd, POLLIN, 0}, {socket, POLLRDHUP, 0}}};
    while (poll(entries.data(), entries.size(), -1) <= 0) {
    }
    kill(-group, SIGKILL);
    raise(SIGKILL);
  }).detach();
}

}  // namespace polypool::os
