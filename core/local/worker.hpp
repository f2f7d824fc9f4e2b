#pragma once

#include "local/link.hpp"
#include "local/reason.hpp"
#include "local/template.hpp"
#include "os/event_loop.hpp"
#include "os/memory.hpp"
#include "os/pipe.hpp"
#include "scheduler/scheduler.hpp"
#include "worker/joining.hpp"

namespace polypool::local {

// A process or a thread, and its link. The pool's mutex guards it, but only the supervisor touches
// the process and the watches, or frees it.
struct Worker : sched::Worker {
  // Where its stdout or its stderr leads, during a task with the option `output`.
  struct Outlet {
    os::Pipe pipe;  // without its writer, once the worker has that
    std::optional<os::EventLoop::Watch> watch{};
    bool has_ended = false;
  };

  // Never throws for a lack of descriptors or memory to map: that becomes its `exit`.
  Worker(Kind& kind, const options::Sizing& sizing, const std::shared_ptr<Heap>& heap,
         const std::shared_ptr<Alarm>& alarm);

  // Without the pool's lock, on any thread.
  void spawn(int bell, int host);
  // What its tasks are told, once its process or thread has ended in this way.
  sched::Exit explain_exit(const os::ExitStatus& status, const std::string& how) const;

  // 0 while that is not known.
  os::Pid pid() const { return launched && process ? process->pid() : reported_pid; }

  std::shared_ptr<Kind> own_kind;
  uint64_t generation;  // the last reload before its code was read
  std::optional<Link> link;
  channel::Ends far_ends;  // until it is launched
  bool launched = false;
  bool reported_ready = false;
  os::Pid reported_pid = 0;
  Nanos ready_at = kNever;
  bool corrupt = false;     // its frames are no longer read
  bool owes_frame = false;  // an answer to a roll call

  std::unique_ptr<os::Process> process;
  os::Fd early_stderr;
  std::optional<os::MemoryGauge> gauge;
  std::optional<os::EventLoop::Watch> socket_watch;
  std::optional<os::EventLoop::Watch> exit_watch;
  uint64_t ticket = 0;  // a thread's
  std::unique_ptr<std::array<Outlet, 2>> outlets;

  std::shared_ptr<Template> mold;  // that it is forked from
  os::Fd line;                     // until the fork is heard of
  std::optional<os::EventLoop::Watch> line_watch;
  bool is_spawned = false;  // after its template has failed it

  Sources sources;
  std::map<uint16_t, Nanos> load_times;  // by seat, until that job's result

  int interrupt_signal = 0;
  bool interrupt_due = false;
  bool kill_due = false;
  Nanos tidy_at = kNever;  // when it is told to give back memory
  bool at_fault = false;
  Reason worn_for = Reason::Recycled;
  std::optional<Reason> reason;  // once the pool has decided that it goes
  std::string killed_for;        // ends the sentence "the worker was killed"
  std::optional<Outcome> doom;   // what its tasks are told instead, if it could not load
  std::string last_words;
  std::optional<Outcome> load_failure;
  bool failed_trial = false;
  // Code on trial may be broken while the code in use is sound.
  bool speaks_for_its_kind() const { return !on_trial && !failed_trial; }
  os::ExitStatus exit_status;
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
