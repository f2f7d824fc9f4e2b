// A runtime in C with warm state. A script is a number, its version: 0 cannot be loaded, and -1
// never finishes loading. It imports the file "library", which is a number too.
#include <fcntl.h>
#include <polypool_worker.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "processes.h"

static tp_worker* worker;
static int32_t job;
static uint64_t argument_size;
static long script_version, library_version, setting;

static long number_in(const char* path) {
  char digits[32] = "";
  const int file = open(path, O_RDONLY);
  if (read(file, digits, sizeof digits - 1) < 0) return 0;
  close(file);
  return strtol(digits, NULL, 10);
}

static void load(const char* path) {
  if (script_version == 0) {
    const char* library = full_path("library");
    if (library) tp_note_source(library);
    library_version = number_in("library");
    script_version = number_in(path);
  }
  if (script_version == -1) hang();
  if (script_version != 0) return tp_job_loaded(worker, job);
  tp_job_fail(worker, job, TP_LOAD_FAILED, "bad code");
}

static void answer(long number) {
  char text[32];
  tp_job_finish(worker, job, TP_OK, TP_FORMAT_JSON, text, sprintf(text, "%ld", number));
}

static void print(long lines, int width) {
  for (long line = 0; line < lines; ++line) {
    char text[2048];
    fwrite(text, 1, sprintf(text, "line %*ld\n", width, line), stdout);
  }
  tp_job_print(worker, job, 2, "bad \xff\r\nno end", 13);
}

static void call(const char* name, long arg) {
  const void* context;
  uint64_t size;
  tp_job_context(worker, job, &context, &size);
  if (strcmp(name, "context") == 0 && size > 0)
    return tp_job_finish(worker, job, TP_OK, TP_FORMAT_MSGPACK, context, size);
  if (strcmp(name, "set") == 0 && (arg < 0 || access("refuse", F_OK) == 0))
    return tp_job_fail(worker, job, TP_SCRIPT_ERROR, "bad setting");
  if (strcmp(name, "set") == 0) setting = arg;
  if (strcmp(name, "add") == 0) setting += (long)argument_size;
  if (strcmp(name, "gate") == 0) wait_at_gate(NULL);
  if (tp_job_wants(worker, job, TP_EVENT_STDOUT)) print(arg, strcmp(name, "flood") == 0 ? 2000 : 0);
  if (strcmp(name, "crash") == 0) kill_process(getpid());
  if (strcmp(name, "log") == 0)
    tp_job_send(worker, job, TP_EVENT_LOG, TP_FORMAT_JSON, "7", 1, NULL);
  if (strcmp(name, "pid") == 0) return answer(getpid());
  if (strcmp(name, "id") == 0) return answer((long)tp_job_id(worker, job));
  if (strcmp(name, "library") == 0) return answer(library_version);
  answer(strcmp(name, "version") == 0 || strcmp(name, "gate") == 0 ? script_version : setting);
}

int main(void) {
  if (access("unstartable", F_OK) == 0 || tp_worker_open(0, &worker, NULL) != TP_OK) return 1;
  for (;;) {
    int32_t entry;
    const void* data;
    const int32_t step = tp_worker_step(worker, -1, &job, &entry, NULL, &data, &argument_size);
    if (step == TP_STEP_EXIT) _exit(0);
    if (step == TP_STEP_LOAD || step == TP_STEP_PRELOAD) load(tp_worker_script(worker, entry));
    if (step != TP_STEP_CALL) continue;
    char* json = NULL;
    tp_value_json(data, argument_size, "arg", &json, NULL);
    const long arg = json ? strtol(json, NULL, 10) : 0;
    tp_text_free(json);
    call(tp_worker_function(worker, entry), arg);
  }
}
