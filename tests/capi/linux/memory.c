// Shared memory goes back to the system.
#include <dirent.h>
#include <sys/stat.h>

#include "linux.h"

// What the shared memory files that a process holds open take.
static long shared_bytes_of(pid_t pid) {
  DIR* listing = opendir(text("/proc/%d/fd", pid));
  long bytes = 0;
  if (!listing) abort();
  for (const struct dirent* entry; (entry = readdir(listing));) {
    char target[256] = "";
    struct stat info;
    const char* link = text("/proc/%d/fd/%s", pid, entry->d_name);
    if (readlink(link, target, sizeof target - 1) > 0 && strstr(target, "(deleted)") &&
        stat(link, &info) == 0)
      bytes += info.st_blocks * 512;
  }
  assert_int_equal(closedir(listing), 0);
  return bytes;
}

TEST_POOLS(the_memory_of_large_values_goes_back) {
  static char bytes[20 << 20];
  tp_pool* pool = create("'max_workers':1");
  tp_queue* queue = create_queue(pool);
  tp_script* script = prepare(pool, STEPS);
  const pid_t worker = integer_result(submit_with(pool, PROBE, STEPS ",'name':'pid'", NULL));
  const long before = shared_bytes_of(getpid()) + shared_bytes_of(worker);
  const int sizes[] = {50 << 10, sizeof bytes, 100 << 10, sizeof bytes};
  for (int i = 0; i < COUNT(sizes); ++i)
    assert_ok(tp_queue_post(queue, script, i, NULL, 9, bytes, sizes[i], NULL));
  for (int i = 0; i < COUNT(sizes); ++i) assert_int_equal(next_event(queue).size, sizes[i]);
  assert_true(shared_bytes_of(getpid()) > (long)sizeof bytes);
  tp_queue_drain(queue, 0);
  while (shared_bytes_of(getpid()) + shared_bytes_of(worker) > before) usleep(10000);
  tp_script_free(script);
  tp_queue_free(queue);
  tp_destroy(pool);
}
