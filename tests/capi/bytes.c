// Bytes in and out on the simple path.
#include "support.h"

static tp_task* submit_bytes(tp_pool* pool, const char* script, const void* data, uint64_t size) {
  tp_task* task;
  const char* options = strcmp(script, PROBE) == 0 ? NULL : "{\"name\": \"main\"}";
  assert_ok(tp_submit_bytes(pool, script_path(script), data, size, options, &task, NULL));
  assert_ok(tp_wait(task, -1));
  return task;
}

static void expect_echoes(const char* script) {
  tp_pool* pool = create("");
  static char bytes[3 << 20];
  for (size_t i = 0; i < sizeof bytes; ++i) bytes[i] = (char)(i * 7);
  const uint64_t sizes[] = {0, 1, 255, 256, 65535, 65536, sizeof bytes};
  for (int i = 0; i < COUNT(sizes); ++i) {
    tp_task* task = submit_bytes(pool, script, sizes[i] ? bytes : NULL, sizes[i]);
    const void* data;
    uint64_t size;
    assert_ok(tp_task_bytes(task, &data, &size, NULL));
    assert_int_equal(size, sizes[i]);
    assert_memory_equal(data, bytes, size);
    tp_task_free(task);
  }
  tp_destroy(pool);
}

TEST_LANGUAGES(bytes_come_back_from_each_language) { expect_echoes(variant); }

TEST_POOLS(bytes_come_back_through_each_pool) { expect_echoes(PROBE); }

TEST_POOLS(a_result_is_read_as_what_it_is) {
  tp_pool* pool = create("'max_value_size':100");
  const void* data;
  uint64_t size;
  const char* json;
  tp_error* error;
  tp_task* task = submit_bytes(pool, PROBE, "a", 1);
  tp_task_json(task, &json, &error);
  expect_error(error, TP_BAD_VALUE, "JSON cannot hold bytes");
  tp_task_free(task);

  task = submit(pool, PROBE, "echo", "\"a\\u0000b\"");
  assert_ok(tp_wait(task, -1));
  assert_ok(tp_task_bytes(task, &data, &size, NULL));
  assert_int_equal(size, 3);
  assert_memory_equal(data, "a\0b", 3);
  tp_task_free(task);

  task = submit(pool, PROBE, "echo", "[1]");
  assert_ok(tp_wait(task, -1));
  tp_task_bytes(task, &data, &size, &error);
  expect_error(error, TP_BAD_VALUE, "neither bytes nor text");
  assert_null(data);
  tp_task_free(task);

  task = occupy(pool);
  assert_int_equal(tp_task_bytes(task, &data, &size, NULL), TP_PENDING);
  tp_task_cancel(task);
  assert_int_equal(tp_task_bytes(task, &data, &size, NULL), TP_CANCELLED);
  tp_task_free(task);

  const char* script = script_path(PROBE);
  assert_int_equal(tp_submit_bytes(pool, script, NULL, 1, NULL, &task, NULL), TP_INVALID);
  assert_int_equal(tp_submit_bytes(pool, script, "", (1ULL << 32) + 1, NULL, &task, NULL),
                   TP_BAD_VALUE);
  assert_null(task);
  tp_destroy(pool);
}
