#pragma once

#include "local/link.hpp"
#include "os/event_loop.hpp"
#include "scheduler/scheduler.hpp"
#include "worker/joining.hpp"

namespace polypool::local {

// A process or a thread, and its link. The pool's mutex guards it, but only the supervisor touches
// the process and the watches, or frees it.
struct Worker : sched::Worker {
  // Never throws for a lack of descriptors or memory to map: that becomes its `exit`.
  Worker(Kind& kind, const options::Sizing& sizing, const std::shared_ptr<Heap>& heap,
         const std::shared_ptr<Alarm>& alarm);

  // Without the pool's lock, on any thread.
  void spawn(int bell, int host);
  // What its tasks are told, once its process or thread has ended in this way.
  sched::Exit explain_exit(const os::ExitStatus& status, const std::string& how) const;

  std::shared_ptr<Kind> own_kind;
  std::optional<Link> link;
  channel::Ends far_ends;  // until it is launched
  bool launched = false;
  bool reported_ready = false;
  bool corrupt = false;     // its frames are no longer read
  bool owes_frame = false;  // an answer to a roll call

  std::unique_ptr<os::Process> process;
  os::Fd early_stderr;
  std::optional<os::MemoryGauge> gauge;
  std::optional<os::EventLoop::Watch> socket_watch;
  std::optional<os::EventLoop::Watch> exit_watch;
  uint64_t ticket = 0;  // a thread's

  int interrupt_signal = 0;
  bool interrupt_due = false;
  bool kill_due = false;
  Nanos tidy_at = kNever;  // when it is told to give back memory
  bool at_fault = false;
  bool is_deaf = false;
  std::string killed_for;  // ends the sentence "the worker was killed"
  std::string last_words;
  std::optional<Outcome> load_failure;
  std::optional<sched::Exit> exit;  // for the supervisor to report

  sched::WorkerHook speaking_hook;  // it may write a frame
  sched::WorkerHook touched_hook;   // its channel was used since its wake-ups were last armed
  bool refused_offer = false;       // in this pump
  uint64_t armed_in = 0;            // a pump
  uint32_t armed = 0;               // Listen bits, in that pump
};

template <sched::WorkerHook Worker::* kHook>
using WorkerList =
    boost::intrusive::list<Worker, boost::intrusive::member_hook<Worker, sched::WorkerHook, kHook>,
                           boost::intrusive::constant_time_size<false>>;

}  // namespace polypool::local
