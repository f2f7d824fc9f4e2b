// Every decision of a pool, and no I/O: events and the time come in, and actions go out through
// a Driver. It is not thread-safe. After any events, call dispatch.
//
// tasks.cpp     admission, stopping, and the one place where a task ends
// dispatch.cpp  which task goes to which worker
// workers.cpp   slots, and the life of a worker
#pragma once

#include <vector>

#include "scheduler/model.hpp"
#include "value/outcome.hpp"

namespace polypool::sched {

// No action may call back into the scheduler.
class Driver {
 public:
  virtual ~Driver() = default;

  // A start that fails is reported later, as an exit.
  virtual Worker& start(Kind& kind) = 0;
  // False if the worker's channel has no room now.
  virtual bool offer(Worker& worker, Task& task) = 0;
  // False if the worker has claimed the task.
  virtual bool take_back(Worker& worker, Task& task) = 0;
  virtual void ask_to_stop(Worker& worker, Task& task) = 0;
  virtual void retire(Worker& worker) = 0;
  virtual void kill(Worker& worker) = 0;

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
  TooDeep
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
  // How long a retiring worker has for its teardown hooks.
  static constexpr Nanos kExitTime = 5s;

  Scheduler(const Limits& limits, Driver& driver) : limits_(limits), driver_(driver) {}

  void set_time(Nanos now) { now_ = now; }
  void dispatch();
  // Acts on deadlines. Report all finished tasks first, so that a kill never comes late.
  void run_timers();
  // No deadline lies before this.
  Nanos next_wake() const { return next_wake_; }

  void add(Client& client);
  // Cancels the client's tasks. It may be freed at once.
  void remove(Client& client);

  Admission submit(Task& task, bool caller_can_run);
  // `at` starts the clock of the task's timeout.
  void started(Task& task, Nanos at);
  void finished(Task& task, Outcome outcome);
  // Ends a task early, and stops it if it runs. False if it has ended.
  bool stop(Task& task, Outcome outcome);
  // The same, but only if it has not started.
  bool drop(Task& task, Outcome outcome);
  void close(Nanos drain_time);

  // Starts the core workers of a kind.
  void warm_up(Kind& kind);
  void ready(Worker& worker);
  // The worker gets no more tasks, and retires after those that it has started.
  void wear_out(Worker& worker);
  void kill(Worker& worker);
  // The worker may be freed at once.
  void exited(Worker& worker, const Exit& exit);

  const std::vector<Worker*>& workers() const { return workers_; }
  // Queued, running and waiting for room.
  int64_t open_tasks() const { return load_ + in_doorway_; }
  int64_t slots() const { return limits_.core_workers + extra_slots_; }
  int64_t slots_in_use() const { return slots_in_use_; }
  // Whether a worker that runs dry might be given more.
  bool has_backlog() const { return open_tasks() > slot_holders_; }
  // Whether the next submit's fate depends on how many tasks have finished.
  bool at_threshold() const;
  bool closing() const { return closing_; }
  bool closed() const { return closing_ && open_tasks() == 0 && workers_.empty(); }

 private:
  enum class Placement : uint8_t { Moved, Blocked };

  // tasks.cpp
  void admit(Task& task);
  void admit_from_doorway();
  bool discard_oldest();
  void enqueue(Task& task);
  void unlink(Task& task);
  bool withdraw(Task& task);
  void end(Task& task, Outcome outcome);
  void release(Task& task);
  void pass_key_on(Task& task);
  void set_timer(Task& task, Nanos deadline);
  void watch_deadlines(Task& task);
  void on_timer(Task& task);
  std::vector<Task*> tasks_of(const Client* client);
  void cancel_all(const Client* client, std::string_view why);

  // dispatch.cpp
  void serve_clients();
  Placement place(Task& task, bool behind_another_client);
  std::optional<Placement> place_by_priority(Task& task);
  std::optional<Placement> place_by_key(Task& task);
  Worker* least_loaded(const Task& task, bool behind_another_client) const;
  bool offer(Worker& worker, Task& task);
  void end_leases_for(const Client& client);
  void resume_parked();
  bool rebalance();
  void recall(Worker& worker, size_t keep);
  void recall_everything(Worker& worker);
  bool takes_tasks(const Worker& worker) const;

  // workers.cpp
  bool has_slot_for(const Client& client) const;
  void take_slot(Worker& worker, const Client& client);
  void settle(Worker& worker);
  Worker* idle_worker(const Kind& kind) const;
  Worker& start(Kind& kind);
  void leave(Worker& worker, Worker::State state);
  void retire(Worker& worker);
  void retire_idle_workers();
  void on_false_start(Kind& kind, const Exit& exit);

  void wake_by(Nanos deadline) { next_wake_ = std::min(next_wake_, deadline); }

  const Limits limits_;
  Driver& driver_;
  Nanos now_{};
  Nanos next_wake_ = kNever;
  Timers timers_;

  std::vector<Client*> clients_;
  boost::intrusive::list<Client> rotation_;  // those with queued tasks, longest unserved first
  Client departed_;                          // owns the running tasks of removed clients
  std::vector<Worker*> workers_;

  uint64_t orders_ = 0;
  uint64_t turns_ = 0;
  int64_t load_ = 0;
  int64_t in_doorway_ = 0;
  int64_t parked_ = 0;
  int64_t extra_slots_ = 0;
  int64_t slots_in_use_ = 0;
  int64_t slot_holders_ = 0;  // more than slots_in_use_ while slots are lent
  bool closing_ = false;
  Nanos cancel_at_ = kNever;
};

}  // namespace polypool::sched
