// Drafts, shared values, error records and errands.
#include <math.h>
#include <polypool_worker.h>

#include "support.h"

static tp_pool* pool;
static tp_queue* queue;
static tp_draft* draft;

static void set_up(const char* members) {
  pool = create(members);
  assert_ok(tp_queue_create(pool, "steps", &queue, NULL));
  assert_ok(tp_draft_create(pool, &draft, NULL));
}

static void tear_down(void) {
  tp_draft_free(draft);
  tp_queue_free(queue);
  tp_destroy(pool);
}

static tp_script* find(const char* members) {
  tp_script* script;
  assert_ok(tp_script_find(pool, script_path(PROBE), object(members), NULL, &script, NULL));
  return script;
}

static tp_share* share_bytes(int32_t writable) {
  tp_share* share;
  assert_ok(
      tp_share_value(pool, TP_FORMAT_MSGPACK, "\xc4\x03\x05\x06\x07", 5, writable, &share, NULL));
  return share;
}

static tp_task* bump(const tp_share* share) {
  return submit_with(pool, PROBE, STEPS ",'name':'bump'", tp_share_json(share));
}

TEST_POOLS(a_value_in_parts_arrives_whole) {
  static char bytes[20 << 20];
  for (int i = 0; i < COUNT(bytes); ++i) bytes[i] = (char)(i % 251);
  set_up("'max_workers':1");
  const int sizes[] = {10, 48 << 10, 50 << 10, sizeof bytes, 100 << 10, sizeof bytes};
  for (int i = 0; i < COUNT(sizes); ++i) {
    int sent = 0;
    for (int part = 1; sent + part < sizes[i]; sent += part, part *= 3)
      assert_ok(tp_draft_append(draft, bytes + sent, part, NULL));
    assert_ok(tp_queue_post(queue, find(STEPS), i, draft, 9, bytes + sent, sizes[i] - sent, NULL));
  }
  for (int i = 0; i < COUNT(sizes); ++i) {
    const Event event = next_event(queue);
    assert_true((int)event.tag == i && (int)event.size == sizes[i]);
    assert_int_equal(memcmp(event.data, bytes, event.size), 0);
  }
  tear_down();
}

TEST_POOLS(a_result_outlives_its_worker_and_its_pool) {
  static char bytes[1 << 20];
  memset(bytes, 'a', sizeof bytes);
  set_up("'max_workers':1");
  assert_ok(tp_queue_post(queue, find(STEPS), 1, NULL, 9, bytes, sizeof bytes, NULL));
  const Event event = next_event(queue);
  tp_destroy(pool);
  // In a shared pool the worker lives on, and must not write there again.
  pool = create("'max_workers':1");
  tp_queue* other = create_queue(pool);
  static char others[sizeof bytes];
  for (int round = 0; round < 20; ++round) {
    assert_ok(tp_queue_post(other, find(STEPS), 1, NULL, 9, others, sizeof others, NULL));
    assert_int_equal(tp_queue_drain(other, -1), 1);
  }
  assert_int_equal(memcmp(event.data, bytes, sizeof bytes), 0);
  tp_queue_free(other);
  tear_down();
}

TEST(a_draft_refuses_to_grow_past_the_limit_before_it_takes_memory) {
  set_up("'max_value_size':1000");
  void* room;
  tp_error* error;
  assert_ok(tp_draft_extend(draft, 1000, &room, NULL));
  tp_draft_extend(draft, UINT64_MAX, &room, &error);
  expect_error(error, TP_BAD_VALUE, "max_value_size of 1000");
  assert_int_equal(tp_queue_post(queue, find(STEPS), 1, draft, 9, "!", 1, NULL), TP_BAD_VALUE);
  assert_ok(tp_queue_post(queue, find(STEPS), 1, draft, TP_FORMAT_JSON, "1", 1, NULL));
  expect_event(queue, 1, TP_EVENT_RESULT, TP_OK, "1");
  tear_down();
}

TEST_POOLS(terms_belong_to_one_task_and_the_script_stays_the_same) {
  set_up("'max_workers':1");
  tp_script* script = find("");
  assert_ptr_equal(script, find(""));
  tp_task* running = occupy(pool);
  assert_ok(tp_queue_post(queue, script, 1, draft, TP_FORMAT_JSON, "1", 1, NULL));
  assert_ok(tp_draft_terms(draft, "k", 1, 5, INFINITY, NAN, NAN, NAN, NULL));
  assert_ok(tp_queue_post(queue, script, 2, draft, TP_FORMAT_JSON, "2", 1, NULL));
  assert_ok(tp_draft_terms(draft, NULL, 0, NAN, NAN, 1, NAN, NAN, NULL));
  assert_ok(tp_queue_post(queue, script, 3, draft, TP_FORMAT_JSON, "3", 1, NULL));
  expect_event(queue, 3, TP_EVENT_RESULT, TP_TIMEOUT, NULL);
  open_gate();
  expect_event(queue, 2, TP_EVENT_RESULT, TP_OK, "2");
  expect_event(queue, 1, TP_EVENT_RESULT, TP_OK, "1");
  assert_int_equal(tp_draft_terms(draft, NULL, 0, 0.5, NAN, NAN, NAN, NAN, NULL), TP_INVALID);
  assert_int_equal(tp_draft_terms(draft, NULL, 0, NAN, -1, NAN, NAN, NAN, NULL), TP_INVALID);
  tp_task_free(running);
  tear_down();
}

TEST_POOLS(a_write_to_a_shared_value_is_seen_only_if_it_is_writable) {
  set_up("'max_workers':1");
  tp_share* plain = share_bytes(0);
  tp_share* writable = share_bytes(1);
  for (int round = 1; round <= 3; ++round) {
    assert_int_equal(integer_result(bump(plain)), 6);
    assert_int_equal(integer_result(bump(writable)), 5 + round);
  }
  tp_view* view;
  void* memory;
  assert_ok(tp_share_view(writable, TP_VIEW_SHARED, &view, NULL));
  tp_share_free(plain);
  tp_share_free(writable);
  tear_down();
  tp_view_memory(view, &memory, NULL);
  assert_memory_equal(memory, "\x08\x06\x07", 3);
  tp_view_free(view);
}

TEST_POOLS(a_shared_value_lasts_until_its_last_task_and_is_then_forgotten) {
  set_up("'max_workers':1");
  tp_task* running = occupy(pool);
  tp_task* tasks[400];
  for (int i = 0; i < COUNT(tasks); ++i) {
    tp_share* share = share_bytes(0);
    tasks[i] = bump(share);
    tp_share_free(share);
  }
  assert_int_equal(statistic(pool, "shared_values"), COUNT(tasks));
  open_gate();
  for (int i = 0; i < COUNT(tasks); ++i) expect_result(tasks[i], "6");
  assert_int_equal(statistic(pool, "shared_bytes"), 0);
  while (integer_result(submit_with(pool, PROBE, STEPS ",'name':'forgotten'", NULL)) < COUNT(tasks))
    continue;
  tp_task_free(running);
  tear_down();
}

TEST_POOLS(a_share_that_is_closed_or_foreign_or_unreadable_is_refused) {
  set_up("");
  tp_pool* other = create("");
  tp_share* share = share_bytes(0);
  tp_task* task;
  tp_error* error;
  const char* json = text("%s", tp_share_json(share));
  tp_submit(other, script_path(PROBE), json, NULL, &task, &error);
  expect_error(error, TP_INVALID, "another pool");
  tp_share_free(share);
  tp_submit(pool, script_path(PROBE), json, NULL, &task, &error);
  expect_error(error, TP_INVALID, "closed");

  assert_ok(tp_share_create(pool, 0, &share, NULL));
  tp_share_add(share, NULL, UINT64_C(1) << 50, NULL, &error);
  expect_error(error, TP_SYSTEM, "out of memory");
  assert_ok(tp_share_describe(share, "python", TP_FORMAT_NATIVE, "x", 1, NULL));
  assert_ok(tp_share_seal(share, "it is a set", NULL));
  assert_ok(tp_draft_attach(draft, share, NULL));
  tp_queue_post(queue, find(STEPS), 1, draft, TP_FORMAT_JSON, "1", 1, &error);
  expect_error(error, TP_BAD_VALUE, "cannot cross to steps: it is a set");
  tp_share_free(share);
  tp_destroy(other);
  tear_down();
}

TEST_POOLS(a_raised_error_has_the_status_of_its_step_and_a_bounded_chain) {
  set_up("");
  expect_failure(submit_with(pool, PROBE, STEPS ",'name':'absent'", NULL), TP_LOAD_FAILED,
                 ": not here");
  tp_task* task = submit_with(pool, PROBE, STEPS ",'name':'throw'", NULL);
  assert_int_equal(tp_wait(task, -1), TP_SCRIPT_ERROR);
  assert_string_equal(tp_error_fields(tp_task_error(task)), "{\"code\":7}");
  int causes = 0;
  for (const tp_error* at = tp_task_error(task); (at = tp_error_cause(at));) ++causes;
  assert_int_equal(causes, 8);
  tp_task_free(task);
  tear_down();
}

TEST_POOLS(a_full_pool_hands_a_task_to_its_caller_as_a_worker) {
  set_up("'max_workers':1,'max_work':1,'discard_policy':'caller_run'");
  tp_task* running = occupy(pool);
  assert_ok(tp_queue_watch(queue, TP_WATCH_ROOM, 2, NULL));
  assert_int_equal(tp_queue_post(queue, find(STEPS), 1, NULL, TP_FORMAT_JSON, "5", 1, NULL),
                   TP_CALLER_RUNS);
  tp_worker* here;
  int32_t job, format;
  const void* data;
  uint64_t size;
  assert_ok(tp_queue_errand(queue, 1, &here, NULL));
  assert_int_equal(tp_worker_step(here, 0, &job, NULL, NULL, NULL, NULL), TP_STEP_LOAD);
  tp_job_loaded(here, job);
  assert_int_equal(tp_worker_step(here, 0, &job, NULL, &format, &data, &size), TP_STEP_CALL);
  assert_ok(tp_job_post(here, job, TP_EVENT_RESULT, NULL, format, data, size, NULL));
  assert_int_equal(tp_worker_step(here, 0, NULL, NULL, NULL, NULL, NULL), TP_STEP_EXIT);
  tp_errand_free(here);
  expect_event(queue, 1, TP_EVENT_RESULT, TP_OK, "5");
  assert_int_equal(tp_queue_drain(queue, 0), 0);
  open_gate();
  expect_event(queue, 2, TP_EVENT_RESULT, TP_OK, NULL);
  tp_task_free(running);
  tear_down();
}
