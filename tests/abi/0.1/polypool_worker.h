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

/* Joins the pool that started this process (`ticket` 0) or this thread (the tag of
 * TP_EVENT_START_THREAD). Call it once. The worker lives until the process or thread ends.
 * From here on, the process's whole group is killed if its pool goes away. */
tp_status tp_worker_open(uint64_t ticket, tp_worker** worker, tp_error** error);

/* A MessagePack map with the pool's `worker_data` and the runtime's `data`, where they were given.
 * Lives as long as the worker. */
void tp_worker_config(tp_worker* worker, const void** data, uint64_t* size);

/* The pool's `max_value_size`. */
int64_t tp_worker_value_limit(tp_worker* worker);

/* How many jobs this worker may interleave: 1 unless its runtime `interleaves`. */
int32_t tp_worker_concurrency(tp_worker* worker);

/* As tp_queue_descriptor, for a runner that calls tp_worker_next with TP_SPIN. After it finishes
 * a job, the runner calls tp_worker_next again without waiting for the descriptor. */
tp_status tp_worker_descriptor(tp_worker* worker, int32_t* descriptor, tp_error** error);

enum {
  TP_NEXT_NOTHING = 0, /* the wait ran out */
  TP_NEXT_JOB = 1,     /* a job is now this worker's: read it with tp_worker_job */
  TP_NEXT_NOTICE = 2,  /* a running job may have been cancelled, or its stream may have room */
  TP_NEXT_EXIT = 3     /* run the teardown hooks and exit */
};
/* Gives no job while as many are unfinished as the worker may interleave. */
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

/* An entry's absolute path, and its function's name or NULL. They live as long as the worker. */
const char* tp_worker_script(tp_worker* worker, int32_t entry);
const char* tp_worker_function(tp_worker* worker, int32_t entry);

void tp_job_begin(tp_worker* worker, int32_t job);

/* 1 once the job was cancelled or timed out. Reads shared memory: cheap enough for a busy loop. */
int32_t tp_job_cancelled(tp_worker* worker, int32_t job);

/* Waits until a stream may send another item: TP_OK, TP_PENDING or TP_CANCELLED.
 * Only the thread that takes jobs may pass a timeout other than 0. */
tp_status tp_job_wait_room(tp_worker* worker, int32_t job, int64_t timeout_ms);

/* Sends a TP_EVENT_ITEM or a TP_EVENT_PROGRESS. Progress that nobody asked for is dropped. */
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

/* Writes all of `data` to stdout (1) or stderr (2), even if the host made them non-blocking. */
void tp_worker_print(int32_t descriptor, const void* data, uint64_t size);

#ifdef __cplusplus
}
#endif
#endif
