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
  Nanos began = kNever;
  int first_item = 0;  // its first unfinished one, in World::item_runs

  bool accepted() const {
    return admission == Admission::Queued || admission == Admission::Waiting;
  }
};

struct FakeWorker : Worker {
  bool gone = false;
  bool stuck = false;       // it does nothing until it is killed
  bool loop_turns = false;  // it answers a roll call even while tasks run
  bool was_called = false;
  int interrupts = 0;
  size_t room = SIZE_MAX;  // offers that its channel takes until the worker next acts
};

class World : public Driver {
 public:
  // Options as a user gives them, on a machine with two CPUs.
  explicit World(std::string_view json)
      : sizing(options::read_pool_options(json, 2).sizing), scheduler(sizing.limits, 2, *this) {
    js.concurrency = python.concurrency = sizing.concurrency;
    scheduler.set_time(now);
    scheduler.add(me);
  }

  FakeTask& submit(Rules rules = {}, Client* client = nullptr, bool caller_can_run = false,
                   uint16_t items = 1, uint32_t bound_to = 0) {
    FakeTask& task = tasks.emplace_back();
    task.home = bound_to;
    task.bound = task.pinned = bound_to != 0;
    task.items = items;
    task.first_item = static_cast<int>(item_runs.size());
    item_runs.resize(item_runs.size() + items);
    item_ends.resize(item_runs.size());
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

  FakeTask& submit_batch(uint16_t items, Rules rules = {}, Client* client = nullptr) {
    return submit(std::move(rules), client, false, items);
  }

  // As a broadcast's part.
  FakeTask& submit_bound(const Worker& worker) {
    const Rules rules{.kind = worker.kind, .priority = INT32_MAX, .benches = false};
    return submit(rules, nullptr, false, 1, worker.serial);
  }

  // Of a batch, only the running item.
  void finish(FakeTask& task, Nanos run_time = 1ms) {
    ASSERT_TRUE(task.running) << "task " << task.id;
    task.running = false;
    task.began = kNever;
    scheduler.measured(*task.rules->kind, run_time);
    if (task.items == 1) {
      scheduler.finished(task, success());
    } else {
      ++item_ends[task.first_item++];
      task.on_offer = true;
      scheduler.progressed(task, 1);
    }
    settle();
  }

  void set_paused(FakeTask& stream, bool paused) {
    scheduler.set_paused(stream, paused);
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
    if (!worker.alive()) {
      bury(worker, worker.stuck);
      return true;
    }
    if (worker.stuck) return false;
    if (worker.state == Worker::State::Starting) {
      scheduler.ready(worker);
      return true;
    }
    const bool is_free =
        worker.loop_turns || worker.tasks.empty() || !own(worker.tasks.front()).running;
    if (is_free && std::exchange(worker.was_called, false)) {
      scheduler.answered(worker);
      return true;
    }
    if (is_free && std::exchange(worker.room, SIZE_MAX) == 0) return true;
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
      ++item_runs[task.first_item];
      task.began = now;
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
  std::vector<int> item_runs, item_ends;
  Nanos now = 1h;
  bool by_hand = false;
  int kills = 0;
  Scheduler scheduler;

 private:
  static FakeTask& own(Task& task) { return static_cast<FakeTask&>(task); }

  void bury(Worker& worker, bool by_chance) {
    static_cast<FakeWorker&>(worker).gone = true;
    for (Task& task : worker.tasks) {
      own(task).running = false;
      own(task).began = kNever;
    }
    scheduler.exited(worker, {failure(TP_WORKER_DIED, ""), by_chance});
  }

  Worker& start(Kind& /*kind*/) override { return workers.emplace_back(); }
  bool offer(Worker& worker, Task& task) override {
    size_t& room = static_cast<FakeWorker&>(worker).room;
    if (room == 0) return false;
    --room;
    return own(task).on_offer = true;
  }
  bool take_back(Worker& /*worker*/, Task& task) override {
    return std::exchange(own(task).on_offer, false);
  }
  bool has_claimed(Worker& /*worker*/, Task& task) override { return !own(task).on_offer; }
  Nanos started_at(Worker& /*worker*/, Task& task) override { return own(task).began; }
  Task* split(Task& batch, uint16_t keep) override {
    FakeTask& rest = tasks.emplace_back();
    rest.id = static_cast<int>(tasks.size());
    rest.items = batch.items - keep;
    rest.first_item = own(batch).first_item + keep;
    return &rest;
  }
  void ask_to_stop(Worker& /*worker*/, Task& task) override { own(task).asked_to_stop = true; }
  void call_roll(Worker& worker) override { static_cast<FakeWorker&>(worker).was_called = true; }
  void interrupt(Worker& worker) override { ++static_cast<FakeWorker&>(worker).interrupts; }
  void retire(Worker& /*worker*/) override {}
  void kill(Worker& /*worker*/, KillCause /*cause*/) override { ++kills; }
  void leave_doorway(Task& /*task*/) override {}
  void end(Task& task, Outcome outcome) override {
    ++own(task).ends;
    own(task).status = outcome.status;
    for (int item = 0; item < task.items; ++item) ++item_ends[own(task).first_item + item];
  }
  void release(Task& task) override { EXPECT_FALSE(std::exchange(own(task).released, true)); }
};

}  // namespace polypool::sched
