/* polypool: run JavaScript, Python and Lua script files on a pool of warm workers.
 *
 * Rules that hold for every function:
 *  - It is thread-safe, except that one thread at a time drains a queue and reads its events, and
 *    that nothing may use a handle during or after the call that frees it.
 *  - Text is UTF-8. `options` is a JSON object (docs/options.md), or NULL for the defaults.
 *  - A `tp_error **` may be NULL. Otherwise it receives NULL on success, and on failure an error
 *    that the caller frees with tp_error_free. A failed call makes nothing else to free.
 *  - A NULL handle gives TP_INVALID, 0 or NULL. Freeing NULL does nothing.
 *  - `timeout_ms` is a limit on the wait: 0 does not wait, and -1 has no limit.
 *  - Tasks, queues and scripts may outlive their pool. */
#ifndef POLYPOOL_H
#define POLYPOOL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tp_pool tp_pool;
typedef struct tp_task tp_task;
typedef struct tp_error tp_error;
typedef struct tp_script tp_script;
typedef struct tp_queue tp_queue;

/* ---- Statuses and errors ---- */

typedef int32_t tp_status;
enum {
  TP_OK = 0,
  TP_PENDING = 1,       /* not yet: the wait ran out first */
  TP_INVALID = 2,       /* a wrong argument or option */
  TP_LOAD_FAILED = 3,   /* the script, its function or its interpreter could not be loaded */
  TP_SCRIPT_ERROR = 4,  /* the script threw */
  TP_BAD_VALUE = 5,     /* an argument or result cannot cross */
  TP_TIMEOUT = 6,       /* the task ran or waited past its limit */
  TP_CANCELLED = 7,     /* cancelled by its owner, or by closing the pool */
  TP_OVERLOADED = 8,    /* refused by the `abort` policy */
  TP_DISCARDED = 9,     /* dropped by the `discard` or `discard_oldest` policy */
  TP_WORKER_DIED = 10,  /* the worker ended while it ran the task */
  TP_CLOSED = 11,       /* the pool takes no more tasks */
  TP_DISCONNECTED = 12, /* the shared pool's server is gone or cannot be reached */
  TP_SYSTEM = 13        /* the system refused memory, a descriptor or a process */
};

/* "TP_TIMEOUT" for TP_TIMEOUT, and so on; NULL for an unknown number. Static. */
const char* tp_status_name(tp_status status);

/* What the accessors return lives as long as the error. Absent text is "". */
tp_status tp_error_status(const tp_error* error);
const char* tp_error_message(const tp_error* error);
/* The class of a script's own error, such as "TypeError". */
const char* tp_error_type(const tp_error* error);
const char* tp_error_stack(const tp_error* error);
/* The plain fields of a script's own error, as a JSON object. */
const char* tp_error_fields(const tp_error* error);
/* The error behind this one, or NULL. */
const tp_error* tp_error_cause(const tp_error* error);
/* How the worker ended: its exit code or -1, and the signal that killed it or 0. */
int32_t tp_error_exit_code(const tp_error* error);
int32_t tp_error_signal(const tp_error* error);
void tp_error_free(tp_error* error);

/* ---- The library ---- */

/* "MAJOR.MINOR.PATCH". Static. */
const char* tp_version(void);

/* Frees text that came through a `char **`. */
void tp_text_free(char* text);

/* Every option, as a JSON array of {name, scope, type, help}. Static. */
const char* tp_option_table(void);

/* For bindings: says that this process runs `language`. Pools made later start that language's
 * workers with `interpreter` (NULL: the one on PATH), and `pre_create: true` means it. */
tp_status tp_register_host(const char* language, const char* interpreter);

/* ---- Pools ---- */

/* The caller frees *pool with tp_destroy. */
tp_status tp_create(const char* options, tp_pool** pool, tp_error** error);

/* The process's one global pool, whichever binding asks. It lives until the process ends. */
tp_status tp_global(tp_pool** pool, tp_error** error);

/* Sets the global pool's options. TP_INVALID after the first tp_global. */
tp_status tp_global_configure(const char* options, tp_error** error);

/* Says that a shared pool was already running with other settings than this client asked for;
 * otherwise NULL. Lives as long as the pool. */
const char* tp_warning(tp_pool* pool);

/* Waits until the workers of `pre_create` and `preload` have started and loaded their scripts.
 * Returns TP_OK, TP_PENDING, or the first failure. */
tp_status tp_ready(tp_pool* pool, int64_t timeout_ms, tp_error** error);

/* Statistics as a JSON object, which the caller frees with tp_text_free.
 * The only option is `spelling`. */
tp_status tp_stats(tp_pool* pool, const char* options, char** json, tp_error** error);

enum {
  TP_LIMIT_VALUE_SIZE = 0, /* bytes in one encoded value */
  TP_LIMIT_WINDOW = 1      /* tasks that a batch keeps in flight to keep this pool busy */
};
enum { TP_MAX_DEPTH = 500 }; /* levels of arrays and maps in one value */
int64_t tp_limit(tp_pool* pool, int32_t limit);

/* Refuses new tasks from now on, and cancels those left after `drain_ms` (0: now; -1: never).
 * Does not block. A later call may shorten the time. TP_INVALID for the global pool. */
tp_status tp_close(tp_pool* pool, int64_t drain_ms, tp_error** error);

/* Waits until the pool is closed and its workers are gone: TP_OK or TP_PENDING. */
tp_status tp_join(tp_pool* pool, int64_t timeout_ms);

/* Cancels what is left, waits for the workers to go, and frees the pool.
 * Does nothing to the global pool. */
void tp_destroy(tp_pool* pool);

/* ---- Tasks: the simple path ---- */

/* Runs the file `script` with `arg`, which is JSON text (NULL: null). The caller frees *task with
 * tp_task_free. Blocks only for room, under the `wait` and `caller_run` policies. A script that
 * cannot be loaded fails its task, not this call. */
tp_status tp_submit(tp_pool* pool, const char* script, const char* arg, const char* options,
                    tp_task** task, tp_error** error);

/* The task's status. TP_PENDING leaves the task alone. */
tp_status tp_wait(tp_task* task, int64_t timeout_ms);

/* The result as JSON text, which lives as long as the task. Does not wait. Returns the task's own
 * status if that is not TP_OK, and TP_BAD_VALUE for a result that JSON cannot hold. */
tp_status tp_task_json(tp_task* task, const char** json, tp_error** error);

/* Why the task failed, or NULL. Lives as long as the task. */
const tp_error* tp_task_error(tp_task* task);

/* Ends the task with TP_CANCELLED and stops it if it runs. Returns 1, or 0 if it had ended. */
int32_t tp_task_cancel(tp_task* task);

/* A pending task goes on, detached. */
void tp_task_free(tp_task* task);

/* ---- Queues: the path for event loops, batches and bindings ---- */

/* How a payload is encoded. Formats from TP_FORMAT_NATIVE to 255 belong to the script's language:
 * the pool passes them through, and a runner may answer a native argument natively. */
enum { TP_FORMAT_MSGPACK = 0, TP_FORMAT_JSON = 1, TP_FORMAT_NATIVE = 2 };

/* Turns one MessagePack value into JSON text, which the caller frees with tp_text_free.
 * A TP_BAD_VALUE error says where in the value, whose root it calls `name`. */
tp_status tp_value_json(const void* data, uint64_t size, const char* name, char** json,
                        tp_error** error);

/* Checks a script and its task options once, for many submits to this pool.
 * The caller frees *script with tp_script_free, which leaves its tasks alone. */
tp_status tp_prepare(tp_pool* pool, const char* path, const char* options, tp_script** script,
                     tp_error** error);
/* "js", "python", "lua" or a name from `runtimes`. Lives as long as the script. */
const char* tp_script_language(const tp_script* script);
void tp_script_free(tp_script* script);

/* A queue receives the events of the tasks submitted through it, and no others. `language` is the
 * one that its consumer can run itself, or NULL. In a forked child, a queue or script from before
 * the fork gives TP_CLOSED, with the error type "forked". */
tp_status tp_queue_create(tp_pool* pool, const char* language, tp_queue** queue, tp_error** error);

/* Cancels the queue's pending tasks. */
void tp_queue_free(tp_queue* queue);

/* Copies the argument and never waits for room. `tag` must differ from the tags of the queue's
 * pending tasks. After TP_OK, or TP_PENDING (accepted, and waiting for room), exactly one
 * TP_EVENT_RESULT follows. TP_OVERLOADED with the error type "caller_run" tells the consumer to
 * run the script itself. */
tp_status tp_queue_submit(tp_queue* queue, tp_script* script, uint64_t tag, int32_t format,
                          const void* data, uint64_t size, tp_error** error);

/* Waits until none of the queue's tasks is waiting for room: TP_OK or TP_PENDING. */
tp_status tp_queue_wait_room(tp_queue* queue, int64_t timeout_ms);

enum { TP_CANCEL_UNSTARTED = 0, TP_CANCEL_ANY = 1 };
/* Returns 1 if this call ended the task with TP_CANCELLED. */
int32_t tp_queue_cancel(tp_queue* queue, uint64_t tag, int32_t mode);

/* Returns 1 if the task has started or ended, and 0 while it waits. */
int32_t tp_queue_started(tp_queue* queue, uint64_t tag);

/* Says that `count` more items of a stream were consumed. A stream pauses 16 items ahead. */
void tp_queue_ack(tp_queue* queue, uint64_t tag, int32_t count);

enum { TP_WATCH_READY = 0, TP_WATCH_CLOSED = 1 };
/* Delivers a TP_EVENT_RESULT with this tag when tp_ready or tp_join would return. */
tp_status tp_queue_watch(tp_queue* queue, int32_t milestone, uint64_t tag, tp_error** error);

/* A new descriptor, which the caller closes. It is readable while events wait, and now and then
 * when none do. Answer it with tp_queue_drain. */
tp_status tp_queue_descriptor(tp_queue* queue, int32_t* descriptor, tp_error** error);

/* A `timeout_ms` for an event loop that saves system calls by polling while it is busy: the call
 * spins for some microseconds at most. The caller reads the descriptor empty itself, and may rely
 * on it only from a call that found nothing until its next drain or submit. */
enum { TP_SPIN = -2 };

/* Takes all waiting events as the queue's batch, and returns how many there are. The batch and
 * its payloads live until the next drain. */
int32_t tp_queue_drain(tp_queue* queue, int64_t timeout_ms);

enum {
  TP_EVENT_RESULT = 0,   /* a task's last event; after a failure, the payload is an error record */
  TP_EVENT_ITEM = 1,     /* from a task with the option `stream` */
  TP_EVENT_PROGRESS = 2, /* from a task with the option `progress` */
  TP_EVENT_START_THREAD = 3, /* `isolation: "thread"`: start a runner, with the tag as its ticket */
  TP_EVENT_STOP_THREAD = 4   /* ... and terminate it */
};

/* Reads one event of the batch. Any of the outputs may be NULL. */
tp_status tp_queue_event(tp_queue* queue, int32_t index, uint64_t* tag, int32_t* type,
                         tp_status* status, int32_t* format, const void** data, uint64_t* size);

/* The status of one event of the batch, with its error if it reports a failure. */
tp_status tp_queue_status(tp_queue* queue, int32_t index, tp_error** error);

/* For an FFI whose calls are costly: copies events from `first` on into `buffer` while they fit,
 * and returns how many did. Each starts at a multiple of 8: uint64 tag, uint32 size, uint8 type,
 * uint8 status, uint8 format, a zero byte, then the payload. If none fits, the first one's 16
 * bytes still tell its size. */
int32_t tp_queue_pack(tp_queue* queue, int32_t first, void* buffer, uint64_t capacity);

/* Answers TP_EVENT_START_THREAD, once that thread has ended. `reason` may be NULL. */
void tp_queue_thread_ended(tp_queue* queue, uint64_t ticket, const char* reason);

/* ---- Shared pools ---- */

/* Serves the pool named by the option `shared`, on the calling thread. It drains and returns
 * when `stop_descriptor` (-1: none) turns readable, on tp_shared_stop, or after `linger_ms`
 * (-1: never) without a client. TP_OVERLOADED if that pool has a server already. */
tp_status tp_serve(const char* options, int64_t linger_ms, int32_t stop_descriptor,
                   tp_error** error);

/* As tp_stats, for a running shared pool. Starts no server: TP_DISCONNECTED if there is none. */
tp_status tp_shared_stats(const char* name, char** json, tp_error** error);

/* Cancels a shared pool's tasks, and waits for its server to end. */
tp_status tp_shared_stop(const char* name, tp_error** error);

#ifdef __cplusplus
}
#endif
#endif
