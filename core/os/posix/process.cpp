#include "os/process.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/error.hpp"
#include "os/posix/descriptors.hpp"
#include "os/posix/dialect.hpp"
#include "os/posix/endings.hpp"
#include "os/posix/kernel.hpp"
#include "os/socket.hpp"
#include "os/thread.hpp"

namespace polypool::os {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// For the signal's handler.
struct {
  Pid pid = 0;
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

const bool kHasSignals = true;

Process::Process(const Command& command, const std::vector<int>& fds) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : command.environment)
    variables.push_back((name + '=').append(value));
  plug_standard_streams();
  const Fd null_device(open("/dev/null", O_RDWR | O_CLOEXEC), "cannot open /dev/null");
  const std::vector<char*> argv = pointers_to(command.argv);
  const std::vector<char*> environment = pointers_to(variables);
  const char* directory = command.directory.c_str();
  dialect::Program program{
      argv.data(), environment.data(), access(directory, X_OK) == 0 ? directory : nullptr, {}};
  for (const int fd : fds) program.fds.push_back(is_usable(fd) ? fd : null_device.get());
  const int error = dialect::spawn(program, pid_);
  if (error != 0) {
    const bool bad_program = error == ENOENT || error == EACCES || error == ENOEXEC;
    throw system_error("cannot start " + command.argv[0], error,
                       bad_program ? TP_LOAD_FAILED : TP_SYSTEM);
  }
  try {
    exit_fd_ = watch_child(pid_);
  } catch (const Error&) {
    reap();
    throw;
  }
}

std::unique_ptr<Process> Process::adopt(Fd& line) {
  auto hello = receive_parcel(line.get(), sizeof(Pid));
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
  ring(line.get());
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
  if (reaped_ || !exit_fd_ || kernel::signal_process(exit_fd_.get(), signal) == 0) return;
  if (!wait_readable(exit_fd_.get(), 0ns)) kill(pid_, signal);
}

// Whichever end of the socket closes first has the other send the signal.
void Process::tether() {
  Bell ends;
  for (Fd* end : {&ends.near_end, &ends.far_end}) {
    if (kernel::kill_on_close(end->get(), pid_)) held_.push_back(std::move(*end));
  }
}

ExitStatus Process::reap() {
  if (reaped_) return {};
  kill_group();
  reaped_ = true;
  if (exit_fd_) wait_readable(exit_fd_.get(), kNever);
  if (line_) return hear_exit_status();
  // By descriptor if it can be, since a host that reaps all children frees the number for reuse.
  siginfo_t info{};
  if (exit_fd_ && kernel::reap_process(exit_fd_.get(), info) == 0) return status_of(info);
  if (exit_fd_ && errno == ECHILD) return {};
  const ExitStatus status = wait_without_reaping(pid_);
  waitpid(pid_, nullptr, WNOHANG);
  return status;
}

int inherited(int place) { return place; }

const char* signal_name(int signal) {
  switch (signal) {
    case SIGHUP: return "SIGHUP";
    case SIGINT: return "SIGINT";
    case SIGQUIT: return "SIGQUIT";
    case SIGILL: return "SIGILL";
    case SIGTRAP: return "SIGTRAP";
    case SIGABRT: return "SIGABRT";
    case SIGBUS: return "SIGBUS";
    case SIGFPE: return "SIGFPE";
    case SIGKILL: return "SIGKILL";
    case SIGUSR1: return "SIGUSR1";
    case SIGSEGV: return "SIGSEGV";
    case SIGUSR2: return "SIGUSR2";
    case SIGPIPE: return "SIGPIPE";
    case SIGALRM: return "SIGALRM";
    case SIGTERM: return "SIGTERM";
    case SIGXCPU: return "SIGXCPU";
    case SIGXFSZ: return "SIGXFSZ";
    case SIGVTALRM: return "SIGVTALRM";
    case SIGPROF: return "SIGPROF";
    case SIGIO: return "SIGIO";
    case SIGSYS: return "SIGSYS";
    default: return nullptr;
  }
}

Pid process_group_of(Pid pid) { return getpgid(pid); }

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
  const Pid group = getpgrp();
  Thread([=] {
    wait_readable_or_hang_up(host_fd, socket);
    kill(-group, SIGKILL);
    raise(SIGKILL);
  }).detach();
}

}  // namespace polypool::os
