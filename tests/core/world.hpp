// A scheduler among pretend workers. No threads and no clock: a test makes each event happen.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <list>

#include "options/options.hpp"
#include "scheduler/scheduler.hpp"

namespace polypool::sched {

struct FakeTask : Task {
  Rules own_rules;
  int id = 0;
  Admission admission{};
  tp_status status = TP_PENDING;
  int ends = 0;
  int runs = 0;
  bool on_offer = false;
  bool running = false;
  bool asked_to_stop = false;
  bool released = false;
  Worker* ran_on = nullptr;

  bool accepted() const {
    return admission == Admission::Queued || admission == Admission::Waiting;
  }
};

struct FakeWorker : Worker {
  bool gone = false;
};

class World : public Driver {
 public:
  // Options as a user gives them, on a machine with two CPUs.
  explicit World(std::string_view json)
      : sizing(options::read_pool_options(json, 2).sizing), scheduler(sizing.limits, *this) {
    js.concurrency = python.concurrency = sizing.concurrency;
    scheduler.set_time(now);
    scheduler.add(me);
  }

  FakeTask& submit(Rules rules = {}, Client* client = nullptr, bool caller_can_run = false) {
    FakeTask& task = tasks.emplace_back();
    task.id = static_cast<int>(tasks.size());
    task.own_rules = std::move(rules);
    if (!task.own_rules.kind) task.own_rules.kind = &js;
    task.rules = &task.own_rules;
    task.client = client ? client : &me;
    task.admission = scheduler.submit(task, caller_can_run);
    settle();
    return task;
  }

  void submit_many(int count, const Rules& rules = {}, Client* client = nullptr) {
    for (int i = 0; i < count; ++i) submit(rules, client);
  }

  void finish(FakeTask& task) {
    ASSERT_TRUE(task.running) << "task " << task.id;
    task.running = false;
    scheduler.finished(task, success());
    settle();
  }

  void finish_all() {
    while (!running().empty()) finish(*running()[0]);
  }

  bool cancel(FakeTask& task) {
    const bool stopped = scheduler.stop(task, failure(TP_CANCELLED, ""));
    settle();
    return stopped;
  }

  void die(Worker& worker, bool by_chance = true) {
    bury(worker, by_chance);
    settle();
  }

  // Wakes the scheduler only when it asked to be woken.
  void pass(Nanos time) {
    const Nanos until = now + time;
    while (scheduler.next_wake() <= until) {
      scheduler.set_time(now = std::max(now, scheduler.next_wake()));
      scheduler.run_timers();
      settle();
    }
    scheduler.set_time(now = until);
  }

  // Dispatches, and unless `by_hand` lets the workers do all that they would.
  void settle() {
    do scheduler.dispatch();
    while (!by_hand &&
           std::ranges::any_of(workers, [&](FakeWorker& worker) { return act(worker); }));
  }

  // One step of a worker's own: it gets ready, claims a task, or exits as it was told to.
  bool act(FakeWorker& worker) {
    if (worker.gone) return false;
    if (!worker.alive()) return bury(worker, false), true;
    if (worker.state == Worker::State::Starting) return scheduler.ready(worker), true;
    size_t busy = 0;
    for (Task& each : worker.tasks) {
      auto& task = static_cast<FakeTask&>(each);
      if (busy++ == worker.kind->concurrency) break;
      if (task.running) continue;
      task.on_offer = false;
      task.running = true;
      task.ran_on = &worker;
      ++task.runs;
      start_order.push_back(task.id);
      if (task.rules->timeout != kNever) scheduler.started(task, now);
      return true;
    }
    return false;
  }

  std::vector<FakeTask*> running() {
    std::vector<FakeTask*> found;
    for (Worker* worker : scheduler.workers()) {
      for (Task& task : worker->tasks) {
        if (static_cast<FakeTask&>(task).running) found.push_back(&static_cast<FakeTask&>(task));
      }
    }
    std::ranges::sort(found, {}, &FakeTask::id);
    return found;
  }

  size_t alive() const { return scheduler.workers().size(); }

  options::Sizing sizing;
  Kind js, python;
  Client me;
  std::deque<FakeTask> tasks;
  std::deque<FakeWorker> workers;  // all that ever started
  std::vector<int> start_order;
  Nanos now = 1h;
  bool by_hand = false;
  int kills = 0;
  Scheduler scheduler;

 private:
  static FakeTask& own(Task& task) { return static_cast<FakeTask&>(task); }

  void bury(Worker& worker, bool by_chance) {
    static_cast<FakeWorker&>(worker).gone = true;
    for (Task& task : worker.tasks) task.claimed |= std::exchange(own(task).running, false);
    scheduler.exited(worker, {failure(TP_WORKER_DIED, ""), by_chance});
  }

  Worker& start(Kind& /*kind*/) override { return workers.emplace_back(); }
  bool offer(Worker& /*worker*/, Task& task) override { return own(task).on_offer = true; }
  bool take_back(Worker& /*worker*/, Task& task) override {
    return std::exchange(own(task).on_offer, false);
  }
  void ask_to_stop(Worker& /*worker*/, Task& task) override { own(task).asked_to_stop = true; }
  void retire(Worker& /*worker*/) override {}
  void kill(Worker& /*worker*/) override { ++kills; }
  void leave_doorway(Task& /*task*/) override {}
  void end(Task& task, Outcome outcome) override {
    ++own(task).ends, own(task).status = outcome.status;
  }
  void release(Task& task) override { EXPECT_FALSE(std::exchange(own(task).released, true)); }
};

}  // namespace polypool::sched
