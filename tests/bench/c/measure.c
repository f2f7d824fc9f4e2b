/* Usage: bench_c CONTENDER SCRIPT. Prints the figures as JSON. */
#include <malloc.h>
#include <polypool.h>
#include <pthread.h>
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
  enum { ROUNDS = 1000000 };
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

enum { MOVE_SIZE = 256 << 20, MOST_SMALL_TASKS = 100000 };
enum { PREPARING, MOVING, MOVED };
static _Atomic int phase = PREPARING;
static double move_ms, moved_at; /* written before the phase is MOVED */

/* Echoes a string of MOVE_SIZE bytes, through a queue of its own. */
static void* move(void* pool) {
  const uint8_t header[] = {0xdb, MOVE_SIZE >> 24, 0, 0, 0};
  const size_t size = sizeof header + MOVE_SIZE;
  uint8_t* value = malloc(size);
  tp_queue* own = NULL;
  require(value && tp_queue_create(pool, NULL, &own, NULL) == TP_OK);
  memcpy(value, header, sizeof header);
  memset(value + sizeof header, 'x', MOVE_SIZE);
  phase = MOVING;
  const double start = now_us();
  require(tp_queue_submit(own, script, 1, TP_FORMAT_MSGPACK, value, size, NULL) == TP_OK);
  require(tp_queue_drain(own, -1) == 1);
  tp_status status;
  uint64_t echoed;
  tp_queue_event(own, 0, NULL, NULL, &status, NULL, NULL, &echoed);
  require(status == TP_OK && echoed == size);
  moved_at = now_us();
  move_ms = (moved_at - start) / 1000;
  phase = MOVED;
  tp_queue_free(own);
  free(value);
  return NULL;
}

static int by_value(const void* left, const void* right) {
  const double difference = *(const double*)left - *(const double*)right;
  return (difference > 0) - (difference < 0);
}

/* A small task is due each millisecond. Its time counts from then, so a stall counts against every
 * task that it held back, and not only against one. */
static void beside_a_move(tp_pool* pool) {
  static double times[MOST_SMALL_TASKS];
  pthread_t mover;
  require(pthread_create(&mover, NULL, move, pool) == 0);
  while (phase == PREPARING) usleep(100);
  size_t count = 0;
  double due = now_us();
  while (count < MOST_SMALL_TASKS && (phase == MOVING || due < moved_at)) {
    const double early = due - now_us();
    if (early > 0) usleep((useconds_t)early);
    run(1, 1, NULL);
    times[count++] = now_us() - due;
    due += 1000;
  }
  pthread_join(mover, NULL);
  qsort(times, count, sizeof *times, by_value);
  printf("{\"p99\": %f, \"the move\": %f}\n", times[count * 99 / 100] / 1000, move_ms);
}

int main(int argc, char** argv) {
  require(argc == 3);
  const char* contender = argv[1];
  if (strcmp(contender, "bare ping-pong") == 0) {
    ping_pong();
    return 0;
  }

  tp_pool* pool;
  const char* options = strcmp(contender, "64 workers") == 0
                            ? "{\"core_workers\": 64, \"pre_create\": [\"lua\"]}"
                            : "{\"core_workers\": 2, \"pre_create\": [\"lua\"]}";
  require(tp_create(options, &pool, NULL) == TP_OK && tp_ready(pool, -1, NULL) == TP_OK &&
          tp_prepare(pool, argv[2], NULL, &script, NULL) == TP_OK &&
          tp_queue_create(pool, NULL, &queue, NULL) == TP_OK);
  run(50000, 256, NULL);
  if (strcmp(contender, "polypool") == 0) {
    const double throughput = 1000 / run(400000, 256, NULL);
    printf("{\"throughput\": %f, \"latency\": %f}\n", throughput, run(100000, 1, NULL));
  } else if (strcmp(contender, "beside a move") == 0) {
    beside_a_move(pool);
  } else {
    const uint64_t count = strcmp(contender, "1,000,000 queued") == 0 ? 1000000 : 100000;
    double bytes = 0;
    const double cost = run(count, count, &bytes);
    printf("{\"cost\": %f, \"bytes\": %f}\n", cost, bytes);
  }
  tp_destroy(pool);
  return 0;
}
