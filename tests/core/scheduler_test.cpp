// One scenario for each rule.
#include "world.hpp"

namespace polypool::sched {
namespace {

using Ids = std::vector<int>;

TEST(Sizing, StartsWorkersOnDemandUpToTheCore) {
  World world("{}");
  EXPECT_EQ(world.alive(), 0);
  world.finish(world.submit());
  world.submit();
  EXPECT_EQ(world.alive(), 1);
  world.submit_many(50);
  EXPECT_EQ(world.alive(), 2);
  EXPECT_EQ(world.running().size(), 2);
}

TEST(Sizing, EachTaskBeyondExpandAtOpensASlotUntilTheQueueEmpties) {
  World world(R"({"core_workers": 1, "max_workers": 3, "expand_at": 4})");
  world.submit_many(4);
  EXPECT_EQ(world.running().size(), 1);
  world.submit();
  EXPECT_EQ(world.running().size(), 2);
  world.submit_many(9);
  EXPECT_EQ(world.running().size(), 3);
  world.finish_all();
  EXPECT_EQ(world.scheduler.slots(), 1);
}

TEST(Sizing, PresetsBoundWhatRunsAtOnce) {
  for (const auto& [options, most] : std::map<std::string, size_t>{
           {R"({"preset": "sync"})", 8},
           {R"({"preset": "async"})", 8 * 64},
           {R"({"preset": "cpu"})", 2},
           {R"({"preset": "fixed", "core_workers": 3, "max_workers": 9})", 3},
           {R"({"preset": "single"})", 1},
           {R"({"preset": "sync", "expansion": false})", 2}}) {
    World world(options);
    world.submit_many(1000);
    EXPECT_EQ(world.running().size(), most) << options;
  }
}

TEST(Sizing, IdleWorkersExitDownToTheMinimumAndComeBack) {
  for (const size_t least : {0, 1}) {
    World world(R"({"max_idle_time_ms": 1000, "min_workers": )" + std::to_string(least) + "}");
    world.submit_many(2);
    world.finish_all();
    world.pass(999ms);
    EXPECT_EQ(world.alive(), 2);
    world.pass(1ms);
    EXPECT_EQ(world.alive(), least);
    world.pass(Scheduler::kExitTime);
    EXPECT_EQ(world.scheduler.next_wake(), kNever);
    EXPECT_TRUE(world.submit().running);
  }
}

TEST(Sizing, WarmingUpStartsTheCoreWorkersWithoutSlots) {
  World world("{}");
  world.scheduler.warm_up(world.python);
  world.settle();
  EXPECT_EQ(world.alive(), 2);
  EXPECT_EQ(world.scheduler.slots_in_use(), 0);
}

TEST(Sizing, AlternatingLanguagesKeepOrderAndRestartNothing) {
  World world(R"({"preset": "single"})");
  for (int i = 0; i < 20; ++i) world.submit({.kind = i % 2 ? &world.js : &world.python});
  world.finish_all();
  EXPECT_EQ(world.start_order.size(), 20);
  EXPECT_TRUE(std::ranges::is_sorted(world.start_order));
  EXPECT_EQ(world.workers.size(), 2);
}

TEST(Sizing, AWorkerRetiresAfterItsTasksAndLosesNone) {
  World world(R"({"core_workers": 1, "max_tasks_per_worker": 3})");
  world.submit_many(9);
  world.finish_all();
  EXPECT_EQ(world.workers.size(), 3);
  EXPECT_EQ(std::ranges::count(world.tasks, TP_OK, &FakeTask::status), 9);
}

std::string full_at_three(const std::string& policy) {
  return R"({"core_workers": 1, "max_work": 3, "discard_policy": ")" + policy + "\"}";
}

TEST(Policies, DecideTheFateOfATaskBeyondMaxWork) {
  for (const auto& [policy, fate] :
       std::map<std::string, Admission>{{"not_discard", Admission::Queued},
                                        {"abort", Admission::Overloaded},
                                        {"discard", Admission::Discarded},
                                        {"wait", Admission::Waiting},
                                        {"discard_oldest", Admission::Queued},
                                        {"caller_run", Admission::CallerRuns}}) {
    World world(full_at_three(policy));
    world.submit_many(3);
    EXPECT_EQ(world.submit({}, nullptr, true).admission, fate) << policy;
  }
}

TEST(Policies, DiscardOldestSparesTheRunningTask) {
  World world(full_at_three("discard_oldest"));
  world.submit_many(5);
  world.finish_all();
  EXPECT_EQ(world.start_order, (Ids{1, 4, 5}));
  EXPECT_EQ(world.tasks[1].status, TP_DISCARDED);
}

TEST(Policies, TasksThatWaitForRoomEnterInOrder) {
  for (const char* policy : {"wait", "caller_run"}) {
    World world(full_at_three(policy));
    world.submit_many(6);
    EXPECT_EQ(world.tasks[5].admission, Admission::Waiting);
    world.finish_all();
    EXPECT_EQ(world.start_order, (Ids{1, 2, 3, 4, 5, 6}));
  }
}

TEST(Policies, ApplyOnlyOnceNoSlotCanOpen) {
  World world(R"({"core_workers": 1, "max_workers": 2, "max_work": 2, "discard_policy": "abort"})");
  world.submit_many(2);
  EXPECT_EQ(world.submit().admission, Admission::Queued);
  EXPECT_EQ(world.submit().admission, Admission::Overloaded);
}

TEST(Order, HigherPriorityGoesFirstAndEqualOnesKeepTheirOrder) {
  World world(R"({"core_workers": 1})");
  for (const int priority : {0, 0, -1, 5, 0, 5, 9}) world.submit({.priority = priority});
  world.finish_all();
  EXPECT_EQ(world.start_order, (Ids{1, 7, 4, 6, 2, 5, 3}));
}

TEST(Order, NothingWaitsBehindALongTaskWhileASlotIsFree) {
  World world("{}");
  world.submit_many(40);
  while (world.running().size() > 1) world.finish(*world.running()[1]);
  EXPECT_EQ(std::ranges::count(world.tasks, TP_OK, &FakeTask::status), 39);
}

TEST(Order, OneKeyRunsOnOneWorkerInOrderAndHoldsUpNoOther) {
  World world("{}");
  world.submit_many(3, {.key = "a"});
  FakeTask& other = world.submit();
  EXPECT_TRUE(other.running);
  world.finish_all();
  EXPECT_EQ(world.start_order, (Ids{1, 4, 2, 3}));
  world.submit();
  world.submit({.key = "a"});
  world.finish_all();
  for (const int index : {1, 2, 5}) EXPECT_EQ(world.tasks[index].ran_on, world.tasks[0].ran_on);
}

TEST(Stopping, AnUnstartedTaskIsJustRemoved) {
  World world(R"({"core_workers": 1})");
  world.submit_many(3);
  EXPECT_TRUE(world.cancel(world.tasks[1]));
  world.finish_all();
  world.pass(1s);
  EXPECT_EQ(world.start_order, (Ids{1, 3}));
  EXPECT_EQ(world.kills, 0);
}

TEST(Stopping, ARunningTaskIsAskedThenKilled) {
  World world(R"({"core_workers": 1})");
  FakeTask& stubborn = world.submit();
  FakeTask& next = world.submit();
  world.cancel(stubborn);
  EXPECT_EQ(stubborn.status, TP_CANCELLED);
  EXPECT_TRUE(stubborn.asked_to_stop);
  world.pass(kDefaultGrace - 1ns);
  EXPECT_FALSE(next.running);
  world.pass(1ns);
  EXPECT_EQ(world.kills, 1);
  EXPECT_TRUE(next.running);
}

TEST(Stopping, ALateKillNeverHitsTheNextTask) {
  World world(R"({"core_workers": 1})");
  world.submit_many(2);
  world.cancel(world.tasks[0]);
  world.finish(world.tasks[0]);
  world.pass(1h);
  EXPECT_EQ(world.kills, 0);
  EXPECT_TRUE(world.tasks[1].running);
  EXPECT_EQ(world.tasks[0].status, TP_CANCELLED);
}

TEST(Stopping, WithoutGraceOnlyClosingKills) {
  World world("{}");
  world.cancel(world.submit({.grace = kNever}));
  world.pass(1h);
  EXPECT_EQ(world.kills, 0);
  world.scheduler.close(0ns);
  world.pass(1s);
  EXPECT_TRUE(world.scheduler.closed());
}

TEST(Stopping, TasksThatShareAKilledWorkerDieOrRetry) {
  World world(R"({"core_workers": 1, "concurrency": 3})");
  world.submit_many(2);
  world.submit({.retries = 1});
  world.cancel(world.tasks[0]);
  world.pass(1s);
  EXPECT_EQ(world.tasks[1].status, TP_WORKER_DIED);
  EXPECT_EQ(world.tasks[2].runs, 2);
}

TEST(Stopping, TimeoutCountsRunTimeAndQueueTimeoutWaiting) {
  World world(R"({"core_workers": 1})");
  FakeTask& first = world.submit({.queue_timeout = 1s});
  FakeTask& timed = world.submit({.timeout = 1s});
  FakeTask& impatient = world.submit({.queue_timeout = 2s});
  world.pass(1min);
  EXPECT_EQ(impatient.status, TP_TIMEOUT);
  world.finish(first);
  EXPECT_EQ(first.status, TP_OK);
  world.pass(999ms);
  EXPECT_EQ(timed.status, TP_PENDING);
  world.pass(1ms);
  EXPECT_EQ(timed.status, TP_TIMEOUT);
}

TEST(Deaths, CostOnlyTheStartedTaskAndOnlyAfterItsRetries) {
  World world(R"({"core_workers": 1})");
  FakeTask& fragile = world.submit({.retries = 2});
  FakeTask& next = world.submit();
  while (fragile.running) world.die(*fragile.ran_on);
  EXPECT_EQ(fragile.runs, 3);
  EXPECT_EQ(fragile.status, TP_WORKER_DIED);
  EXPECT_TRUE(next.running);
}

TEST(Deaths, AWorkerThatCannotStartIsNotStartedForEver) {
  for (const bool by_chance : {false, true}) {
    World world(R"({"core_workers": 1})");
    world.by_hand = true;
    world.submit_many(5);
    while (world.alive() > 0 && world.workers.size() < 50)
      world.die(world.workers.back(), by_chance);
    EXPECT_EQ(world.workers.size(), by_chance ? 4 : 1);
    EXPECT_EQ(std::ranges::count(world.tasks, TP_WORKER_DIED, &FakeTask::status), 5);
  }
}

TEST(Closing, DrainsUntilItsDeadlineThenCancels) {
  World world(R"({"core_workers": 1})");
  world.submit_many(3);
  world.scheduler.close(1s);
  EXPECT_EQ(world.submit().admission, Admission::Closed);
  world.finish(world.tasks[0]);
  world.pass(2s);
  EXPECT_EQ(world.tasks[0].status, TP_OK);
  EXPECT_EQ(world.tasks[1].status, TP_CANCELLED);
  EXPECT_EQ(world.tasks[2].runs, 0);
  EXPECT_TRUE(world.scheduler.closed());
}

TEST(Clients, AFloodDelaysAnotherClientOnlyUntilTheNextFreeSlot) {
  World world("{}");
  Client other;
  world.scheduler.add(other);
  world.submit_many(100'000);
  FakeTask& single = world.submit({}, &other);
  world.pass(Scheduler::kLease);
  world.finish(*world.running()[0]);
  EXPECT_TRUE(single.running);
}

TEST(Clients, LeavingCancelsOnlyOnesOwnTasks) {
  World world("{}");
  Client other;
  world.scheduler.add(other);
  FakeTask& mine = world.submit();
  world.submit_many(3, {}, &other);
  world.scheduler.remove(other);
  world.pass(1s);
  EXPECT_TRUE(mine.running);
  EXPECT_EQ(std::ranges::count(world.tasks, TP_CANCELLED, &FakeTask::status), 3);
}

TEST(Clients, AParentLendsItsSlotUpToEightDeep) {
  World world(R"({"core_workers": 1})");
  std::list<Client> children;
  FakeTask* parent = &world.submit();
  FakeTask& outsider = world.submit();
  for (int depth = 1; depth <= kMaxNesting + 1; ++depth) {
    ASSERT_TRUE(parent->running);
    children.emplace_back().parent = parent->ran_on;
    world.scheduler.add(children.back());
    parent = &world.submit({}, &children.back());
  }
  EXPECT_EQ(parent->admission, Admission::TooDeep);
  EXPECT_FALSE(outsider.running);
  while (!world.running().empty()) world.finish(*world.running().back());
  EXPECT_EQ(outsider.status, TP_OK);
}

}  // namespace
}  // namespace polypool::sched
