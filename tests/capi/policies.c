// What a full pool does. Each pool here is full with one task running and one queued.
#include "support.h"

static tp_pool* pool;
static tp_task *running, *queued;

static void fill(const char* policy) {
  pool = create(text("'max_workers':1,'max_work':2,'discard_policy':'%s'", policy));
  running = occupy(pool);
  queued = submit(pool, PROBE, "echo", "1");
}

static void let_through(void) {
  open_gate();
  expect_result(running, "0");
  if (queued) expect_result(queued, "1");
}

TEST_POOLS(not_discard_queues_anyway) {
  fill("not_discard");
  tp_task* extra = submit(pool, PROBE, "echo", "2");
  assert_int_equal(statistic(pool, "queued"), 2);
  let_through();
  expect_result(extra, "2");
  tp_destroy(pool);
}

TEST_POOLS(abort_refuses) {
  fill("abort");
  tp_task* extra;
  tp_error* error;
  assert_int_equal(tp_submit(pool, script_path(PROBE), NULL, NULL, &extra, &error), TP_OVERLOADED);
  expect_error(error, TP_OVERLOADED, "max_work of 2");
  assert_int_equal(tp_limit(pool, TP_LIMIT_WINDOW), 2);
  let_through();
  expect_working(pool);
  tp_destroy(pool);
}

TEST_POOLS(discard_drops_the_new_task) {
  fill("discard");
  expect_failure(submit(pool, PROBE, "echo", "2"), TP_DISCARDED, "full");
  let_through();
  tp_destroy(pool);
}

TEST_POOLS(discard_oldest_drops_the_queued_task) {
  fill("discard_oldest");
  tp_task* extra = submit(pool, PROBE, "echo", "2");
  expect_failure(queued, TP_DISCARDED, "newer");
  queued = NULL;
  let_through();
  expect_result(extra, "2");
  tp_destroy(pool);
}

TEST_POOLS(wait_holds_a_task_until_there_is_room) {
  fill("wait");
  tp_queue* queue = create_queue(pool);
  tp_script* script = prepare(pool, "");
  assert_int_equal(enqueue(queue, script, 2, "2"), TP_PENDING);
  assert_int_equal(tp_queue_wait_room(queue, 5), TP_PENDING);
  let_through();
  assert_ok(tp_queue_wait_room(queue, -1));
  expect_event(queue, 2, TP_EVENT_RESULT, TP_OK, "2");
  tp_script_free(script), tp_queue_free(queue), tp_destroy(pool);
}

TEST_POOLS(caller_run_hands_the_task_to_a_caller_that_can_run_it) {
  fill("caller_run");
  tp_queue *able, *unable = create_queue(pool);
  tp_script* script = prepare(pool, "");
  tp_error* error;
  assert_ok(tp_queue_create(pool, tp_script_language(script), &able, NULL));
  tp_queue_submit(able, script, 2, TP_FORMAT_JSON, "2", 1, &error);
  assert_string_equal(tp_error_type(error), "caller_run");
  expect_error(error, TP_OVERLOADED, "the caller runs");
  assert_int_equal(enqueue(unable, script, 2, "2"), TP_PENDING);
  let_through();
  expect_event(unable, 2, TP_EVENT_RESULT, TP_OK, "2");
  tp_script_free(script), tp_queue_free(able), tp_queue_free(unable), tp_destroy(pool);
}

TEST_POOLS(a_caller_runs_no_task_that_would_break_a_key_or_a_worker_limit) {
  const char* options[] = {"'key':'k'", "'worker_limit':1"};
  for (int i = 0; i < COUNT(options); ++i) {
    fill("caller_run");
    tp_queue* able;
    tp_script* script = prepare(pool, options[i]);
    assert_ok(tp_queue_create(pool, tp_script_language(script), &able, NULL));
    assert_int_equal(enqueue(able, script, 2, "2"), TP_PENDING);
    let_through();
    expect_event(able, 2, TP_EVENT_RESULT, TP_OK, "2");
    tp_script_free(script);
    tp_queue_free(able);
    tp_destroy(pool);
  }
}

TEST_POOLS(overload_opens_a_slot) {
  pool = create("'core_workers':1,'max_workers':2,'expand_at':1");
  running = occupy(pool);
  expect_working(pool);
  let_through();
  tp_destroy(pool);
}
