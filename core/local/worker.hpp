#pragma once

#include "local/link.hpp"
#include "os/event_loop.hpp"
#include "scheduler/scheduler.hpp"

namespace polypool::local {

// A process or a thread, and its link. The pool's mutex guards it, but only the supervisor touches
// the process and the watches, or frees it.
struct Worker : sched::Worker {
  // Never throws for a lack of descriptors or memory to map: that becomes its `exit`.
  Worker(Kind& kind, const options::Sizing& sizing);

  void spawn(int bell, int host);
  // What its tasks are told, once its process or thread has ended in this way.
  sched::Exit explain_exit(const os::ExitStatus& status, const std::string& how) const;

  std::shared_ptr<Kind> own_kind;
  std::optional<Link> link;
  os::Fd far_socket;  // until it is launched
  bool launched = false;
  bool reported_ready = false;
  bool deaf = false;  // its frames are no longer read

  std::unique_ptr<os::Process> process;
  os::Fd early_stderr;
  std::optional<os::MemoryGauge> gauge;
  std::optional<os::EventLoop::Watch> socket_watch;
  std::optional<os::EventLoop::Watch> exit_watch;
  uint64_t ticket = 0;  // a thread's

  bool kill_due = false;
  bool at_fault = false;
  std::string killed_for;  // ends the sentence "the worker was killed"
  std::string last_words;
  std::optional<Outcome> load_failure;
  std::optional<sched::Exit> exit;  // for the supervisor to report

  bool refused_offer = false;
  uint32_t armed = 0;  // Listen bits, in this pump
};

}  // namespace polypool::local
