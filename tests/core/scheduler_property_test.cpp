// Random histories, each from a seed, against what must always hold.
#include <random>
#include <set>

#include "world.hpp"

namespace polypool::sched {
namespace {

class History {
 public:
  explicit History(unsigned seed) : random_(seed), world_(random_options()) {
    world_.by_hand = true;
    world_.scheduler.add(other_);
  }

  void play() {
    for (int step = 0; step < 400 && !testing::Test::HasFailure(); ++step) {
      happen();
      world_.settle();
      check_budget();
      check_no_idle_slot();
      check_keys();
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
         << R"(, "max_tasks_per_worker": )" << (below(3) == 0 ? 1 + below(5) : 1000)
         << R"(, "discard_policy": ")" << kPolicies[below(kPolicies.size())] << "\"}";
    return json.str();
  }

  void submit() {
    Rules rules{.kind = below(3) == 0 ? &world_.python : &world_.js, .retries = below(2)};
    if (below(4) == 0) rules.priority = below(3) - 1;
    if (below(6) == 0) rules.timeout = below(100) * 1ms + 1ms;
    if (below(6) == 0) rules.queue_timeout = below(100) * 1ms;
    if (uses_keys_ && below(3) == 0) rules.key = std::to_string(below(3));
    world_.submit(rules, below(4) == 0 ? &other_ : nullptr, below(2) == 0);
  }

  void happen() {
    const int dice = below(100);
    const auto running = world_.running();
    const auto& workers = world_.scheduler.workers();
    if (dice < 30 || world_.tasks.empty()) {
      submit();
    } else if (dice < 65) {
      if (!workers.empty()) world_.act(static_cast<FakeWorker&>(*workers[below(workers.size())]));
    } else if (dice < 85) {
      if (!running.empty()) world_.finish(*running[below(running.size())]);
    } else if (dice < 91) {
      FakeTask& task =
          world_.tasks[world_.tasks.size() - 1 - below(std::min<size_t>(20, world_.tasks.size()))];
      if (task.accepted() && !task.released) world_.cancel(task);
    } else if (dice < 93) {
      if (!workers.empty()) world_.die(*workers[below(workers.size())]);
    } else {
      world_.pass(below(80) * 1ms);
    }
  }

  void check_budget() {
    const auto has_tasks = [](const Worker* worker) { return !worker->tasks.empty(); };
    EXPECT_LE(std::ranges::count_if(world_.scheduler.workers(), has_tasks),
              world_.scheduler.slots());
    EXPECT_LE(world_.scheduler.slots(), world_.sizing.limits.max_workers);
  }

  // A key's task may hold up its client's queue while it waits for its own worker, and a language
  // whose worker has just failed to start waits before it starts another.
  void check_no_idle_slot() {
    const bool backs_off =
        world_.now < std::max(world_.js.no_start_until, world_.python.no_start_until);
    if (world_.scheduler.slots_in_use() == world_.scheduler.slots() || backs_off) return;
    for (FakeTask& task : world_.tasks) {
      if (!task.accepted() || task.released || task.running || task.rules->key) continue;
      const bool is_next = task.place == Task::Place::Worker &&
                           (&task.worker->tasks.front() == &task ||
                            (uses_keys_ && task.worker->tasks.back().rules->key));
      EXPECT_TRUE(is_next || task.place == Task::Place::Doorway)
          << "task " << task.id << " waits beside a free slot";
    }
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
    world_.scheduler.close(kNever);
    for (int round = 0; round < 20 && !world_.scheduler.closed(); ++round) {
      world_.settle();
      world_.finish_all();
      world_.pass(1s);
    }
    EXPECT_TRUE(world_.scheduler.closed());
    EXPECT_EQ(world_.scheduler.slots_in_use(), 0);
    for (const FakeTask& task : world_.tasks) {
      EXPECT_EQ(task.ends, task.accepted() ? 1 : 0) << "task " << task.id;
      EXPECT_EQ(task.released, task.accepted()) << "task " << task.id;
      EXPECT_LE(task.runs, 1 + task.rules->retries) << "task " << task.id;
    }
  }

  std::mt19937 random_;
  const bool uses_keys_ = below(2) == 0;
  Client other_;
  World world_;
};

TEST(RandomHistories, EachTaskEndsOnceWithinTheBudgetAndNoSlotIdles) {
  for (unsigned seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    History(seed).play();
  }
}

}  // namespace
}  // namespace polypool::sched
