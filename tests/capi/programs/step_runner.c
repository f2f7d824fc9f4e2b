// A runtime in C that lets the library lead, step by step. The option `name` picks a function.
#include <polypool_worker.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static tp_worker* worker;
static tp_draft* draft;
static int32_t job, format;
static const void* data;
static uint64_t size;
static long forgotten;

static void answer(long number) {
  char text[32];
  const int length = sprintf(text, "%ld", number);
  tp_job_post(worker, job, TP_EVENT_RESULT, NULL, TP_FORMAT_JSON, text, length, NULL);
}

static void raise_error(const char* message) {
  tp_error* error = tp_error_create(TP_SCRIPT_ERROR);
  tp_error_set(error, TP_PART_MESSAGE, message, strlen(message));
  tp_error_add_field(error, "code", "\x07", 1);
  for (tp_error* cause = error; (cause = tp_error_add_cause(cause));)
    tp_error_set(cause, TP_PART_TYPE, "Cause", 5);
  tp_job_raise(worker, job, error);
  tp_error_free(error);
}

static void echo_in_halves(void) {
  tp_draft_append(draft, data, size / 2, NULL);
  tp_job_post(worker, job, TP_EVENT_RESULT, draft, format, (const char*)data + size / 2,
              size - size / 2, NULL);
}

// Its argument is a share of bytes. It adds 1 to the first, in its own view unless the share is
// writable, and answers with that.
static void bump(void) {
  uint64_t id, offset;
  tp_share* share;
  tp_view* view;
  const void* description;
  void* memory;
  memcpy(&id, (const char*)data + size - sizeof id, sizeof id);
  if (tp_worker_share(worker, id, &share, NULL) != TP_OK) return raise_error("no such share");
  tp_share_content(share, "steps", NULL, &description, NULL, NULL);
  memcpy(&offset, (const char*)description + 2, sizeof offset);
  tp_share_view(share, tp_share_writable(share) ? TP_VIEW_SHARED : TP_VIEW_PRIVATE, &view, NULL);
  tp_share_free(share);
  tp_view_memory(view, &memory, NULL);
  answer(++((unsigned char*)memory)[offset]);
  tp_view_free(view);
}

static void call(const char* name) {
  if (!name) return echo_in_halves();
  if (strcmp(name, "bump") == 0) return bump();
  if (strcmp(name, "forgotten") == 0) return answer(forgotten);
  if (strcmp(name, "pid") == 0) return answer(getpid());
  raise_error("thrown");
}

int main(void) {
  if (tp_worker_open(0, &worker, NULL) != TP_OK) return 1;
  tp_worker_draft(worker, &draft, NULL);
  for (;;) {
    int32_t entry;
    const int32_t step = tp_worker_step(worker, -1, &job, &entry, &format, &data, &size);
    const char* name = tp_worker_function(worker, entry);
    if (step == TP_STEP_EXIT) _exit(0);
    if (step == TP_STEP_CALL) call(name);
    while (step == TP_STEP_FORGET && tp_worker_forgotten(worker)) ++forgotten;
    if (step != TP_STEP_LOAD && step != TP_STEP_PRELOAD) continue;
    if (name && strcmp(name, "absent") == 0) {
      raise_error("not here");
    } else {
      tp_job_loaded(worker, job);
    }
  }
}
