/* The worker's side of polypool: what a runner calls to take jobs and answer them.
 * docs/adding-a-language.md walks through one. The rules at the top of polypool.h hold here too.
 * One thread takes jobs; any thread may answer them. */
#ifndef POLYPOOL_WORKER_H
#define POLYPOOL_WORKER_H

#include "polypool.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tp_worker tp_worker;
typedef struct tp_template tp_template;

/* Joins the pool that started this process (`ticket` 0) or this thread (the tag of
 * TP_EVENT_START_THREAD). Call it once. The worker lives until the process or thread ends.
 * From here on, the process's whole group is killed if its pool goes away. */
tp_status tp_worker_open(uint64_t ticket, tp_worker** worker, tp_error** error);

/* For TP_CALLER_RUNS: a worker inside the caller, whose one job is the task with this
 * tag. Run it with tp_worker_step, as any worker does, until TP_STEP_EXIT or TP_STEP_NOTHING; it
 * never waits. The task's events go to its queue as usual, if that has not been freed. Closing the
 * pool does not wait for it. The caller frees it with tp_errand_free, once the job has finished. */
tp_status tp_queue_errand(tp_queue* queue, uint64_t tag, tp_worker** worker, tp_error** error);
void tp_errand_free(tp_worker* worker);

/* A MessagePack map with the pool's `worker_data`, the runtime's `data` and the `host`'s, where
 * they were given. Python's has `preload_modules`. In a shared pool, a built-in language's has
 * `tracks_sources`. Lives as long as the worker. */
void tp_worker_config(tp_worker* worker, const void** data, uint64_t* size);

/* The pool's `max_value_size`. */
int64_t tp_worker_value_limit(tp_worker* worker);

/* How many jobs this worker may interleave: 1 unless its runtime `interleaves`. */
int32_t tp_worker_concurrency(tp_worker* worker);

/* As tp_queue_descriptor, for a runner that calls tp_worker_next with TP_SPIN. After it finishes
 * a job, the runner calls tp_worker_next again without waiting for the descriptor. */
tp_status tp_worker_descriptor(tp_worker* worker, int32_t* descriptor, tp_error** error);

/* ---- Steps: the library says what to do next, and the runner does it ---- */

enum {
  TP_STEP_NOTHING = 0, /* the wait ran out */
  TP_STEP_CALL = 1,    /* decode the argument, call the entry's function, and answer the job */
  TP_STEP_NOTICE = 2,  /* a running job may have been cancelled, or its stream may have room */
  TP_STEP_EXIT = 3,    /* run the teardown hooks and exit */
  TP_STEP_STREAM = 4,  /* as TP_STEP_CALL, and the caller expects items */
  TP_STEP_LOAD = 5,    /* load the entry's script and find its function, then tp_job_loaded */
  TP_STEP_PRELOAD = 6, /* load the entry's script, then tp_job_loaded */
  TP_STEP_FORGET = 7   /* drop what was made from the shares that tp_worker_forgotten gives */
};
/* Waits for the next step. `entry` stands for a script and a function. The argument is MessagePack
 * or native, and lives until the job's end or the next step. TP_STEP_LOAD shows it too, for a
 * runner that must load what it names: loading is not run time. Outputs may be NULL.
 * A runner uses either this or tp_worker_next. `timeout_ms` may be TP_SPIN. */
int32_t tp_worker_step(tp_worker* worker, int64_t timeout_ms, int32_t* job, int32_t* entry,
                       int32_t* format, const void** data, uint64_t* size);

/* The same for an FFI. It writes to `buffer`, which holds at least 24 bytes: uint32 job, uint32
 * entry, uint32 size, uint8 format, uint8 1 if the argument follows, two zero bytes, the argument's
 * address as uint64, then the argument if it fits. */
int32_t tp_worker_step_pack(tp_worker* worker, int64_t timeout_ms, void* buffer, uint64_t capacity);

/* Ends a loading step. The job's call comes as a later step, so ask for one without waiting for the
 * descriptor. */
void tp_job_loaded(tp_worker* worker, int32_t job);

/* As tp_draft_create, for results, items and progress. */
tp_status tp_worker_draft(tp_worker* worker, tp_draft** draft, tp_error** error);

/* Sends an event as tp_job_send does, or ends the job with its
 * TP_EVENT_RESULT as tp_job_finish does. The value is the draft's bytes followed by `data`. `draft`
 * may be NULL, and is empty afterwards. */
tp_status tp_job_post(tp_worker* worker, int32_t job, int32_t type, tp_draft* draft, int32_t format,
                      const void* data, uint64_t size, tp_error** error);

/* Ends a job with an error from tp_error_create, which stays the caller's. Give it TP_BAD_VALUE if
 * a value could not cross, and TP_SCRIPT_ERROR for all that a script threw. During a loading step,
 * the latter fails the task with TP_LOAD_FAILED. */
void tp_job_raise(tp_worker* worker, int32_t job, const tp_error* failure);

/* A shared value that a running job's argument refers to. The caller frees *share. */
tp_status tp_worker_share(tp_worker* worker, uint64_t id, tp_share** share, tp_error** error);

/* The id of a share that tp_worker_share gave and that no task can refer to any more, or 0. */
uint64_t tp_worker_forgotten(tp_worker* worker);

/* When a stopped job's grace runs out, this process first gets `signal`, and as long again. */
void tp_worker_interrupt_with(tp_worker* worker, int32_t signal);

/* ---- Jobs, for a runner that keeps the sequence itself ---- */

enum {
  TP_NEXT_NOTHING = 0, /* the wait ran out */
  TP_NEXT_JOB = 1,     /* a job is now this worker's: read it with tp_worker_job */
  TP_NEXT_NOTICE = 2,  /* a running job may have been cancelled, or its stream may have room */
  TP_NEXT_EXIT = 3     /* run the teardown hooks and exit */
};
/* Gives no job while as many are unfinished as the worker may interleave. After tp_worker_share,
 * it may also give TP_STEP_FORGET. */
int32_t tp_worker_next(tp_worker* worker, int64_t timeout_ms);

enum {
  TP_JOB_FIRST = 1,     /* load the entry, then call tp_job_begin: loading is not run time */
  TP_JOB_LOAD_ONLY = 2, /* load the script, call no function, and finish */
  TP_JOB_STREAM = 4     /* the caller expects items */
};
/* The latest job. `entry` stands for a script and a function. The argument is MessagePack or
 * native, and lives until this job's finish or the next tp_worker_next. Outputs may be NULL. */
void tp_worker_job(tp_worker* worker, int32_t* job, int32_t* entry, int32_t* flags, int32_t* format,
                   const void** data, uint64_t* size);

/* The same for an FFI, copied into `buffer`: uint32 job, uint32 entry, uint32 size, uint8 flags,
 * uint8 format, two zero bytes, then the argument. Returns 0 if only the 16 bytes fit. */
int32_t tp_worker_pack(tp_worker* worker, void* buffer, uint64_t capacity);

void tp_job_begin(tp_worker* worker, int32_t job);

/* ---- For both kinds of runner ---- */

/* An entry's absolute path, and its function's name or NULL. They live as long as the worker. */
const char* tp_worker_script(tp_worker* worker, int32_t entry);
const char* tp_worker_function(tp_worker* worker, int32_t entry);

/* 1 once the job was cancelled or timed out. Reads shared memory: cheap enough for a busy loop. */
int32_t tp_job_cancelled(tp_worker* worker, int32_t job);

/* Waits until a stream may send another item: TP_OK, TP_PENDING or TP_CANCELLED.
 * Only the thread that takes jobs may pass a timeout other than 0. */
tp_status tp_job_wait_room(tp_worker* worker, int32_t job, int64_t timeout_ms);

/* The number that the pool's events know a running job's task by, or 0. */
uint64_t tp_job_id(tp_worker* worker, int32_t job);

/* A running job's `context` as a MessagePack map, or no bytes. It lives until the job's end. */
void tp_job_context(tp_worker* worker, int32_t job, const void** data, uint64_t* size);

/* 1 if a running job's caller has asked for TP_EVENT_PROGRESS, _STDOUT, _STDERR or _LOG. */
int32_t tp_job_wants(tp_worker* worker, int32_t job, int32_t type);

/* Sends a TP_EVENT_ITEM, _PROGRESS or _LOG. The last two are dropped if nobody asked for them. */
tp_status tp_job_send(tp_worker* worker, int32_t job, int32_t type, int32_t format,
                      const void* data, uint64_t size, tp_error** error);

/* Ends a job, whose number may then be reused, and flushes C's stdout. With TP_OK the payload is
 * the result; one that cannot be sent fails the task. With TP_LOAD_FAILED, TP_SCRIPT_ERROR,
 * TP_BAD_VALUE or TP_WORKER_DIED it is an error record (docs/adding-a-language.md). */
void tp_job_finish(tp_worker* worker, int32_t job, tp_status status, int32_t format,
                   const void* data, uint64_t size);

/* As tp_job_finish, for an error that is only a message. */
void tp_job_fail(tp_worker* worker, int32_t job, tp_status status, const char* message);

/* Gives the MessagePack error record of an error that is about to end this worker. It becomes the
 * cause of the TP_WORKER_DIED of its unfinished jobs. */
void tp_worker_last_words(tp_worker* worker, const void* data, uint64_t size);

/* Writes all of `data` to stdout (1) or stderr (2), even if the host made them non-blocking.
 * What other workers print does not get into the middle of it. */
void tp_worker_print(int32_t descriptor, const void* data, uint64_t size);

/* As tp_worker_print, for a job, whose caller may have asked for its `output`. Only threads and
 * workers that interleave need this: in any other, descriptors 1 and 2 lead to that caller. */
void tp_job_print(tp_worker* worker, int32_t job, int32_t descriptor, const void* data,
                  uint64_t size);

/* Says that this process loads a file of code, best before it is read. Once that file changes, a
 * new client of a shared pool gets other workers. */
void tp_note_source(const char* path);

/* ---- Templates: what workers are forked from, under `start_method: "forkserver"` ---- */

/* For a runner whose last argument is "--template". *config is as tp_worker_config gives it, with
 * the paths of the `preload` scripts as bytes. Both live as long as the process. */
tp_status tp_template_open(tp_template** mold, const void** config, uint64_t* size,
                           tp_error** error);

/* Waits until the pool wants a worker, and returns 1: then fork. After 0, exit at once. */
int32_t tp_template_next(tp_template* mold);

/* Both sides call this with what fork returned, even -1. The child goes on to tp_worker_open. */
void tp_template_forked(tp_template* mold, int32_t pid);

#ifdef __cplusplus
}
#endif
#endif
