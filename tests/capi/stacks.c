// Values as deep as they may be, and far deeper, on a thread that has half of musl's 128 KiB left.
#include <polypool_worker.h>
#include <pthread.h>

#include "support.h"

#ifdef SANITIZED
enum { STACK_SIZE = 2 << 20 };
#else
enum { STACK_SIZE = 64 << 10 };
#endif
enum { ABYSS = 200000 };

static char* append(char* end, const char* part) { return end + sprintf(end, "%s", part); }

// `before`, `open` so often, `middle`, `close` as often, and `after`. It lasts until the next call.
static const char* nested(const char* before, const char* open, int depth, const char* middle,
                          const char* close, const char* after) {
  static char whole[ABYSS * 10];
  char* end = append(whole, before);
  for (int i = 0; i < depth; ++i) end = append(end, open);
  end = append(end, middle);
  for (int i = 0; i < depth; ++i) end = append(end, close);
  append(end, after);
  return whole;
}

static const char* maps(const char* before, int depth, const char* after) {
  return nested(before, "{\"a\":", depth, "1", "}", after);
}

static void on_a_small_stack(void* (*body)(void*)) {
  pthread_attr_t attributes;
  pthread_t thread;
  assert_int_equal(pthread_attr_init(&attributes), 0);
  // glibc on ARM64 allows no less than twice that.
  if (pthread_attr_setstacksize(&attributes, STACK_SIZE) != 0)
    assert_int_equal(pthread_attr_setstacksize(&attributes, (size_t)2 * STACK_SIZE), 0);
  assert_int_equal(pthread_create(&thread, &attributes, body, NULL), 0);
  pthread_join(thread, NULL);
}

static void* send_values(void* unused) {
  tp_pool* pool = create("");
  const char* value = maps("", TP_MAX_DEPTH, "");
  expect_result(submit(pool, PROBE, "echo", value), value);
  value = nested("", "[", TP_MAX_DEPTH, "", "]", "");
  expect_result(submit(pool, PROBE, "echo", value), value);

  tp_share* share;
  assert_ok(tp_share_value(pool, TP_FORMAT_JSON, value, strlen(value), 0, &share, NULL));
  value = nested("", "[", TP_MAX_DEPTH - 1, tp_share_json(share), "]", "");
  assert_true(integer_result(submit(pool, PROBE, "pid", value)) > 0);
  tp_share_free(share);
  assert_int_equal(statistic(pool, "completed"), 3);

  tp_task* task;
  value = maps("", ABYSS, "");
  assert_int_equal(tp_submit(pool, script_path(PROBE), value, NULL, &task, NULL), TP_BAD_VALUE);
  tp_destroy(pool);
  return unused;
}

TEST_POOLS(a_deep_value_fits_a_small_stack) {
#ifdef SANITIZED
  // A server that another thread forks would report all that this one holds as leaked.
  tp_destroy(create(""));
#endif
  on_a_small_stack(send_values);
}

static void* give_options(void* unused) {
  tp_pool* pool;
  tp_task* task;
  char* json;
  const char* deep_data = maps("{\"worker_data\":", TP_MAX_DEPTH - 1, "}");
  assert_ok(tp_global_configure(deep_data, NULL));
  assert_ok(tp_create(deep_data, &pool, NULL));
  assert_ok(tp_describe_host("lua", maps("{\"data\":", TP_MAX_DEPTH - 1, "}"), NULL));
  const int depths[] = {TP_MAX_DEPTH - 1, ABYSS};
  for (int i = 0; i < COUNT(depths); ++i) {
    const int depth = depths[i];
    tp_pool* none;
    assert_int_equal(tp_create(maps("{\"env\":", depth, "}"), &none, NULL), TP_INVALID);
    assert_int_equal(tp_stats(pool, maps("{\"spelling\":", depth, "}"), &json, NULL), TP_INVALID);
    assert_int_equal(tp_stats(pool, maps("{\"interval\":", depth, "}"), &json, NULL), TP_INVALID);
    assert_int_equal(tp_describe_host("lua", maps("{\"flags\":", depth, "}"), NULL), TP_INVALID);
    const char* options = maps("{\"key\":", depth, "}");
    assert_int_equal(tp_submit(pool, script_path("lua"), NULL, options, &task, NULL), TP_INVALID);
  }
  assert_int_equal(tp_describe_host("lua", maps("{\"data\":", ABYSS, "}"), NULL), TP_INVALID);
  tp_destroy(pool);
  return unused;
}

TEST(deep_options_fit_a_small_stack) { on_a_small_stack(give_options); }

static void* read_messagepack(void* unused) {
  char* json;
  tp_error* error;
  const char* value = nested("", "\x81\xa1k", TP_MAX_DEPTH, "\xd4\x07\x01", "", "");
  tp_value_json(value, strlen(value), "value", &json, &error);
  expect_error(error, TP_BAD_VALUE, "k.k: JSON cannot hold the unknown MessagePack extension 7");
  value = nested("", "\x91", ABYSS, "\x01", "", "");
  assert_int_equal(tp_value_json(value, strlen(value), "value", &json, NULL), TP_BAD_VALUE);

  value = nested("",
                 "\x82\xa7message\xa1m\xa5"
                 "cause",
                 TP_MAX_DEPTH, "\xc0", "", "");
  error = tp_error_read(TP_SCRIPT_ERROR, value, strlen(value));
  assert_string_equal(tp_error_message(tp_error_cause(error)), "m");
  uint64_t size;
  const void *lent, *lent_again;
  tp_error_get(error, TP_PART_RECORD, &lent, &size);
  assert_true(size > 0);
  tp_error_get(error, TP_PART_RECORD, &lent_again, &size);
  assert_ptr_equal(lent, lent_again);
  tp_error_free(error);

  value = nested(
      "\x81\xa6"
      "fields",
      "\x81\xa1"
      "a",
      TP_MAX_DEPTH - 1, "\x01", "", "");
  error = tp_error_read(TP_SCRIPT_ERROR, value, strlen(value));
  assert_string_equal(tp_error_fields(error), maps("", TP_MAX_DEPTH - 1, ""));
  tp_error_free(error);
  return unused;
}

TEST(deep_messagepack_fits_a_small_stack) { on_a_small_stack(read_messagepack); }
