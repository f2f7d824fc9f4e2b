// Descriptors, threads, children, mappings and the heap stay flat. LEAK_CYCLES sets the length.
#include <malloc.h>

#include "linux.h"

typedef struct {
  long descriptors, threads, mappings, heap;
} Usage;

static Usage measure(void) {
  Usage usage = {count_entries("/proc/self/fd"), count_entries("/proc/self/task"), 0,
                 (long)mallinfo2().uordblks};
  FILE* maps = fopen("/proc/self/maps", "r");
  for (char line[512]; maps && fgets(line, sizeof line, maps);)
    usage.mappings += strstr(line, "memfd:") != NULL;
  assert_true(maps && fclose(maps) == 0);
  return usage;
}

// Under a sanitizer, the heap is its own, and its leak check stands in for this one.
static void expect_flat(void (*cycle)(int), int times) {
#ifdef SANITIZED
  const int cycles = 40 * times;
#else
  const char* wanted = getenv("LEAK_CYCLES");
  const int cycles = (wanted ? (int)strtol(wanted, NULL, 10) : 1000) * times;
#endif
  for (int i = 0; i < 20 * times; ++i) cycle(i);
  const Usage before = measure();
  for (int i = 0; i < cycles; ++i) alarm(30), cycle(i);
  Usage after = measure();
  // A thread stays listed for a moment after it was joined.
  while (after.threads > before.threads) after = measure();
  print_message("%d cycles: the heap grew by %ld bytes\n", cycles, after.heap - before.heap);
  assert_int_equal(after.descriptors, before.descriptors);
  assert_int_equal(after.mappings, before.mappings);
  // Less than one smallest allocation for each cycle; malloc's caches account for some.
  assert_true(after.heap - before.heap < 30000);
}

static void use_a_new_pool(int cycle) {
  tp_pool* pool = create("'max_workers':2");
  tp_queue* queue = create_queue(pool);
  int32_t fd;
  assert_ok(tp_queue_descriptor(queue, &fd, NULL));
  if (cycle % 4 == 0) expect_working(pool);
  if (cycle % 4 == 1) expect_failure(submit(pool, PROBE, "die", "9"), TP_WORKER_DIED, "SIGKILL");
  if (cycle % 4 == 2) tp_task_free(occupy(pool));
  tp_task_free(submit(pool, PROBE, "echo", NULL));
  close(fd), tp_queue_free(queue), tp_destroy(pool);
}

TEST_POOLS(pools_leave_nothing_behind) {
  expect_flat(use_a_new_pool, 1);
  if (strcmp(variant, "private") == 0) assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

static tp_pool* lasting_pool;

static void use_the_lasting_pool(int cycle) {
  const char* members = text("'priority':%d,'key':%d,'timeout_ms':60000", cycle, cycle % 16);
  tp_task* cancelled = submit_with(lasting_pool, PROBE, members, NULL);
  tp_task_free(submit(lasting_pool, PROBE, "echo", NULL));
  tp_task_cancel(cancelled), tp_task_free(cancelled);
  expect_failure(submit(lasting_pool, PROBE, "absent", NULL), TP_LOAD_FAILED, "no such function");
}

TEST_POOLS(tasks_leave_nothing_behind) {
  lasting_pool = create("'max_workers':1,'grace_ms':null");
  expect_flat(use_the_lasting_pool, 10);
  tp_destroy(lasting_pool);
}
