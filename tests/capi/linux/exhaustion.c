// When the system says no, the caller gets a clear error, and the pool works again afterwards.
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "linux.h"

static void set_limit(int resource, rlim_t value) {
  struct rlimit limit;
  getrlimit(resource, &limit);
  limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
  assert_int_equal(setrlimit(resource, &limit), 0);
}

static int hoard[128], hoarded;

static void leave_descriptors(int spare) {
  set_limit(RLIMIT_NOFILE, COUNT(hoard));
  while ((hoard[hoarded] = open("/dev/null", O_RDONLY)) >= 0) ++hoarded;
  while (spare-- > 0) close(hoard[--hoarded]);
}

static void return_descriptors(void) {
  while (hoarded > 0) close(hoard[--hoarded]);
}

// Each number of spare descriptors makes another call the first to fail.
TEST_POOLS(a_lack_of_descriptors_is_reported_at_every_step) {
  const bool shared = strcmp(variant, "shared") == 0;
  if (shared) start_server("");
  int failures = 0;
  for (bool worked = false; !worked; failures += !worked) {
    leave_descriptors(failures);
    tp_pool* pool;
    tp_error* error;
    tp_create(pool_options(shared ? "'shared':'test'" : "'max_memory':1e12"), &pool, &error);
    tp_task* task = pool ? submit(pool, PROBE, "echo", "1") : NULL;
    worked = tp_wait(task, -1) == TP_OK;
    return_descriptors();
    if (!pool) {
      expect_error(error, TP_SYSTEM, strerror(EMFILE));
      continue;
    }
    worked ? expect_result(task, "1") : expect_failure(task, TP_SYSTEM, strerror(EMFILE));
    expect_working(pool);
    tp_destroy(pool);
  }
  assert_true(failures > 8);
}

TEST(a_worker_that_cannot_start_leaves_its_task_to_one_that_runs) {
  tp_pool* pool = create("'max_workers':2");
  tp_task* running = occupy(pool);
  leave_descriptors(0);
  tp_task* second = submit(pool, PROBE, "echo", "1");
  open_gate();
  assert_ok(tp_wait(second, -1));
  return_descriptors();
  expect_result(second, "1");
  expect_result(running, "0");
  tp_destroy(pool);
}

TEST_POOLS(a_failed_spawn_fails_its_tasks_until_the_program_is_back) {
  assert_int_equal(symlink(PROBE_RUNNER, "runner"), 0);
  tp_pool* pool = create(
      "'max_tasks_per_worker':1,'runtimes':{'probe':{'command':'./runner',"
      "'extensions':['probe']}}");
  expect_working(pool);
  assert_int_equal(rename("runner", "elsewhere"), 0);
  tp_script* script = prepare(pool, "");
  tp_queue* queue = create_queue(pool);
  for (int tag = 0; tag < 100; ++tag) assert_ok(enqueue(queue, script, tag, "1"));
  for (int tag = 0; tag < 100; ++tag) assert_int_equal(next_event(queue).status, TP_LOAD_FAILED);
  expect_failure(submit(pool, PROBE, "echo", NULL), TP_LOAD_FAILED, "No such file");
  assert_int_equal(rename("elsewhere", "runner"), 0);
  expect_working(pool);
  tp_script_free(script), tp_queue_free(queue), tp_destroy(pool);
}

TEST(a_limit_on_file_size_raises_no_signal) {
  tp_pool* pool = create("");
  set_limit(RLIMIT_FSIZE, 4096);
  tp_task* task = submit(pool, PROBE, "echo", "1");
  tp_wait(task, -1);
  set_limit(RLIMIT_FSIZE, RLIM_INFINITY);
  expect_failure(task, TP_SYSTEM, "limit on file size");
  expect_working(pool);
  tp_destroy(pool);
}

TEST(a_worker_above_max_memory_is_killed) {
  tp_pool* pool = create("'max_memory':100000");
  expect_failure(submit(pool, PROBE, "stubborn", "0"), TP_WORKER_DIED, "max_memory of 100000");
  tp_destroy(pool);
}

TEST_LANGUAGES(a_max_memory_that_no_worker_can_start_under_fails_the_task) {
  tp_pool* pool = create("'max_memory':100000");
  expect_failure(submit(pool, variant, "spin", NULL), TP_WORKER_DIED, "max_memory of 100000");
  tp_destroy(pool);
}

// A sanitizer's allocator ends the process when it finds no address space.
#ifndef SANITIZED

static void cap_address_space(long spare_bytes) {
  char pages[32] = "";
  const int statm = open("/proc/self/statm", O_RDONLY);
  assert_true(read(statm, pages, sizeof pages - 1) > 0 && close(statm) == 0);
  set_limit(RLIMIT_AS, strtol(pages, NULL, 10) * getpagesize() + spare_bytes);
}

TEST(a_failed_mapping_fails_the_task_that_needs_a_worker) {
  tp_pool* pool = create("");
  cap_address_space(300 << 10);
  tp_task* task = submit(pool, PROBE, "echo", "1");
  tp_wait(task, -1);
  set_limit(RLIMIT_AS, RLIM_INFINITY);
  expect_failure(task, TP_SYSTEM, "cannot map");
  expect_working(pool);
  tp_destroy(pool);
}

TEST(no_room_for_a_thread_fails_the_create) {
  tp_pool* pool;
  tp_error* error;
  cap_address_space(1 << 20);
  tp_create(NULL, &pool, &error);
  set_limit(RLIMIT_AS, RLIM_INFINITY);
  expect_error(error, TP_SYSTEM, "cannot start a thread");
}

// Each cap makes another copy or mapping of the value the first to fail.
TEST_POOLS(a_large_value_under_a_memory_cap_fails_alone) {
  static char value[64 << 20];
  tp_pool* pool = create("'max_workers':1");
  tp_queue* queue = create_queue(pool);
  tp_script* script = prepare(pool, "");
  expect_working(pool);
  int failures = 0;
  for (tp_status status = TP_SYSTEM; status != TP_OK; failures += status != TP_OK) {
    cap_address_space((1 + failures) * (long)sizeof value / 2);
    status = tp_queue_submit(queue, script, 1, TP_FORMAT_NATIVE, value, sizeof value, NULL);
    if (status == TP_OK) status = next_event(queue).status;
    set_limit(RLIMIT_AS, RLIM_INFINITY);
    assert_true(status == TP_OK || status == TP_SYSTEM);
    expect_working(pool);
  }
  assert_true(failures >= 3);
  tp_script_free(script), tp_queue_free(queue), tp_destroy(pool);
}

// Arrays that each claim a million items, one inside the other, in a value of one megabyte.
TEST(counts_that_a_value_only_claims_take_no_memory) {
  static char boast[1 << 20];
  for (int depth = 0; depth < 400; ++depth) memcpy(boast + 5 * depth, "\xdd\0\x10\0", 5);
  tp_pool* pool = create("'max_workers':1");
  tp_queue* queue = create_queue(pool);
  tp_script* script = prepare(pool, "'name':'confess'");
  expect_working(pool);
  cap_address_space(200 << 20);
  char* json;
  assert_int_equal(tp_value_json(boast, sizeof boast, NULL, &json, NULL), TP_BAD_VALUE);
  assert_ok(tp_queue_submit(queue, script, 1, TP_FORMAT_NATIVE, boast, sizeof boast, NULL));
  expect_event(queue, 1, TP_EVENT_RESULT, TP_WORKER_DIED, NULL);
  tp_script_free(script), tp_queue_free(queue), tp_destroy(pool);
}

#endif
