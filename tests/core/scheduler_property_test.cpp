// Random histories, each from a seed, against what must always hold.
#include <random>
#include <set>

#include "world.hpp"

namespace polypool::sched {
namespace {

// Time for three workers in a row to ignore an offer, for a key to leave a paused stream, and for a
// failed start to be tried again.
constexpr Nanos kLivenessBound = 12s;

class History {
 public:
  explicit History(unsigned seed) : random_(seed), world_(random_options()) {
    world_.by_hand = true;
    world_.scheduler.add(other_);
    const auto quota = std::make_shared<Quota>();
    quota->limit = 1 + below(2);
    for (Kind& kind : limited_) {
      kind.quota = quota;
      kind.concurrency = world_.js.concurrency;
    }
  }

  void play() {
    for (step_ = 0; step_ < 400 && !testing::Test::HasFailure(); ++step_) {
      happen();
      world_.settle();
      check_budget();
      check_keys();
      // Without faults there is nothing to wait out, so it holds at once.
      if (!has_faults_) check_nothing_waits_beside_a_free_slot();
      if (below(100) == 0) check_liveness();
    }
    wind_down();
  }

 private:
  int below(size_t limit) { return static_cast<int>(random_() % limit); }

  std::string random_options() {
    constexpr std::array kPolicies = {"not_discard",    "abort", "discard",
                                      "discard_oldest", "wait",  "caller_run"};
    const int core = 1 + below(3);
    std::ostringstream json;
    json << R"({"core_workers": )" << core << R"(, "max_workers": )" << core + below(3)
         << R"(, "concurrency": )" << (below(3) == 0 ? 3 : 1) << R"(, "max_work": )"
         << 1 + below(30) << R"(, "max_idle_time_ms": )" << below(300)
         << R"(, "max_tasks_per_worker": )"
         << (below(3) == 0 ? std::to_string(1 + below(5)) : "null") << R"(, "discard_policy": ")"
         << kPolicies[below(2) * below(kPolicies.size())] << "\"}";
    return json.str();
  }

  void submit() {
    Rules rules{.kind = below(3) == 0 ? &world_.python : &world_.js, .retries = below(2)};
    if (uses_quota_ && below(3) == 0) rules.kind = &limited_.at(below(4) == 0);
    rules.benches = !rules.kind->quota && below(10) != 0;
    if (below(4) == 0) rules.priority = below(3) - 1;
    if (below(6) == 0) rules.timeout = below(100) * 1ms + 1ms;
    if (below(6) == 0) rules.queue_timeout = below(100) * 1ms;
    if (uses_keys_ && below(3) == 0) rules.key = std::to_string(below(3));
    rules.streams = below(8) == 0;
    const bool is_batch =
        !rules.key && !rules.streams && !world_.sizing.has_policy() && below(5) == 0;
    const int items = is_batch ? 2 + below(8) : 1;
    const FakeTask& task =
        world_.submit(rules, below(4) == 0 ? &other_ : nullptr, below(2) == 0, items);
    most_runs_.resize(world_.item_runs.size(), task.accepted() ? 1 + rules.retries : 0);
  }

  void broadcast() {
    for (Worker* worker : std::vector(world_.scheduler.workers())) {
      world_.submit_bound(*worker);
      most_runs_.resize(world_.item_runs.size(), 1);
    }
  }

  void cause_a_fault(FakeWorker& worker, const std::vector<FakeTask*>& running) {
    FakeTask* task = running.empty() ? nullptr : running[below(running.size())];
    switch (below(6)) {
      case 0: return world_.die(worker);
      case 1: worker.stuck = worker.state == Worker::State::Ready; return;
      case 2: worker.room = below(3); return;
      case 3: return world_.scheduler.hold(other_, below(3) == 0);
      default:
        if (task && task->rules->streams) world_.set_paused(*task, !task->paused);
    }
  }

  void happen() {
    const int dice = below(100);
    const auto running = world_.running();
    const auto& workers = world_.scheduler.workers();
    auto* worker =
        workers.empty() ? nullptr : static_cast<FakeWorker*>(workers[below(workers.size())]);
    if (dice < 25 || world_.tasks.empty()) {
      submit();
    } else if (dice < 26) {
      broadcast();
    } else if (dice < 60) {
      if (worker) world_.act(*worker);
    } else if (dice < 80) {
      FakeTask* task = running.empty() ? nullptr : running[below(running.size())];
      if (task && !task->paused) world_.finish(*task, run_time_);
    } else if (dice < 85) {
      FakeTask& task =
          world_.tasks[world_.tasks.size() - 1 - below(std::min<size_t>(20, world_.tasks.size()))];
      if (task.accepted() && !task.released) world_.cancel(task);
    } else if (dice < 94) {
      if (worker && has_faults_) cause_a_fault(*worker, running);
    } else {
      world_.pass(below(80) * 1ms);
    }
  }

  void check_budget() {
    int64_t at_work = 0;
    int64_t resumed = 0;  // these do not wait for a slot
    for (const Worker* worker : world_.scheduler.workers()) {
      const bool has_lent =
          std::ranges::any_of(worker->tasks, [](auto& task) { return task.has_lent; });
      if (has_lent) resumed_.insert(worker);
      if (worker->tasks.empty()) resumed_.erase(worker);
      at_work += worker->tasks.size() > worker->paused;
      resumed += resumed_.contains(worker);
    }
    EXPECT_LE(at_work, world_.sizing.limits.max_workers + resumed) << "step " << step_;
    EXPECT_LE(at_work, world_.scheduler.slots() + resumed) << "step " << step_;
    EXPECT_LE(world_.scheduler.slots(), world_.sizing.limits.max_workers);
    EXPECT_LE(std::ssize(limited_workers()), limited_[0].quota->limit) << "step " << step_;
  }

  std::vector<const Worker*> limited_workers() const {
    std::vector<const Worker*> found;
    for (const Worker* worker : world_.scheduler.workers()) {
      if (worker->kind->quota) found.push_back(worker);
    }
    return found;
  }

  // Whether its limit, or the one worker that it may run on, has room for it.
  bool has_a_worker(const FakeTask& task) {
    const auto is_free = [&](const Worker* worker) {
      const bool is_its_own = task.bound ? worker->serial == task.home : true;
      const bool answers = worker->alive() && worker->deaf_at == kNever;
      return is_its_own && worker->kind == task.rules->kind && answers && worker->tasks.empty();
    };
    const Quota* quota = task.rules->kind->quota.get();
    const bool may_start = !task.bound && (!quota || std::ssize(limited_workers()) < quota->limit);
    return may_start || std::ranges::any_of(world_.scheduler.workers(), is_free);
  }

  // By what the manual promises, and not by where the scheduler keeps the task.
  bool is_runnable(const FakeTask& task) {
    if (task.client->held || task.place == Task::Place::Doorway) return false;
    if (!has_a_worker(task)) return false;
    if (!task.rules->key) return true;
    const auto has_its_key = [&](const FakeTask& other) {
      return other.accepted() && !other.released && &other != &task && other.holds_key &&
             other.client == task.client && other.rules->key == task.rules->key;
    };
    const auto waits_for_its_worker = [&](const Worker* worker) {
      const bool is_busy = worker->tasks.size() > worker->paused || worker->deaf_at != kNever;
      return worker->serial == task.rules->kind->homes.find(*task.rules->key) && worker->alive() &&
             is_busy;
    };
    return std::ranges::none_of(world_.tasks, has_its_key) &&
           std::ranges::none_of(world_.scheduler.workers(), waits_for_its_worker);
  }

  void check_nothing_waits_beside_a_free_slot(bool may_be_offered = true) {
    const auto is_at_work = [](const Worker* worker) {
      return worker->tasks.size() > worker->paused;
    };
    if (std::ranges::count_if(world_.scheduler.workers(), is_at_work) >= world_.scheduler.slots())
      return;
    for (FakeTask& task : world_.tasks) {
      if (!task.accepted() || task.released) continue;
      const bool is_next = may_be_offered && task.worker && task.place == Task::Place::Worker &&
                           &task.worker->tasks.front() == &task;
      const int waiting = task.items - (task.running || is_next ? 1 : 0);
      EXPECT_FALSE(waiting > 0 && is_runnable(task))
          << "task " << task.id << " waits beside a free slot, at step " << step_;
    }
  }

  // No task finishes, no stream is read, and a stuck worker stays stuck. Still, slots fill.
  void check_liveness() {
    world_.by_hand = false;
    world_.settle();
    world_.pass(kLivenessBound);
    check_nothing_waits_beside_a_free_slot(false);
    // A slot is held only for a task that runs.
    for (const Worker* worker : world_.scheduler.workers()) {
      if (worker->tasks.empty()) continue;
      EXPECT_TRUE(static_cast<const FakeTask&>(worker->tasks.front()).running) << "step " << step_;
    }
    world_.by_hand = true;
  }

  void check_keys() {
    std::set<std::pair<Client*, std::string>> in_play;
    for (const FakeTask* task : world_.running()) {
      if (task->rules->key) {
        EXPECT_TRUE(in_play.emplace(task->client, *task->rules->key).second)
            << "task " << task->id << " overlaps its key";
      }
    }
  }

  void wind_down() {
    world_.by_hand = false;
    world_.scheduler.hold(other_, false);
    world_.scheduler.close(kNever);
    for (int round = 0; round < 40 && !world_.scheduler.closed(); ++round) {
      world_.settle();
      world_.finish_all();
      world_.pass(1s);
    }
    EXPECT_TRUE(world_.scheduler.closed());
    EXPECT_EQ(world_.scheduler.slots_in_use(), 0);
    for (const FakeTask& task : world_.tasks) {
      EXPECT_EQ(task.ends, task.accepted() ? 1 : 0) << "task " << task.id;
      EXPECT_EQ(task.released, task.accepted()) << "task " << task.id;
      EXPECT_TRUE(!task.bound || !task.ran_on || task.ran_on->serial == task.home);
    }
    for (size_t item = 0; item < most_runs_.size(); ++item) {
      EXPECT_EQ(world_.item_ends[item], most_runs_[item] > 0 ? 1 : 0) << "item " << item;
      EXPECT_LE(world_.item_runs[item], most_runs_[item]) << "item " << item;
    }
  }

  std::mt19937 random_;
  const bool uses_keys_ = below(2) == 0;
  const bool uses_quota_ = below(2) == 0;
  const bool has_faults_ = below(3) != 0;
  // Quick tasks crowd the CPUs, and may then wait for a moment too.
  const Nanos run_time_ = has_faults_ && below(2) == 0 ? 1ns : 200us;
  std::array<Kind, 2> limited_;
  Client other_;
  World world_;
  int step_ = 0;
  std::vector<int> most_runs_;  // by item
  std::set<const Worker*> resumed_;
};

TEST(RandomHistories, EachTaskEndsOnceWithinTheBudgetAndNoSlotIdles) {
  for (unsigned seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    History(seed).play();
  }
}

}  // namespace
}  // namespace polypool::sched
