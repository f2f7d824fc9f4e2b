// Whatever holds a slot or a task either makes progress, or loses it.
#include "world.hpp"

namespace polypool::sched {
namespace {

FakeWorker& fake(Worker* worker) { return static_cast<FakeWorker&>(*worker); }

// Lets the pool learn that its tasks are quick, so that it hands out whole batches.
void make_quick(World& world) {
  for (int round = 0; round < 60; ++round) world.finish(world.submit(), 1us);
}

TEST(StuckWorkers, LoseTheirOfferAndAreReplaced) {
  World world(R"({"core_workers": 4})");
  FakeTask& first = world.submit();
  world.finish(first);
  fake(first.ran_on).stuck = true;
  FakeTask& next = world.submit();
  world.pass(Scheduler::kShortPatience + 2 * Scheduler::kTick);
  EXPECT_TRUE(next.running);
  EXPECT_EQ(world.kills, 0);
  world.pass(Scheduler::kDeafTime);
  EXPECT_TRUE(fake(first.ran_on).gone);
}

TEST(StuckWorkers, KeepTheirStateIfTheyComeBack) {
  World world(R"({"core_workers": 2})");
  FakeTask& first = world.submit({.key = "a"});
  world.finish(first);
  fake(first.ran_on).stuck = true;
  FakeTask& next = world.submit({.key = "a"});
  world.pass(1s);
  fake(first.ran_on).stuck = false;
  world.settle();
  EXPECT_EQ(next.ran_on, first.ran_on);
}

TEST(StuckWorkers, AreFoundOutByAFullChannelToo) {
  World world(R"({"core_workers": 1})");
  FakeTask& first = world.submit();
  world.finish(first);
  fake(first.ran_on).stuck = true;
  fake(first.ran_on).room = 0;
  FakeTask& next = world.submit();
  world.pass(2s);
  EXPECT_TRUE(next.running);
}

TEST(Keys, ThatCameAtAQuietTimeAreSpreadEvenly) {
  World world(R"({"core_workers": 4})");
  std::map<Worker*, int> keys;
  for (int key = 0; key < 16; ++key) {
    FakeTask& task = world.submit({.key = std::to_string(key)});
    world.finish(task);
    world.finish(world.submit());
    ++keys[task.ran_on];
  }
  EXPECT_EQ(keys.size(), 4);
  for (const auto& [worker, count] : keys) EXPECT_EQ(count, 4);
}

TEST(Keys, AreRememberedUpToALimit) {
  Homes homes;
  for (uint32_t key = 1; key <= 5 * Homes::kRemembered; ++key) {
    ASSERT_EQ(homes.find(std::to_string(key)), 0);
    homes.note(std::to_string(key), key);
    const uint64_t oldest = key > Homes::kRemembered ? key - Homes::kRemembered + 1 : 1;
    ASSERT_EQ(homes.find(std::to_string(oldest)), oldest);
  }
  EXPECT_EQ(homes.find("1"), 0);
}

TEST(Keys, HoldUpNeitherAHigherPriorityNorAnotherClient) {
  for (const bool by_priority : {true, false}) {
    World world("{}");
    Client other;
    world.scheduler.add(other);
    for (int task = 0; task < 400; ++task) world.submit({.key = std::to_string(task % 10)});
    for (int task = 0; task < 25; ++task) world.finish(*world.running()[0]);
    FakeTask& late = by_priority ? world.submit({.priority = 100}) : world.submit({}, &other);
    world.pass(Scheduler::kLease);
    world.finish(*world.running()[0]);
    EXPECT_TRUE(late.running) << by_priority;
  }
}

TEST(Streams, LendTheirSlotWhilePaused) {
  World world(R"({"core_workers": 1})");
  FakeTask& stream = world.submit({.streams = true});
  FakeTask& inner = world.submit();
  world.set_paused(stream, true);
  world.pass(Scheduler::kFirstLoan);
  EXPECT_TRUE(inner.running);
  world.set_paused(stream, false);
  world.finish(inner);
  FakeTask& next = world.submit();
  EXPECT_FALSE(next.running);
  world.set_paused(stream, true);
  EXPECT_TRUE(next.running);
}

TEST(Streams, LendTheirSlotBesideAStoppedTaskThatWaitsForThem) {
  World world(R"({"core_workers": 1, "concurrency": 4})");
  FakeTask& stopped = world.submit();
  FakeTask& stream = world.submit({.streams = true});
  fake(stream.ran_on).loop_turns = true;
  world.set_paused(stream, true);
  world.cancel(stopped);
  FakeTask& next = world.submit();
  world.pass(1s);
  EXPECT_TRUE(next.running && stream.running);
}

TEST(Batches, ThatHaveFinishedAreNotDiscarded) {
  World world(R"({"core_workers": 1, "max_work": 3, "discard_policy": "discard_oldest"})");
  make_quick(world);
  world.submit_batch(3);
  world.finish_all();
  world.submit_many(3);
  FakeTask& oldest_waiting = world.tasks[world.tasks.size() - 2];
  world.submit();
  EXPECT_EQ(oldest_waiting.status, TP_DISCARDED);
  EXPECT_EQ(std::ranges::count(world.item_ends, 2), 0);
}

TEST(Streams, ThatNobodyReadsTakeBoundedWorkersAndStarveNobody) {
  World world("{}");
  Client other;
  world.scheduler.add(other);
  world.submit_many(100, {.streams = true}, &other);
  for (int round = 0; round < 100; ++round) {
    for (FakeTask* stream : world.running()) world.set_paused(*stream, true);
    world.pass(1s);
  }
  EXPECT_LE(world.alive(), 16 + 2);
  const FakeTask& mine = world.submit();
  const FakeTask& its_own = world.submit({}, &other);
  world.pass(2 * Scheduler::kFirstLoan);
  EXPECT_TRUE(mine.running && its_own.running);
}

TEST(Clients, ThatAreHeldStartNothing) {
  World world(R"({"core_workers": 1})");
  world.submit_many(3);
  world.scheduler.hold(world.me, true);
  world.finish_all();
  EXPECT_EQ(world.start_order.size(), 1);
  world.scheduler.hold(world.me, false);
  world.settle();
  EXPECT_TRUE(world.tasks[1].running);
}

TEST(Clients, ThatDifferKeepTheirWorkersAndLoseOnlySomeBeyondTheBudget) {
  for (const int count : {12, 18}) {
    World world("{}");
    std::deque<Kind> kinds(count);
    for (int turn = 0; turn < 50 * count; ++turn) {
      kinds[turn % count].clients = 1;
      world.finish(world.submit({.kind = &kinds[turn % count]}));
      world.pass(Scheduler::kTick);
    }
    // Were the oldest to go, each of the turns would start a worker.
    EXPECT_LE(world.workers.size(), count == 12 ? 12 : 50 * count / 2);
    EXPECT_LE(world.alive(), 16);
    world.scheduler.close(0ns);
    world.settle();
  }
}

TEST(Stopping, LetsNeighboursFinishWhileTheLoopTurns) {
  World world(R"({"core_workers": 1, "concurrency": 2})");
  world.submit_many(2);
  fake(world.tasks[0].ran_on).loop_turns = true;
  world.cancel(world.tasks[0]);
  world.pass(1min);
  EXPECT_EQ(world.kills, 0);
  world.finish(world.tasks[1]);
  world.pass(1ns);
  EXPECT_EQ(world.tasks[1].status, TP_OK);
  EXPECT_EQ(world.kills, 1);
}

TEST(Stopping, InterruptsBeforeItKillsWhereTheRunnerAsks) {
  World world("{}");
  FakeTask& task = world.submit();
  task.ran_on->interruptible = true;
  world.cancel(task);
  world.pass(2 * kDefaultGrace - 1ns);
  EXPECT_EQ(fake(task.ran_on).interrupts, 1);
  EXPECT_EQ(world.kills, 0);
  world.pass(1ns);
  EXPECT_EQ(world.kills, 1);
}

TEST(Batches, LoseOnlyTheRunningItemToACrashOrATimeout) {
  for (const bool crashes : {true, false}) {
    World world(R"({"core_workers": 1})");
    make_quick(world);
    FakeTask& batch = world.submit_batch(100, {.timeout = 1s});
    for (int item = 0; item < 40; ++item) world.finish(batch, 1us);
    ASSERT_EQ(batch.items, 60);
    crashes ? world.die(*batch.ran_on) : world.pass(2s - 1ms);
    EXPECT_EQ(batch.status, crashes ? TP_WORKER_DIED : TP_TIMEOUT);
    EXPECT_EQ(batch.items, 1);
    world.finish_all();
    EXPECT_EQ(std::ranges::count(world.item_runs, 1), std::ssize(world.item_runs));
  }
}

TEST(Batches, HoldUpAHigherPriorityForOneItem) {
  World world(R"({"core_workers": 1})");
  make_quick(world);
  FakeTask& batch = world.submit_batch(100);
  FakeTask& urgent = world.submit({.priority = 1});
  world.finish(batch, 1us);
  EXPECT_TRUE(urgent.running);
}

TEST(QuickTasks, WakeNoMoreWorkersThanCpusUntilOneStalls) {
  World world(R"({"core_workers": 64})");
  make_quick(world);
  world.submit_many(64);
  EXPECT_EQ(world.running().size(), 2);
  world.pass(Scheduler::kStall);
  EXPECT_EQ(world.running().size(), 64);
}

}  // namespace
}  // namespace polypool::sched
