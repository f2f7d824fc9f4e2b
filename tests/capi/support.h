// What the tests of the C ABI share. Each test runs in a process and a directory of its own, under
// a deadline, and fails if it leaves a process behind.
#pragma once

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on
#include <polypool.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "processes.h"

// A test that takes `variant` runs once for each of the texts that follow its name.
#define TEST_EACH(name, ...)                                          \
  static void name(const char* variant);                              \
  __attribute__((constructor)) static void add_##name(void) {         \
    add_tests(#name, name, (const char* const[]){__VA_ARGS__, NULL}); \
  }                                                                   \
  static void name(__attribute__((unused)) const char* variant)
#define TEST(name) TEST_EACH(name, "")
#define TEST_LANGUAGES(name) TEST_EACH(name, LANGUAGES)
// create() gives a private pool in one run, and a shared pool's client in the other.
#define TEST_POOLS(name) TEST_EACH(name, "private", "shared")
void add_tests(const char* name, void (*body)(const char*), const char* const* variants);

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define assert_ok(call) assert_int_equal(call, TP_OK)
#define assert_contains(whole, part) \
  if (!strstr(whole, part)) fail_msg("\"%s\" lacks \"%s\"", whole, part)

// Formats into a buffer that lasts for this thread's next 15 calls.
__attribute__((format(printf, 1, 2))) const char* text(const char* format, ...);
// Options as the members of an object, with ' for ".
const char* object(const char* members);

// ---- Pools and tasks. A script is given by its extension, or as PROBE. ----

#define PROBE "probe"
const char* script_path(const char* extension);
const char* pool_options(const char* members);
// The option that runs PROBE's file on programs/step_runner.c.
#define STEPS "'language':'steps'"
tp_pool* create(const char* members);
tp_task* submit(tp_pool* pool, const char* script, const char* name, const char* arg);
tp_task* submit_with(tp_pool* pool, const char* script, const char* members, const char* arg);
// A script for programs/service_runner.c, in the test's directory. run_job makes it if it must.
#define JOB "work.job"
void write_file(const char* path, const char* content);
tp_task* run_job(tp_pool* pool, const char* name, const char* members, long arg);
// These wait for the task, and free it.
void expect_result(tp_task* task, const char* json);
void expect_failure(tp_task* task, tp_status status, const char* message_part);
long integer_result(tp_task* task);
// Frees the error.
void expect_error(tp_error* error, tp_status status, const char* message_part);
void expect_working(tp_pool* pool);
long statistic(tp_pool* pool, const char* key);

// ---- Queues ----

typedef struct {
  uint64_t tag, size;
  int32_t type, format;
  tp_status status;
  const void* data;
} Event;

tp_queue* create_queue(tp_pool* pool);
tp_script* prepare(tp_pool* pool, const char* members);
tp_status enqueue(tp_queue* queue, tp_script* script, uint64_t tag, const char* json);
// Waits for one event, which lasts until the next call. For one queue at a time.
Event next_event(tp_queue* queue);
void expect_event(tp_queue* queue, uint64_t tag, int32_t type, tp_status status, const char* json);

// ---- The probe's "gate" and "stubborn" tasks ----

// Submits one, and waits until it runs.
tp_task* occupy(tp_pool* pool);

// ---- Processes ----

// Serves the shared pool "test" from a child, until the test ends. Call it before any thread
// starts.
pid_t start_server(const char* members);
// For a server that the test has ended itself.
void forget_server(void);
