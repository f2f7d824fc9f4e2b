// Wrong arguments: each has a defined answer.
#include <polypool_worker.h>

#include "support.h"

#define assert_invalid(call) assert_int_equal(call, TP_INVALID)

TEST(null_handles_give_invalid_zero_or_null) {
  tp_task* task;
  tp_script* script;
  tp_queue* queue;
  char* owned;
  const char* borrowed;
  int32_t fd;
  char buffer[16];
  assert_invalid(tp_ready(NULL, 0, NULL));
  assert_invalid(tp_stats(NULL, NULL, &owned, NULL));
  assert_invalid(tp_close(NULL, 0, NULL));
  assert_invalid(tp_join(NULL, 0));
  assert_invalid(tp_submit(NULL, "a.js", NULL, NULL, &task, NULL));
  assert_invalid(tp_wait(NULL, -1));
  assert_invalid(tp_task_json(NULL, &borrowed, NULL));
  assert_invalid(tp_prepare(NULL, "a.js", NULL, &script, NULL));
  assert_invalid(tp_queue_create(NULL, NULL, &queue, NULL));
  assert_invalid(tp_queue_submit(NULL, NULL, 0, 0, NULL, 0, NULL));
  assert_invalid(tp_queue_wait_room(NULL, -1));
  assert_invalid(tp_queue_watch(NULL, 0, 0, NULL));
  assert_invalid(tp_queue_descriptor(NULL, &fd, NULL));
  assert_invalid(tp_queue_event(NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL));
  assert_invalid(tp_queue_status(NULL, 0, NULL));
  assert_invalid(tp_register_host(NULL, NULL));
  assert_invalid(tp_serve(NULL, 0, -1, NULL));
  assert_invalid(tp_shared_stats(NULL, &owned, NULL));
  assert_invalid(tp_shared_stop(NULL, NULL));
  assert_invalid(tp_error_status(NULL));
  assert_false(task || script || queue || owned || borrowed);
  assert_false(tp_warning(NULL) || tp_limit(NULL, 0) || tp_script_language(NULL));
  assert_false(tp_task_error(NULL) || tp_task_cancel(NULL));
  assert_false(tp_queue_cancel(NULL, 0, 0) || tp_queue_started(NULL, 0));
  assert_false(tp_queue_drain(NULL, -1) || tp_queue_pack(NULL, 0, buffer, sizeof buffer));
  assert_false(tp_error_message(NULL) || tp_error_type(NULL) || tp_error_stack(NULL));
  assert_false(tp_error_fields(NULL) || tp_error_cause(NULL) || tp_error_signal(NULL));
  assert_int_equal(tp_error_exit_code(NULL), -1);
  tp_queue_ack(NULL, 0, 1), tp_queue_thread_ended(NULL, 0, NULL);
  tp_destroy(NULL), tp_task_free(NULL), tp_script_free(NULL), tp_queue_free(NULL);
  tp_error_free(NULL), tp_text_free(NULL);
}

TEST(the_worker_side_refuses_a_process_that_is_no_worker) {
  tp_worker* worker;
  tp_error* error;
  int32_t fd;
  uint64_t size = 1;
  assert_invalid(tp_worker_open(0, &worker, &error));
  expect_error(error, TP_INVALID, "not started by a pool");
  assert_invalid(tp_worker_open(12345, &worker, NULL));
  assert_null(worker);
  assert_int_equal(tp_worker_next(NULL, -1), TP_NEXT_EXIT);
  assert_invalid(tp_worker_descriptor(NULL, &fd, NULL));
  assert_invalid(tp_job_wait_room(NULL, 0, -1));
  assert_invalid(tp_job_send(NULL, 0, 0, 0, NULL, 0, NULL));
  assert_false(tp_worker_value_limit(NULL) || tp_worker_concurrency(NULL));
  assert_false(tp_worker_script(NULL, 0) || tp_worker_function(NULL, 0));
  assert_false(tp_worker_pack(NULL, NULL, 0) || tp_job_cancelled(NULL, 0));
  tp_worker_config(NULL, NULL, &size);
  assert_int_equal(size, 0);
  tp_worker_job(NULL, NULL, NULL, NULL, NULL, NULL, NULL);
  tp_job_begin(NULL, 0), tp_job_finish(NULL, 0, 0, 0, NULL, 1), tp_job_fail(NULL, 0, 0, NULL);
  tp_worker_last_words(NULL, NULL, 1), tp_worker_print(1, NULL, 1);
}

TEST(null_outputs_and_inputs_are_invalid) {
  tp_pool* pool = create("");
  tp_queue* queue = create_queue(pool);
  tp_script *script = prepare(pool, ""), *other;
  tp_task* task;
  char* json;
  assert_invalid(tp_create(NULL, NULL, NULL));
  assert_invalid(tp_global(NULL, NULL));
  assert_invalid(tp_stats(pool, NULL, NULL, NULL));
  assert_invalid(tp_submit(pool, NULL, NULL, NULL, &task, NULL));
  assert_invalid(tp_submit(pool, script_path(PROBE), NULL, NULL, NULL, NULL));
  assert_invalid(tp_prepare(pool, NULL, NULL, &other, NULL));
  assert_invalid(tp_queue_create(pool, NULL, NULL, NULL));
  assert_invalid(tp_queue_submit(queue, NULL, 0, 0, NULL, 0, NULL));
  assert_invalid(tp_queue_submit(queue, script, 0, 0, NULL, 1, NULL));
  assert_invalid(tp_queue_submit(queue, script, 0, 256, "", 0, NULL));
  assert_invalid(tp_queue_descriptor(queue, NULL, NULL));
  assert_invalid(tp_queue_watch(queue, 2, 0, NULL));
  assert_invalid(tp_queue_status(queue, -1, NULL));
  assert_invalid(tp_value_json(NULL, 1, NULL, &json, NULL));
  assert_int_equal(tp_value_json(NULL, 0, NULL, &json, NULL), TP_BAD_VALUE);
  assert_int_equal(tp_queue_submit(queue, script, 0, TP_FORMAT_JSON, NULL, 0, NULL), TP_BAD_VALUE);
  assert_int_equal(statistic(pool, "queued") + statistic(pool, "completed"), 0);
  tp_script_free(script), tp_queue_free(queue), tp_destroy(pool);
}

TEST(wrong_options_say_what_is_wrong) {
  const char* cases[][2] = {
      {"'core_worker':2", "did you mean \"core_workers\""},
      {"'core_workers':0", "from 1 to"},
      {"'core_workers':3,'max_workers':2", "must not be above"},
      {"'discard_policy':'never'", "one of not_discard"},
      {"'priority':1", "an option of a task"},
      {"'isolation':'thread'", "Node"},
      {"'shared':'../up'", "a shared pool's name"},
      {"'pre_create':['cobol']", "unknown language"},
      {"'timeout_ms':-1", "0 or more"},
      {"'a'", "not valid JSON"},
  };
  for (int i = 0; i < COUNT(cases); ++i) {
    tp_pool* pool;
    tp_error* error;
    assert_invalid(tp_create(object(cases[i][0]), &pool, &error));
    assert_null(pool);
    expect_error(error, TP_INVALID, cases[i][1]);
  }
}

TEST_POOLS(a_refused_submit_makes_no_task) {
  tp_pool* pool = create("'max_value_size':2000");
  char deep[1200] = "", large[2100] = "";
  memset(deep, '[', sizeof deep - 1);
  memset(large, ' ', sizeof large - 1);
  const struct {
    const char *arg, *options;
    tp_status status;
    const char* message;
  } cases[] = {
      {"{", NULL, TP_BAD_VALUE, "not valid JSON"},
      {"\"\xff\"", NULL, TP_BAD_VALUE, "not valid JSON"},
      {"{\"a\":[99999999999999999999]}", NULL, TP_BAD_VALUE, "arg.a[0]"},
      {deep, NULL, TP_BAD_VALUE, "deeper than 500"},
      {large, NULL, TP_BAD_VALUE, "max_value_size of 2000"},
      {"1", "{\"stream\":true}", TP_INVALID, "tp_queue"},
      {"1", "{\"language\":\"cobol\"}", TP_INVALID, "unknown language"},
  };
  for (int i = 0; i < COUNT(cases); ++i) {
    tp_task* task;
    tp_error* error;
    tp_submit(pool, script_path(PROBE), cases[i].arg, cases[i].options, &task, &error);
    assert_null(task);
    expect_error(error, cases[i].status, cases[i].message);
  }
  assert_int_equal(tp_limit(pool, TP_LIMIT_VALUE_SIZE), 2000);
  expect_working(pool);
  tp_destroy(pool);
}

TEST(the_library_describes_itself) {
  assert_string_equal(tp_status_name(TP_OK), "TP_OK");
  assert_string_equal(tp_status_name(TP_SYSTEM), "TP_SYSTEM");
  assert_false(tp_status_name(-1) || tp_status_name(TP_SYSTEM + 1));
  assert_int_equal(strspn(tp_version(), "0123456789."), strlen(tp_version()));
  assert_contains(tp_option_table(), "\"name\":\"core_workers\"");
}
