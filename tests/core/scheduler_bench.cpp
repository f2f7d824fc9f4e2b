// What a task costs the scheduler alone, among workers that do nothing.
// Usage: bench_scheduler CONTENDER. Prints microseconds for each task, as JSON.
#include <cstdio>
#include <deque>
#include <random>

#include "os/system.hpp"
#include "scheduler/scheduler.hpp"

using namespace polypool;
using namespace polypool::sched;

namespace {

struct Load {
  int64_t workers = 2;
  uint64_t keys = 0;
  uint64_t priorities = 0;
  int64_t backlog = 50'000;
};

struct OwnTask : Task {
  Rules own_rules;
};

class Simulation : public Driver {
 public:
  explicit Simulation(const Load& load)
      : load_(load),
        scheduler_({.core_workers = load.workers, .max_workers = load.workers}, 256, *this) {
    scheduler_.add(client_);
    scheduler_.warm_up(kind_);
    for (Worker& worker : workers_) scheduler_.ready(worker);
  }

  // The workers finish a task in turn. A new one takes its place, until all were submitted.
  void run(int tasks) {
    for (size_t turn = 0; tasks > 0 || scheduler_.open_tasks() > 0; ++turn) {
      for (; tasks > 0 && scheduler_.open_tasks() < load_.backlog; --tasks) submit();
      Worker& worker = workers_[turn % workers_.size()];
      if (worker.tasks.empty()) continue;
      scheduler_.finished(worker.tasks.front(), {});
      scheduler_.dispatch();
    }
  }

 private:
  void submit() {
    auto* task = new OwnTask;
    task->own_rules.kind = &kind_;
    if (load_.keys > 0) task->own_rules.key = std::to_string(random_() % load_.keys);
    if (load_.priorities > 0)
      task->own_rules.priority = static_cast<int32_t>(random_() % load_.priorities);
    task->rules = &task->own_rules;
    task->client = &client_;
    scheduler_.submit(*task, false);
    scheduler_.dispatch();
  }

  Worker& start(Kind& /*kind*/) override { return workers_.emplace_back(); }
  bool offer(Worker& /*worker*/, Task& /*task*/) override { return true; }
  bool take_back(Worker& worker, Task& task) override { return !has_claimed(worker, task); }
  bool has_claimed(Worker& worker, Task& task) override { return &worker.tasks.front() == &task; }
  Nanos started_at(Worker& /*worker*/, Task& /*task*/) override { return kNever; }
  Task* split(Task& /*batch*/, uint16_t /*keep*/) override { return nullptr; }
  void ask_to_stop(Worker& /*worker*/, Task& /*task*/) override {}
  void call_roll(Worker& /*worker*/) override {}
  void interrupt(Worker& /*worker*/) override {}
  void retire(Worker& /*worker*/) override {}
  void kill(Worker& /*worker*/, KillCause /*cause*/) override {}
  void leave_doorway(Task& /*task*/) override {}
  void end(Task& /*task*/, Outcome /*outcome*/) override {}
  void release(Task& task) override { delete &static_cast<OwnTask&>(task); }

  const Load load_;
  std::minstd_rand random_{1};  // NOLINT(bugprone-random-generator-seed)
  Kind kind_;
  Client client_;
  std::deque<Worker> workers_;
  Scheduler scheduler_;
};

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, Load> loads = {
      {"2 workers", {}},
      {"256 workers", {.workers = 256}},
      {"2 keys", {.keys = 2}},
      {"a million keys", {.keys = 1'000'000}},
      {"2 priorities", {.priorities = 2}},
      {"50,000 priorities", {.priorities = 50'000}},
  };
  if (argc != 2 || !loads.contains(argv[1])) return 2;
  constexpr int kTasks = 2'000'000;
  Simulation simulation(loads.at(argv[1]));
  const Nanos start = os::now();
  simulation.run(kTasks);
  std::printf("{\"cost\": %f}\n",
              std::chrono::duration<double, std::micro>(os::now() - start).count() / kTasks);
}
