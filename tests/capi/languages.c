// The three languages, from C, on their real interpreters.
#include "support.h"

TEST_LANGUAGES(values_come_back_equal) {
  tp_pool* pool = create("");
  const char* values[] = {"null",
                          "true",
                          "-7",
                          "1.5",
                          "9007199254740991",
                          "\"é😀\\u0000\\n\"",
                          "[1,[2,[]]]",
                          "{\"a\":{\"b\":[false]}}"};
  for (int i = 0; i < COUNT(values); ++i)
    expect_result(submit(pool, variant, "main", values[i]), values[i]);
  expect_result(submit(pool, variant, "main", NULL), "null");
  expect_result(submit(pool, variant, "add", "[40, 2]"), "42");
  tp_destroy(pool);
}

TEST_POOLS(languages_take_turns_in_one_slot) {
  tp_pool* pool = create("'max_workers':1");
  const char* scripts[] = {PROBE, LANGUAGES};
  tp_task* tasks[200];
  for (int i = 0; i < COUNT(tasks); ++i) {
    const int turn = i % COUNT(scripts);
    tasks[i] = submit(pool, scripts[turn], turn == 0 ? "echo" : "main", text("%d", i));
  }
  for (int i = 0; i < COUNT(tasks); ++i) assert_int_equal(integer_result(tasks[i]), i);
  assert_int_equal(statistic(pool, "completed"), COUNT(tasks));
  tp_destroy(pool);
}

TEST_LANGUAGES(a_script_error_keeps_its_details) {
  tp_pool* pool = create("");
  tp_task* task = submit(pool, variant, "fail", "\"too far\"");
  assert_int_equal(tp_wait(task, -1), TP_SCRIPT_ERROR);
  const tp_error* error = tp_task_error(task);
  assert_contains(tp_error_stack(error), text("tasks.%s", variant));
  if (strcmp(variant, "lua") != 0) {
    assert_string_equal(tp_error_type(error), *variant == 'j' ? "RangeError" : "ValueError");
    assert_string_equal(tp_error_fields(error), "{\"limit\":7}");
    assert_contains(tp_error_message(tp_error_cause(error)), "the root");
  }
  const char* json = "stale";
  tp_error* copy;
  assert_int_equal(tp_task_json(task, &json, &copy), TP_SCRIPT_ERROR);
  assert_null(json);
  expect_failure(task, TP_SCRIPT_ERROR, "too far");
  expect_error(copy, TP_SCRIPT_ERROR, "too far");
  tp_destroy(pool);
}

TEST_LANGUAGES(what_cannot_load_fails_its_task) {
  tp_pool* pool = create("");
  expect_failure(submit(pool, variant, "absent", NULL), TP_LOAD_FAILED, "absent");
  const char* path = text("broken.%s", variant);
  tp_task* task;
  assert_ok(tp_submit(pool, path, NULL, NULL, &task, NULL));
  expect_failure(task, TP_LOAD_FAILED, "No such file");
  FILE* file = fopen(path, "w");
  assert_true(file && fputs(")(", file) >= 0 && fclose(file) == 0);
  assert_ok(tp_submit(pool, path, NULL, NULL, &task, NULL));
  expect_failure(task, TP_LOAD_FAILED, path);
  tp_destroy(pool);
}

TEST_LANGUAGES(an_exit_or_a_timeout_costs_one_task) {
  tp_pool* pool = create("'max_workers':1");
  tp_task* exits = submit(pool, variant, "exit", "3");
  tp_task* spins = submit_with(pool, variant, "'name':'spin','timeout_ms':20,'grace_ms':0", NULL);
  expect_result(submit(pool, variant, "add", "[1,2]"), "3");
  assert_int_equal(tp_error_exit_code(tp_task_error(exits)), 3);
  expect_failure(exits, TP_WORKER_DIED, "exited with code 3");
  expect_failure(spins, TP_TIMEOUT, "20 ms");
  tp_destroy(pool);
}

TEST_LANGUAGES(a_result_too_deep_or_large_fails_under_a_memory_cap) {
  tp_pool* pool = create("'max_workers':1,'max_value_size':100000,'max_memory':400000000");
  expect_failure(submit(pool, variant, "nest", "100000"), TP_BAD_VALUE, "500");
  expect_failure(submit(pool, variant, "nest", "501"), TP_BAD_VALUE, "500");
  expect_failure(submit(pool, variant, "fill", "20000000"), TP_BAD_VALUE, "max_value_size");
  char deepest[2 * TP_MAX_DEPTH + 2] = "";
  memset(deepest, '[', TP_MAX_DEPTH);
  memset(deepest + TP_MAX_DEPTH + 1, ']', TP_MAX_DEPTH);
  deepest[TP_MAX_DEPTH] = '0';
  expect_result(submit(pool, variant, "nest", "500"), deepest);
  expect_result(submit(pool, variant, "main", deepest), deepest);
  tp_destroy(pool);
}
