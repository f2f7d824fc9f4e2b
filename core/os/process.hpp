// Child processes, without a SIGCHLD handler: uv_spawn would replace the host's for good.
#pragma once

#include <atomic>
#include <memory>
#include <sstream>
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

extern const bool kHasSignals;
inline constexpr int kKillSignal = 9;

// Windows has no signals, so there a crash or a kill gets the number that it has on Unix.
struct ExitStatus {
  int code = -1;
  int signal = 0;               // neither is known if the host reaped the child first
  uint32_t windows_status = 0;  // if it stands for neither
};

// Readable once the process has ended. Empty if it is gone already.
Fd watch_process(Pid pid);

// The same for this process, for others to watch. They may take its destruction for that end.
class Lifeline {
 public:
  Lifeline();
  Lifeline(const Lifeline&) = delete;
  ~Lifeline();

  int fd() const { return fd_.get(); }

 private:
  Fd fd_;
  std::atomic<int>* held_end_ = nullptr;
  const uint32_t generation_ = fork_generation();
};

// Leads a process group, or a job, of its own, so Ctrl-C passes it by and one kill takes its
// children too.
class Process {
 public:
  // The child inherits fds[i] in place i, or the null device if that is not open, and no more.
  Process(const Command& command, const std::vector<int>& fds);
  // One that a Nursery has forked, and tells of through `line`. Null if it never will. Call it once
  // the line is readable.
  static std::unique_ptr<Process> adopt(Fd& line);
  Process(const Process&) = delete;
  ~Process() { reap(); }

  Pid pid() const { return pid_; }
  int exit_fd() const { return exit_fd_.get(); }
  void kill_group() const;
  void send_signal(int signal) const;
  // From now on the kernel kills the group when this process ends, whatever the child has become.
  // A forked child of this process delays that for as long as it lives. macOS has no such thing.
  void tether();
  // Kills whatever is left of the group, and waits for its leader.
  ExitStatus reap();

 private:
  Process() = default;
  ExitStatus hear_exit_status();

  Pid pid_ = 0;
  Fd exit_fd_;
  Fd line_;               // if it was adopted
  Fd job_;                // on Windows
  std::vector<Fd> held_;  // for as long as it lives
  bool reaped_ = false;
};

// The descriptor that this process has in a place from 3 on, if a Process started it.
int inherited(int place);

// Null for one that seldom ends a process.
const char* signal_name(int signal);

// "was killed by SIGSEGV", "exited with code 3"
inline std::string describe(const ExitStatus& status) {
  if (status.code >= 0) return "exited with code " + std::to_string(status.code);
  if (status.windows_status != 0) {
    std::ostringstream text;
    text << "ended with status 0x" << std::hex << std::uppercase << status.windows_status;
    return text.str();
  }
  if (status.signal == 0) return "ended";
  const char* name = signal_name(status.signal);
  return "was killed by " + (name ? name : "signal " + std::to_string(status.signal));
}

Pid process_group_of(Pid pid);

// A terminal stops a background group that reads it, or under `tostop` writes to it. Without a
// controlling one, a prompt fails and a write works. A new session would do that too, but Linux
// schedules each session as a group, and a waiting worker could no longer yield to its host.
void leave_terminal();

// Writes what has gathered in descriptor 2, a scratch_file, to `real`, which then takes its place.
void restore_stderr(Fd real);

// From now on SIGTERM only sets the flag and rings the socket. It still ends a forked child.
void survive_sigterm(std::atomic<uint32_t>& flag, int socket);

// From now on, a thread kills this process's group when `host_fd` (a Lifeline) turns readable
// or `socket` hangs up. PDEATHSIG would fire when the spawning thread ends, and spare
// grandchildren.
void die_with_host(int host_fd, int socket);

}  // namespace polypool::os
