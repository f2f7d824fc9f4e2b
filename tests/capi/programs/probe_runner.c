// A runtime in C, on release 0.1's polypool_worker.h alone. It starts in a millisecond, runs under
// the sanitizers, and can misbehave on request. The option `name` picks a function.
#include <fcntl.h>
#include <poll.h>
#include <polypool_worker.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static tp_worker* worker;
static int32_t job, format;
static const void* data;
static uint64_t size;

static void answer(long number) {
  char text[32];
  tp_job_finish(worker, job, TP_OK, TP_FORMAT_JSON, text, sprintf(text, "%ld", number));
}

static void echo(long unused) {
  (void)unused;
  tp_job_finish(worker, job, TP_OK, format, data, size);
}

static void pid(long unused) { (void)unused, answer(getpid()); }

// Writes its pid to the FIFO "started", then waits for a byte from the FIFO "gate".
static void wait_at_gate(int heeds_cancel) {
  const pid_t self = getpid();
  const int started = open("started", O_WRONLY);
  struct pollfd gate = {open("gate", O_RDONLY | O_NONBLOCK), POLLIN, 0};
  if (write(started, &self, sizeof self) < 0) abort();
  for (char byte; read(gate.fd, &byte, 1) != 1; poll(&gate, 1, 1)) {
    if (heeds_cancel && tp_job_cancelled(worker, job)) break;
  }
  close(started);
  close(gate.fd);
}

static void gate(long value) { wait_at_gate(1), answer(value); }

static void stubborn(long value) { wait_at_gate(0), answer(value); }

static void die(long signal) { raise((int)signal); }

// For the items of a map. It notes its number in the file "ran", and gives it back. Those of
// -1, -2 and -3 crash, hang and wait at the gate.
static void item(long number) {
  static int ran = -1;
  if (ran < 0) ran = open("ran", O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (write(ran, &number, sizeof number) < 0) abort();
  if (number == -1) raise(SIGKILL);
  if (number == -2) pause();
  if (number == -3) wait_at_gate(1);
  answer(number);
}

static void count(long items) {
  char text[32];
  tp_job_send(worker, job, TP_EVENT_PROGRESS, TP_FORMAT_JSON, "\"begun\"", 7, NULL);
  for (long item = 0; item < items && tp_job_wait_room(worker, job, -1) == TP_OK; ++item) {
    tp_job_send(worker, job, TP_EVENT_ITEM, TP_FORMAT_JSON, text, sprintf(text, "%ld", item), NULL);
  }
  answer(items);
}

static void config(long unused) {
  tp_worker_config(worker, &data, &size);
  format = TP_FORMAT_MSGPACK;
  echo(unused);
}

// Its argument's bytes are the error record, or its last words.
static void fail(long unused) {
  (void)unused;
  tp_job_finish(worker, job, TP_SCRIPT_ERROR, TP_FORMAT_MSGPACK, data, size);
}

static void confess(long unused) {
  (void)unused;
  tp_worker_last_words(worker, data, size);
  _exit(3);
}

// How many descriptors above 2 a program that it started would get.
static void inheritable(long most) {
  long found = 0;
  for (int fd = 3; fd < most; ++fd) found += fcntl(fd, F_GETFD) == 0;
  answer(found);
}

static void blocked_or_ignored(long signal) {
  sigset_t mask;
  struct sigaction action;
  sigprocmask(SIG_BLOCK, NULL, &mask);
  sigaction((int)signal, NULL, &action);
  answer(sigismember(&mask, (int)signal) || action.sa_handler == SIG_IGN);
}

static void output_is_null(long fd) {
  char link[32], target[32] = "";
  sprintf(link, "/proc/self/fd/%ld", fd);
  answer(readlink(link, target, sizeof target - 1) > 0 && strcmp(target, "/dev/null") == 0);
}

// Overwrites all its shared memory, with one byte or from a seed above 255, and then hangs.
static void scribble(long pattern) {
  FILE* maps = fopen("/proc/self/maps", "r");
  unsigned seed = pattern;
  unsigned char *start, *end;
  for (char line[512]; maps && fgets(line, sizeof line, maps);) {
    if (!strstr(line, "memfd:polypool")) continue;
    if (sscanf(line, "%p-%p", (void**)&start, (void**)&end) != 2) abort();
    while (start < end) *start++ = pattern > 255 ? rand_r(&seed) : pattern;
  }
  pause();
}

#define FUNCTION(name) {#name, name}
static const struct {
  const char* name;
  void (*call)(long);
} functions[] = {
    FUNCTION(echo),           FUNCTION(pid),         FUNCTION(gate),
    FUNCTION(stubborn),       FUNCTION(die),         FUNCTION(count),
    FUNCTION(config),         FUNCTION(fail),        FUNCTION(confess),
    FUNCTION(scribble),       FUNCTION(inheritable), FUNCTION(blocked_or_ignored),
    FUNCTION(output_is_null), FUNCTION(item),
};

static long integer_argument(void) {
  char* json = NULL;
  if (size > 9 || tp_value_json(data, size, "arg", &json, NULL) != TP_OK) return 0;
  const long value = strtol(json, NULL, 10);
  tp_text_free(json);
  return value;
}

static void run_job(void) {
  int32_t entry, flags;
  tp_worker_job(worker, &job, &entry, &flags, &format, &data, &size);
  if (flags & TP_JOB_LOAD_ONLY) return answer(0);
  const char* name = tp_worker_function(worker, entry);
  for (size_t i = 0; i < sizeof functions / sizeof *functions; ++i) {
    if (strcmp(functions[i].name, name ? name : "echo") != 0) continue;
    if (flags & TP_JOB_FIRST) tp_job_begin(worker, job);
    return functions[i].call(integer_argument());
  }
  tp_job_fail(worker, job, TP_LOAD_FAILED, "no such function");
}

// With an argument, it scribbles that byte before it takes any job.
int main(int argc, char** argv) {
  if (tp_worker_open(0, &worker, NULL) != TP_OK) return 1;
  if (argc > 1) scribble(strtol(argv[1], NULL, 10));
  for (int32_t next; (next = tp_worker_next(worker, -1)) != TP_NEXT_EXIT;) {
    if (next == TP_NEXT_JOB) run_job();
  }
  // A leak check stops the world, and would take the pool's kill in that time for a fault.
  _exit(0);
}
