// A runtime in C, on release 0.1's polypool_worker.h alone. It starts in a millisecond, runs under
// the sanitizers, and can misbehave on request. The option `name` picks a function.
#include <polypool_worker.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "processes.h"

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

static bool is_cancelled(void) { return tp_job_cancelled(worker, job); }

static void gate(long value) {
  wait_at_gate(is_cancelled);
  answer(value);
}

static void stubborn(long value) {
  wait_at_gate(NULL);
  answer(value);
}

static void die(long unused) {
  (void)unused;
  kill_process(getpid());
}

// For the items of a map. It notes its number in the file "ran", and gives it back. Those of
// -1, -2 and -3 crash, hang and wait at the gate.
static void item(long number) {
  append_to_file("ran", &number, sizeof number);
  if (number == -1) die(0);
  if (number == -2) hang();
  if (number == -3) wait_at_gate(is_cancelled);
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

#define FUNCTION(name) {#name, name}
static const struct {
  const char* name;
  void (*call)(long);
} functions[] = {
    FUNCTION(echo),  FUNCTION(pid),    FUNCTION(gate), FUNCTION(stubborn), FUNCTION(die),
    FUNCTION(count), FUNCTION(config), FUNCTION(fail), FUNCTION(confess),  FUNCTION(item),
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
  long result;
  if (call_system_probe(name, integer_argument(), &result)) return answer(result);
  tp_job_fail(worker, job, TP_LOAD_FAILED, "no such function");
}

// With an argument, it scribbles that byte before it takes any job.
int main(int argc, char** argv) {
  if (tp_worker_open(0, &worker, NULL) != TP_OK) return 1;
  if (argc > 1) call_system_probe("scribble", strtol(argv[1], NULL, 10), &(long){0});
  for (int32_t next; (next = tp_worker_next(worker, -1)) != TP_NEXT_EXIT;) {
    if (next == TP_NEXT_JOB) run_job();
  }
  // A leak check stops the world, and would take the pool's kill in that time for a fault.
  _exit(0);
}
