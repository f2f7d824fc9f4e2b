/* Usage: bench_c CONTENDER SCRIPT. Prints the figures as JSON. */
#include <malloc.h>
#include <polypool.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static tp_script* script;
static tp_queue* queue;

static void require(int condition) {
  if (!condition) abort();
}

static double now_us(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

/* {"a": tag % 100, "b": 2} in MessagePack, where a small integer is its own byte. */
static void submit(uint64_t tag) {
  const uint8_t arg[] = {0x82, 0xa1, 'a', tag % 100, 0xa1, 'b', 2};
  require(tp_queue_submit(queue, script, tag, TP_FORMAT_MSGPACK, arg, sizeof arg, NULL) == TP_OK);
}

static size_t heap_in_use(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }

/* Microseconds for each task. `bytes` gets the heap that each took once the window was full. */
static double run(uint64_t count, uint64_t window, double* bytes) {
  const size_t heap = heap_in_use();
  const double start = now_us();
  uint64_t submitted = 0;
  for (uint64_t finished = 0; finished < count;) {
    while (submitted < count && submitted - finished < window) submit(submitted++);
    if (bytes && finished == 0) *bytes = (double)(heap_in_use() - heap) / (double)window;
    const int32_t events = tp_queue_drain(queue, -1);
    for (int32_t i = 0; i < events; i++, finished++) {
      uint64_t tag;
      tp_status status;
      const void* sum;
      tp_queue_event(queue, i, &tag, NULL, &status, NULL, &sum, NULL);
      require(status == TP_OK && *(const uint8_t*)sum == tag % 100 + 2);
    }
  }
  return (now_us() - start) / (double)count;
}

/* The floor: two processes that spin on one word, with no scheduler and no interpreter. */
static void ping_pong(void) {
  enum { ROUNDS = 2000000 };
  _Atomic long* word =
      mmap(NULL, sizeof *word, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const int is_child = fork() == 0;
  const double start = now_us();
  for (long turn = is_child; turn < 2L * ROUNDS; turn += 2) {
    while (*word != turn) continue;
    *word = turn + 1;
  }
  if (is_child) _exit(0);
  printf("{\"latency\": %f}\n", (now_us() - start) / ROUNDS);
  wait(NULL);
}

int main(int argc, char** argv) {
  require(argc == 3);
  if (strcmp(argv[1], "bare ping-pong") == 0) return ping_pong(), 0;

  tp_pool* pool;
  const char* options =
      strcmp(argv[1], "64 workers") == 0 ? "{\"core_workers\": 64}" : "{\"core_workers\": 2}";
  require(tp_create(options, &pool, NULL) == TP_OK &&
          tp_prepare(pool, argv[2], NULL, &script, NULL) == TP_OK &&
          tp_queue_create(pool, NULL, &queue, NULL) == TP_OK);
  run(200000, 256, NULL);
  if (strcmp(argv[1], "polypool") == 0) {
    const double throughput = 1000 / run(1000000, 256, NULL);
    printf("{\"throughput\": %f, \"latency\": %f}\n", throughput, run(200000, 1, NULL));
  } else {
    const uint64_t count = strcmp(argv[1], "1,000,000 queued") == 0 ? 1000000 : 100000;
    double bytes = 0;
    const double cost = run(count, count, &bytes);
    printf("{\"cost\": %f, \"bytes\": %f}\n", cost, bytes);
  }
  tp_destroy(pool);
  return 0;
}
