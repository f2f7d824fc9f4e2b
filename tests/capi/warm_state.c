// Broadcasts, replays, limited scripts, and the floor of workers.
#include "support.h"

#define BROADCAST "'broadcast':true"
#define REPLAY "'broadcast':true,'replay':true"
#define ONLY_ONE "'worker_limit':1"

static tp_pool* create_warm(const char* members) {
  tp_pool* pool = create(text("'pre_create':['service'],%s", members));
  assert_ok(tp_ready(pool, -1, NULL));
  return pool;
}

static void kill_a_worker(tp_pool* pool) {
  expect_failure(run_job(pool, "crash", "", 0), TP_WORKER_DIED, "SIGKILL");
}

static void await_statistic(tp_pool* pool, const char* key, long value) {
  while (statistic(pool, key) < value) usleep(1000);
}

TEST_POOLS(a_broadcast_reaches_each_worker_between_its_tasks) {
  tp_pool* pool = create_warm("'max_workers':3,'max_work':1,'discard_policy':'abort'");
  tp_task* running = run_job(pool, "gate", "", 0);
  await_start();
  tp_task* broadcast = run_job(pool, "set", BROADCAST, 5);
  await_statistic(pool, "completed", 2);
  assert_int_equal(tp_wait(broadcast, 0), TP_PENDING);
  open_gate();
  expect_result(broadcast, "[5,5,5]");
  expect_result(running, "1");
  expect_failure(run_job(pool, "set", BROADCAST, -1), TP_SCRIPT_ERROR, "bad setting");
  tp_destroy(pool);
}

TEST_POOLS(a_broadcast_leaves_out_a_worker_that_dies_first_and_can_be_cancelled) {
  tp_pool* pool = create_warm("'max_workers':2");
  tp_task* running = run_job(pool, "gate", "", 0);
  const pid_t busy = await_start();
  tp_task* cancelled = run_job(pool, "get", BROADCAST, 0);
  assert_true(tp_task_cancel(cancelled));
  expect_failure(cancelled, TP_CANCELLED, "cancelled");
  tp_task* broadcast = run_job(pool, "set", BROADCAST, 5);
  statistic(pool, "queued");  // so that a server has it
  kill_process(busy);
  expect_result(broadcast, "[5]");
  expect_failure(running, TP_WORKER_DIED, "SIGKILL");
  tp_destroy(pool);
}

TEST_POOLS(closing_ends_a_broadcast) {
  tp_pool* pool = create_warm("'max_workers':1");
  tp_task* running = run_job(pool, "gate", "", 0);
  await_start();
  tp_task* broadcast = run_job(pool, "set", REPLAY, 5);
  tp_destroy(pool);
  expect_failure(broadcast, TP_CANCELLED, "");
  tp_task_free(running);
}

TEST_POOLS(a_replay_outlives_crashes_until_a_newer_one_has_worked) {
  tp_pool* pool = create("'max_workers':1");
  expect_result(run_job(pool, "set", REPLAY, 5), "[]");
  expect_result(run_job(pool, "get", "", 0), "5");
  expect_result(run_job(pool, "set", REPLAY, 6), "[6]");
  expect_result(run_job(pool, "set", BROADCAST, 7), "[7]");
  expect_failure(run_job(pool, "set", REPLAY, -1), TP_SCRIPT_ERROR, "bad setting");
  kill_a_worker(pool);
  expect_result(run_job(pool, "get", "", 0), "6");

  write_file("refuse", "");
  kill_a_worker(pool);
  expect_failure(run_job(pool, "get", "", 0), TP_LOAD_FAILED, "could not replay");
  unlink("refuse");
  expect_result(run_job(pool, "get", "", 0), "6");
  tp_destroy(pool);
}

TEST_POOLS(replays_may_be_larger_than_a_ring) {
  enum { REPLAYS = 12, SIZE = 40000, LARGE = 1 << 20 };
  static char arg[LARGE + 3];
  tp_pool* pool = create("'max_workers':1");
  write_file(JOB, "1");
  for (int index = 0; index <= REPLAYS; ++index) {
    const int size = index < REPLAYS ? SIZE : LARGE;
    memset(arg, 'x', size + 1);
    arg[0] = arg[size + 1] = '"';
    tp_task* task;
    const char* options = object(text("'name':'add','alias':['a','%d']," REPLAY, index));
    assert_ok(tp_submit(pool, JOB, arg, options, &task, NULL));
    expect_result(task, "[]");
  }
  assert_int_equal(integer_result(run_job(pool, "get", "", 0)), REPLAYS * (SIZE + 3) + LARGE + 5);
  tp_destroy(pool);
}

TEST_POOLS(a_broadcast_takes_no_key) {
  tp_pool* pool = create("");
  tp_task* task;
  tp_error* error;
  assert_int_equal(
      tp_submit(pool, script_path(PROBE), 0, object(BROADCAST ",'key':1"), &task, &error),
      TP_INVALID);
  expect_error(error, TP_INVALID, "a broadcast cannot have a key");
  assert_int_equal(tp_submit(pool, script_path(PROBE), 0, object("'replay':true"), &task, &error),
                   TP_INVALID);
  expect_error(error, TP_INVALID, "only a broadcast");
  tp_destroy(pool);
}

TEST_POOLS(a_limited_script_has_one_worker_and_holds_up_no_other) {
  tp_pool* pool = create("'max_workers':3");
  tp_task* running = run_job(pool, "gate", ONLY_ONE, 0);
  const pid_t holder = await_start();
  tp_task* waiting[50];
  for (int i = 0; i < COUNT(waiting); ++i)
    waiting[i] = run_job(pool, "pid", i % 2 ? ONLY_ONE : text(ONLY_ONE ",'key':%d", i), 0);
  expect_working(pool);
  expect_failure(run_job(pool, "pid", ONLY_ONE ",'queue_timeout_ms':1", 0), TP_TIMEOUT, "queue");
  open_gate();
  for (int i = 0; i < COUNT(waiting); ++i) assert_int_equal(integer_result(waiting[i]), holder);
  expect_result(running, "1");
  expect_result(run_job(pool, "pid", BROADCAST, 0), text("[%d]", (int)holder));
  tp_destroy(pool);
}

TEST_EACH(clients_whose_workers_differ_take_turns_within_a_limit, "shared") {
  tp_pool* one = create("'max_workers':2");
  tp_pool* alike = create("'max_workers':2");
  tp_pool* other = create("'max_workers':2,'env':{'OTHER':'1'}");
  const pid_t first = (pid_t)integer_result(run_job(one, "pid", ONLY_ONE, 0));
  assert_int_equal(integer_result(run_job(alike, "pid", ONLY_ONE, 0)), first);
  assert_int_not_equal(integer_result(run_job(other, "pid", ONLY_ONE, 0)), first);
  assert_true(is_gone(first));
  assert_int_equal(statistic(one, "evicted"), 1);
  tp_destroy(one), tp_destroy(alike), tp_destroy(other);
}

TEST_POOLS(a_dead_worker_is_replaced_and_warmed_unasked) {
  tp_pool* pool = create_warm("'max_workers':2,'min_workers':2");
  expect_result(run_job(pool, "set", REPLAY, 5), "[5,5]");
  for (int round = 1; round <= 5; ++round) {
    kill_process((pid_t)integer_result(run_job(pool, "pid", "", 0)));
    await_statistic(pool, "workers_started", 2 + round);
  }
  expect_result(run_job(pool, "get", BROADCAST, 0), "[5,5]");
  assert_int_equal(statistic(pool, "crash"), 5);
  tp_destroy(pool);
}

TEST_POOLS(a_floor_that_cannot_be_kept_is_tried_ever_more_slowly) {
  tp_pool* pool = create_warm("'max_workers':1,'min_workers':1");
  write_file("unstartable", "");
  const long before = statistic(pool, "elapsed_ms");
  kill_a_worker(pool);
  await_statistic(pool, "start_failed", 4);
  assert_true(statistic(pool, "elapsed_ms") - before >= 100 + 200 + 400);
  unlink("unstartable");
  await_statistic(pool, "workers_started", 2);
  tp_destroy(pool);
}
