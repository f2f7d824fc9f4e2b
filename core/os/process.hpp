// Child processes, without a SIGCHLD handler: uv_spawn would replace the host's for good.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "os/fd.hpp"
#include "os/system.hpp"

namespace polypool::os {

struct Command {
  std::vector<std::string> argv;
  Environment environment;
  std::string directory;  // ignored if it is gone
};

struct ExitStatus {
  int code = -1;
  int signal = 0;  // neither is known if the host reaped the child first
};

// Readable once the process has ended. Empty if it is gone already.
Fd watch_process(pid_t pid);

// Leads a process group of its own, so Ctrl-C passes it by and one kill takes its children too.
class Process {
 public:
  // The child's descriptor i is a copy of fds[i], or /dev/null if that is not open; it has no more.
  Process(const Command& command, const std::vector<int>& fds);
  // One that a Nursery has forked, and tells of through `line`. Null if it never will. Call it once
  // the line is readable.
  static std::unique_ptr<Process> adopt(Fd& line);
  Process(const Process&) = delete;
  ~Process() { reap(); }

  pid_t pid() const { return pid_; }
  int exit_fd() const { return exit_fd_.get(); }
  void kill_group() const;
  void send_signal(int signal) const;
  // From now on the kernel kills the group when this process ends, whatever the child has become.
  // A forked child of this process delays that for as long as it lives.
  void tether();
  // Kills whatever is left of the group, and waits for its leader.
  ExitStatus reap();

 private:
  Process() = default;
  ExitStatus hear_exit_status();

  pid_t pid_ = 0;
  Fd exit_fd_;
  Fd line_;  // if it was adopted
  std::array<Fd, 2> tether_;
  bool reaped_ = false;
};

// A file in memory, to catch a child's output.
Fd scratch_file();

// "was killed by SIGSEGV", "exited with code 3"
std::string describe(const ExitStatus& status);

pid_t process_group_of(pid_t pid);

// A terminal stops a background group that reads it, or under `tostop` writes to it. Without a
// controlling one, a prompt fails and a write works. A new session would do that too, but Linux
// schedules each session as a group, and a waiting worker could no longer yield to its host.
void leave_terminal();

// Writes what has gathered in descriptor 2, a scratch_file, to `real`, which then takes its place.
void restore_stderr(Fd real);

// From now on SIGTERM only sets the flag and rings the socket. It still ends a forked child.
void survive_sigterm(std::atomic<uint32_t>& flag, int socket);

// From now on, a thread kills this process's group when `host_fd` (a watch_process) turns readable
// or `socket` hangs up. PDEATHSIG would fire when the spawning thread ends, and spare
// grandchildren.
void die_with_host(int host_fd, int socket);

}  // namespace polypool::os
