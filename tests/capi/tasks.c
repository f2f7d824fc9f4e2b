// One task's life: waiting, cancelling, deadlines and its worker's death.
#include "support.h"

TEST_POOLS(a_wait_that_runs_out_leaves_the_task_alone) {
  tp_pool* pool = create("");
  tp_task* task = occupy(pool);
  const char* json;
  assert_int_equal(tp_wait(task, 0), TP_PENDING);
  assert_int_equal(tp_wait(task, 5), TP_PENDING);
  assert_int_equal(tp_task_json(task, &json, NULL), TP_PENDING);
  assert_null(tp_task_error(task));
  open_gate();
  assert_ok(tp_wait(task, INT64_MAX));
  assert_false(tp_task_cancel(task));
  expect_result(task, "0");
  tp_destroy(pool);
}

TEST_POOLS(a_cancel_spares_a_worker_that_heeds_it) {
  tp_pool* pool = create("'max_workers':1,'grace_ms':null");
  tp_task* running = submit(pool, PROBE, "gate", "0");
  const pid_t worker = await_start();
  tp_task* queued = submit(pool, PROBE, "die", "9");
  assert_true(tp_task_cancel(queued));
  assert_true(tp_task_cancel(running));
  assert_false(tp_task_cancel(running));
  expect_failure(queued, TP_CANCELLED, "cancelled");
  expect_failure(running, TP_CANCELLED, "cancelled");
  assert_int_equal(integer_result(submit(pool, PROBE, "pid", NULL)), worker);
  tp_destroy(pool);
}

TEST_POOLS(a_cancel_takes_a_task_back_from_its_worker) {
  tp_pool* pool = create("'max_workers':1");
  const pid_t worker = (pid_t)integer_result(submit(pool, PROBE, "pid", NULL));
  freeze(worker);
  tp_task* offered = submit(pool, PROBE, "die", "9");
  assert_true(tp_task_cancel(offered));
  assert_int_equal(statistic(pool, "TP_CANCELLED"), 1);
  thaw(worker);
  expect_failure(offered, TP_CANCELLED, "cancelled");
  assert_int_equal(integer_result(submit(pool, PROBE, "pid", NULL)), worker);
  tp_destroy(pool);
}

TEST_POOLS(a_cancel_kills_a_worker_that_ignores_it) {
  tp_pool* pool = create("'max_workers':1,'grace_ms':1");
  tp_task* task = submit(pool, PROBE, "stubborn", "0");
  const pid_t worker = await_start();
  tp_task* behind = submit(pool, PROBE, "pid", NULL);
  assert_true(tp_task_cancel(task));
  expect_failure(task, TP_CANCELLED, "cancelled");
  assert_int_not_equal(integer_result(behind), worker);
  await_death(worker);
  tp_destroy(pool);
}

TEST_POOLS(a_queue_timeout_ends_only_a_task_that_waits) {
  tp_pool* pool = create("'max_workers':1");
  tp_task* running = occupy(pool);
  tp_task* timed = submit_with(pool, PROBE, "'timeout_ms':60000", "1");
  expect_failure(submit_with(pool, PROBE, "'queue_timeout_ms':5", "2"), TP_TIMEOUT,
                 "did not start");
  open_gate();
  expect_result(running, "0");
  expect_result(timed, "1");
  tp_destroy(pool);
}

TEST_POOLS(limits_of_zero_end_a_task) {
  tp_pool* pool = create("'max_idle_time_ms':0");
  const char* members = "'name':'stubborn','timeout_ms':0,'grace_ms':0";
  expect_failure(submit_with(pool, PROBE, members, "0"), TP_TIMEOUT, "timeout of 0 ms");
  expect_working(pool);
  tp_destroy(pool);
}

TEST_POOLS(a_killed_worker_costs_only_its_running_task) {
  tp_pool* pool = create("'max_workers':1");
  tp_task* running = submit(pool, PROBE, "gate", "0");
  const pid_t worker = await_start();
  tp_task* behind[50];
  for (int i = 0; i < COUNT(behind); ++i) behind[i] = submit(pool, PROBE, "echo", text("%d", i));
  kill_process(worker);
  for (int i = 0; i < COUNT(behind); ++i) assert_int_equal(integer_result(behind[i]), i);
  assert_int_equal(tp_error_signal(tp_task_error(running)), 9);
  expect_failure(running, TP_WORKER_DIED, "SIGKILL");
  tp_destroy(pool);
}

TEST_POOLS(retries_run_a_task_again_that_often) {
  tp_pool* pool = create("");
  tp_task* task = submit_with(pool, PROBE, "'name':'gate','retries':2", "0");
  for (int run = 0; run < 3; ++run) kill_process(await_start());
  expect_failure(task, TP_WORKER_DIED, "SIGKILL");
  tp_destroy(pool);
}

TEST_POOLS(a_freed_task_goes_on) {
  tp_pool* pool = create("'max_workers':1");
  tp_task_free(submit(pool, PROBE, "gate", "0"));
  await_start();
  open_gate();
  expect_working(pool);
  assert_int_equal(statistic(pool, "completed"), 2);
  tp_destroy(pool);
}

TEST_POOLS(a_key_keeps_to_one_worker) {
  tp_pool* pool = create("'max_workers':3");
  tp_task* tasks[30];
  for (int i = 0; i < COUNT(tasks); ++i)
    tasks[i] = submit_with(pool, PROBE, "'name':'pid','key':'k'", NULL);
  const long worker = integer_result(tasks[0]);
  for (int i = 1; i < COUNT(tasks); ++i) assert_int_equal(integer_result(tasks[i]), worker);
  tp_destroy(pool);
}

TEST_POOLS(a_worker_gets_its_data) {
  tp_pool* pool = create("'worker_data':[7]");
  expect_result(submit(pool, PROBE, "config", NULL), "{\"worker_data\":[7]}");
  tp_destroy(pool);
}
