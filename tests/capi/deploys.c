// One version of the code, and starting and stopping.
#include "support.h"

#define PRELOAD "'preload':['" JOB "']"

static tp_pool* create_loaded(const char* members) {
  write_file(JOB, "1");
  tp_pool* pool = create(text(PRELOAD ",%s", members));
  assert_ok(tp_ready(pool, -1, NULL));
  return pool;
}

TEST_POOLS(after_a_reload_no_task_starts_on_old_code) {
  tp_pool* pool = create_loaded("'max_workers':2");
  tp_task* running[2];
  tp_task* queued[20];
  for (int i = 0; i < COUNT(running); ++i) running[i] = run_job(pool, "gate", "", 0), await_start();
  for (int i = 0; i < COUNT(queued); ++i)
    queued[i] = run_job(pool, "version", i % 2 ? "'key':1" : "", 0);
  statistic(pool, "queued");  // so that a server has them
  write_file(JOB, "2");
  assert_ok(tp_reload(pool, -1, NULL));
  open_gate(), open_gate();
  for (int i = 0; i < COUNT(running); ++i) expect_result(running[i], "1");
  for (int i = 0; i < COUNT(queued); ++i) expect_result(queued[i], "2");
  tp_destroy(pool);
}

TEST_POOLS(a_reload_keeps_replays_and_covers_limited_scripts) {
  write_file("library", "1");
  tp_pool* pool = create_loaded("'max_workers':9");
  tp_task_free(run_job(pool, "set", "'broadcast':true,'replay':true", 5));
  expect_result(run_job(pool, "library", "'worker_limit':1,'alias':['model','']", 0), "1");
  write_file("library", "2");
  assert_ok(tp_reload(pool, -1, NULL));
  expect_result(run_job(pool, "library", "'broadcast':true", 0), "[2,2,2,2,2,2,2,2,2]");
  expect_result(run_job(pool, "library", "'worker_limit':1,'alias':['model','']", 0), "2");
  expect_result(run_job(pool, "get", "'worker_limit':1,'alias':['model','']", 0), "5");
  tp_destroy(pool);
}

TEST_POOLS(code_that_does_not_load_replaces_no_worker) {
  tp_pool* pool = create_loaded("'max_workers':2");
  tp_queue* queue = create_queue(pool);
  tp_script* script;
  tp_error* error;
  assert_ok(tp_prepare(pool, JOB, object("'name':'version','broadcast':true"), &script, NULL));
  for (int round = 0; round < 2; ++round) {
    assert_ok(enqueue(queue, script, 1, "0"));
    expect_event(queue, 1, TP_EVENT_REPLY, TP_OK, "1");
    expect_event(queue, 1, TP_EVENT_REPLY, TP_OK, "1");
    expect_event(queue, 1, TP_EVENT_RESULT, TP_OK, "null");
    write_file(JOB, "0");
    assert_int_equal(tp_reload(pool, -1, &error), TP_LOAD_FAILED);
    expect_error(error, TP_LOAD_FAILED, "bad code");
    assert_ok(tp_ready(pool, -1, NULL));
  }
  write_file(JOB, "3");
  assert_ok(tp_queue_reload(queue, 2, NULL));
  assert_ok(tp_queue_reload(queue, 3, NULL));
  expect_event(queue, 2, TP_EVENT_RESULT, TP_OK, NULL);
  expect_event(queue, 3, TP_EVENT_RESULT, TP_OK, NULL);
  expect_result(run_job(pool, "version", "", 0), "3");
  tp_script_free(script), tp_queue_free(queue), tp_destroy(pool);
}

TEST_POOLS(closing_ends_a_reload) {
  tp_pool* pool = create_loaded("'max_workers':1");
  tp_queue* queue = create_queue(pool);
  write_file(JOB, "-1");
  assert_int_equal(tp_reload(pool, 20, NULL), TP_PENDING);
  assert_ok(tp_queue_reload(queue, 1, NULL));
  assert_ok(tp_close(pool, -1, NULL));
  expect_event(queue, 1, TP_EVENT_RESULT, TP_CLOSED, NULL);
  tp_queue_free(queue), tp_destroy(pool);
}

TEST_EACH(a_new_client_gets_current_code_and_an_old_one_keeps_its_own, "shared") {
  write_file("library", "1");
  tp_pool* old = create("'max_workers':2");
  tp_pool* also_old = create("'max_workers':2");
  const pid_t worker = (pid_t)integer_result(run_job(old, "pid", "", 0));
  assert_int_equal(integer_result(run_job(also_old, "pid", "", 0)), worker);
  write_file("library", "2");
  tp_pool* new = create("'max_workers':2");
  expect_result(run_job(new, "library", "", 0), "2");
  expect_result(run_job(old, "library", "", 0), "1");
  tp_destroy(old), tp_destroy(also_old);
  await_death(worker);

  write_file("library", "3");
  assert_ok(tp_shared_reload("test", NULL));
  expect_result(run_job(new, "library", "", 0), "3");
  tp_destroy(new);
}

TEST_POOLS(start_timeout_bounds_starting_and_loading) {
  tp_error* error;
  write_file(JOB, "-1");
  tp_pool* pool = create(PRELOAD ",'start_timeout_ms':100");
  assert_int_equal(tp_ready(pool, -1, &error), TP_LOAD_FAILED);
  expect_error(error, TP_LOAD_FAILED, "starting the service worker took longer");
  expect_failure(run_job(pool, "version", "", 0), TP_LOAD_FAILED, "start_timeout of 100 ms");
  tp_destroy(pool);

  pool = create("'start_timeout_ms':1000");
  expect_failure(run_job(pool, "version", "", 0), TP_LOAD_FAILED, "loading the script took longer");
  write_file(JOB, "1");
  tp_task* running = run_job(pool, "gate", "", 0);
  await_start();
  assert_int_equal(tp_wait(running, 1200), TP_PENDING);
  open_gate();
  expect_result(running, "1");
  tp_destroy(pool);
}
