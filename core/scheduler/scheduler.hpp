// Every decision of a pool, and no I/O: events and the time come in, and actions go out through
// a Driver. It is not thread-safe. After any events, call dispatch.
//
// tasks.cpp     admission, and the one place where a task ends
// stopping.cpp  deadlines, cancels and closing
// dispatch.cpp  which task goes to which worker
// keys.cpp      tasks that must run on one worker
// quotas.cpp    scripts that only a few workers may load
// recall.cpp    taking back tasks that could do better elsewhere
// slots.cpp     who may run, and who lends that right
// workers.cpp   the life of a worker
#pragma once

#include <map>
#include <vector>

#include "scheduler/model.hpp"
#include "value/outcome.hpp"

namespace polypool::sched {

enum class KillCause : uint8_t { Stopping, Deaf, Other };

// No action may call back into the scheduler.
class Driver {
 public:
  virtual ~Driver() = default;

  // A start that fails is reported later, as an exit.
  virtual Worker& start(Kind& kind) = 0;
  // False if the worker's channel has no room now.
  virtual bool offer(Worker& worker, Task& task) = 0;
  // False if the worker has claimed an item of the task that has not finished.
  virtual bool take_back(Worker& worker, Task& task) = 0;
  virtual bool has_claimed(Worker& worker, Task& task) = 0;
  // When its running item began, for a task with a timeout. Otherwise kNever.
  virtual Nanos started_at(Worker& worker, Task& task) = 0;
  // Leaves a batch its first `keep` items, and all that a worker has claimed. Returns a new task
  // for the others, of which only `items` is set; or null if there are none.
  virtual Task* split(Task& batch, uint16_t keep) = 0;

  virtual void ask_to_stop(Worker& worker, Task& task) = 0;
  // A worker that can still take work answers.
  virtual void call_roll(Worker& worker) = 0;
  virtual void interrupt(Worker& worker) = 0;
  virtual void retire(Worker& worker) = 0;
  virtual void kill(Worker& worker, KillCause cause) = 0;

  // The task no longer waits for room.
  virtual void leave_doorway(Task& task) = 0;
  // Once for each accepted task, and then release, at once or when its worker is done with it.
  virtual void end(Task& task, Outcome outcome) = 0;
  virtual void release(Task& task) = 0;
};

// Only the first two accept the task.
enum class Admission : uint8_t {
  Queued,
  Waiting,
  Discarded,
  Overloaded,
  CallerRuns,
  Closed,
  TooDeep,
  OwnQuota,  // it could wait for the very worker that waits for it
};

struct Exit {
  Outcome outcome;         // for the tasks that it costs
  bool by_chance = false;  // a second start might go better
  bool at_fault = false;   // it was killed for what it did itself
};

class Scheduler {
 public:
  // How often a busy pool is looked at, and how long tasks may sit behind a slow one.
  static constexpr Nanos kTick = 50ms;
  // How long a client keeps a slot that another client waits for.
  static constexpr Nanos kLease = 1ms;
  // How long quick tasks may wait on a busy worker while slots are free, and CPUs are not.
  static constexpr Nanos kStall = 2ms;
  // How long a retiring worker has for its teardown hooks.
  static constexpr Nanos kExitTime = 5s;
  // How long a worker may ignore an offer: beside a free slot, and otherwise.
  static constexpr Nanos kShortPatience = 250ms;
  static constexpr Nanos kLongPatience = 1s;
  // How long it then has to answer, before it is replaced.
  static constexpr Nanos kDeafTime = 3s;
  // How long a task waits before a stream first lends it its slot.
  static constexpr Nanos kFirstLoan = 100ms;
  // How long a key waits for a worker whose stream is paused, before it moves.
  static constexpr Nanos kKeyPatience = 5s;

  Scheduler(const Limits& limits, int cpus, Driver& driver)
      : limits_(limits), cpus_(cpus), driver_(driver) {}

  void set_time(Nanos now) { now_ = now; }
  void dispatch();
  // Acts on deadlines. Report all finished tasks first, so that a kill never comes late.
  void run_timers();
  // No deadline lies before this.
  Nanos next_wake() const;

  void add(Client& client);
  // Cancels the client's tasks. It may be freed at once.
  void remove(Client& client);
  // While a client is held, none of its tasks starts.
  void hold(Client& client, bool held);

  Admission submit(Task& task, bool caller_can_run);
  void measured(Kind& kind, Nanos run_time) { kind.pace += (run_time - kind.pace) / 4; }
  // Items of a batch have finished, but not its last.
  void progressed(Task& task, uint16_t items);
  void finished(Task& task, Outcome outcome);
  // A running stream waits for its consumer, or no longer does.
  void set_paused(Task& task, bool paused);
  // Ends a task early, and stops it if it runs. False if it has ended. The items of a batch that
  // come after the running one are split off first, and stay.
  bool stop(Task& task, Outcome outcome);
  // The same, but only if it has not started.
  bool drop(Task& task, Outcome outcome);
  void close(Nanos drain_time);

  // Starts the core workers of a kind.
  void warm_up(Kind& kind);
  bool can_start(const Kind& kind) const;
  // Starts a worker that no task has asked for.
  Worker& start_spare(Kind& kind, bool on_trial);
  void pass_trial(Worker& worker);
  void set_limit(Quota& quota, int64_t limit);
  void ready(Worker& worker);
  void answered(Worker& worker);
  // The worker gets no more tasks, and retires after those that it has started.
  void wear_out(Worker& worker);
  void kill(Worker& worker, KillCause cause);
  // The worker may be freed at once.
  void exited(Worker& worker, const Exit& exit);

  const std::vector<Worker*>& workers() const { return workers_; }
  int64_t live_workers() const { return std::ssize(by_serial_); }
  // Queued, running and waiting for room. Each item of a batch counts.
  int64_t open_tasks() const { return load_ + in_doorway_; }
  int64_t slots() const { return limits_.core_workers + extra_slots_; }
  int64_t slots_in_use() const { return slots_in_use_; }
  bool has_room() const { return load_ - lenders_ < limits_.max_work; }
  // Whether a worker that runs dry might be given more.
  bool has_backlog() const { return open_tasks() > slot_holders_ + lenders_; }
  // Whether the next submit's fate depends on how many tasks have finished.
  bool at_threshold() const;
  bool closing() const { return closing_; }
  bool closed() const { return closing_ && open_tasks() == 0 && workers_.empty(); }

 private:
  enum class Placement : uint8_t { Moved, Blocked };

  // tasks.cpp
  Admission admit(Task& task);
  Admission apply_policy(Task& task, bool caller_can_run);
  void admit_from_doorway();
  bool discard_oldest();
  void enqueue(Task& task);
  void requeue(Task& task);
  void unlink(Task& task);
  void leave_worker(Task& task);
  bool split(Task& batch, uint16_t keep);
  bool withdraw(Task& task);
  void end(Task& task, Outcome outcome);
  void release(Task& task);

  // stopping.cpp
  void set_timer(Task& task, Nanos deadline);
  void watch_deadlines(Task& task);
  void on_timer(Task& task);
  bool has_timed_out(Task& task);
  void on_grace_over(Task& task);
  std::vector<Task*> tasks_of(const Client* client);
  void cancel_all(const Client* client, std::string_view why);

  // dispatch.cpp
  Task* head(Client& client) const;
  void update_rotation(Client& client);
  void serve_clients();
  Placement place(Task& task, bool behind_another_client);
  std::optional<Placement> place_by_priority(Task& task);
  Worker* worker_for_slot(const Task& task);
  Worker* worker_with_seat(const Task& task, bool behind_another_client) const;
  Worker* worker_with_bench(const Task& task);
  bool is_leased(const Worker& worker, const Client& client) const;
  bool may_seat(const Worker& worker, const Task& task, bool behind_another_client) const;
  bool may_bench(const Worker& worker, const Task& task) const;
  bool is_crowded(const Kind& kind) const;
  bool offer(Worker& worker, Task& task);
  void note_offer(Worker& worker, Task& task);

  // keys.cpp
  std::optional<Placement> place_by_key(Task& task, bool behind_another_client);
  Placement place_bound(Task& task, bool behind_another_client);
  Placement place_at_home(Task& task, Worker& home, bool behind_another_client);
  bool take_key(Task& task);
  void pass_key_on(Task& task);
  Worker* home_with(uint32_t serial) const;
  void note_home(const Task& task, Worker& worker);
  Worker* worker_for_new_key(Kind& kind) const;
  void park(Task& task, Worker& home);
  void unpark(Worker& worker, int most);

  // quotas.cpp
  bool steps_aside_for_quota(Task& task, bool behind_another_client);
  void leave_quota(Task& task);
  void serve_quotas();
  bool release_from(Quota& quota);
  void evict_for(const Task& task);

  // recall.cpp
  void end_leases();
  bool rebalance();
  bool is_worth_robbing(Worker& worker);
  bool rob(Worker& worker);
  void recall_waiting(Worker& worker);
  void recall_everything(Worker& worker);
  void recall(Worker& worker, size_t keep);
  void look_for_stalls();

  // slots.cpp
  bool has_slot_for(const Client& client) const;
  void take_slot(Worker& worker, const Client& client);
  void give_up_slot(Worker& worker);
  void count_paused(Task& task, bool paused);
  bool lend_a_slot();
  void stop_lending(Worker& worker);
  int64_t most_lending() const;

  // workers.cpp
  bool takes_tasks(const Worker& worker) const;
  Worker::Vacancy vacancy_of(const Worker& worker) const;
  void index(Worker& worker);
  void settle(Worker& worker);
  Worker& start(Kind& kind);
  void leave(Worker& worker, Worker::State state);
  void retire(Worker& worker);
  void sweep();
  void watch_hearing(Worker& worker);
  void retire_idle_workers();
  void on_false_start(Kind& kind, const Exit& exit);

  void sweep_by(Nanos deadline) { next_sweep_ = std::min(next_sweep_, deadline); }
  void dispatch_by(Nanos deadline) { next_dispatch_ = std::min(next_dispatch_, deadline); }

  const Limits limits_;
  const int cpus_;
  Driver& driver_;
  Nanos now_{};
  MinHeap<Nanos, Task, &Task::place_in_timers> timers_;
  Nanos next_sweep_ = kNever;  // the one look at every worker
  Nanos next_dispatch_ = kNever;
  Nanos next_stall_check_ = kNever;

  std::vector<Client*> clients_;
  boost::intrusive::list<Client> rotation_;  // those with a task to place, longest unserved first
  Client departed_;                          // owns the running tasks of removed clients
  std::vector<Worker*> workers_;
  std::unordered_map<uint32_t, Worker*> by_serial_;  // those that are alive
  WorkerList<&Worker::rob_hook> robbable_;
  WorkerList<&Worker::pause_hook> pausing_;
  std::vector<Quota*> full_quotas_;   // those that tasks wait for
  std::map<uint64_t, Task*> by_age_;  // only under `discard_oldest`: those not known to run

  uint64_t orders_ = 0;
  uint64_t turns_ = 0;
  uint32_t serials_ = 0;
  uint64_t dispatches_ = 0;
  int64_t load_ = 0;
  int64_t in_doorway_ = 0;
  int64_t extra_slots_ = 0;
  int64_t slots_in_use_ = 0;
  int64_t slot_holders_ = 0;  // more than slots_in_use_ while parents lend to their children
  int64_t lenders_ = 0;       // workers that gave up their slot for a pause
  int64_t stocked_ = 0;       // workers where tasks or items wait
  bool closing_ = false;
  Nanos cancel_at_ = kNever;
};

}  // namespace polypool::sched
