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
 *  - Tasks, queues, scripts, drafts, shares and views may outlive their pool. */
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
typedef struct tp_draft tp_draft;
typedef struct tp_map tp_map;
typedef struct tp_share tp_share;
typedef struct tp_view tp_view;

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

/* For bindings and runners: errors to and from the records that cross between processes. */
enum {
  TP_PART_MESSAGE = 0, /* text, which may hold null bytes; what is not UTF-8 is replaced */
  TP_PART_TYPE = 1,
  TP_PART_STACK = 2,
  TP_PART_NATIVE = 3, /* any bytes that let a host in the same language rebuild the error */
  TP_PART_FIELDS = 4, /* to read: the fields as a MessagePack map */
  TP_PART_RECORD = 5  /* to read: the whole error with its causes, as an error record */
};
/* An empty error, which the caller frees. NULL if there is no memory. */
tp_error* tp_error_create(tp_status status);
/* The error in an event's payload, which the caller frees. It accepts any bytes. */
tp_error* tp_error_read(tp_status status, const void* data, uint64_t size);
/* A part of an error, or no bytes. It lives until the error is changed or freed. Only one thread
 * at a time may ask an error for TP_PART_RECORD. */
void tp_error_get(const tp_error* error, int32_t part, const void** data, uint64_t* size);
/* Overlong text is cut, and a native part that is too large to send is left out. */
void tp_error_set(tp_error* error, int32_t part, const void* data, uint64_t size);
enum { TP_MAX_FIELD_SIZE = 1048576 };
/* Adds a field, whose value is MessagePack. One that is too large is left out. */
void tp_error_add_field(tp_error* error, const char* name, const void* data, uint64_t size);
/* A new, empty cause of `error`, to fill in. It belongs to `error`. NULL once a chain of causes is
 * as long as it may be, so a loop over a cycle of causes ends. */
tp_error* tp_error_add_cause(tp_error* error);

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

/* For bindings: makes the workers of pools made later like this host. `description` is a JSON
 * object. Its `flags` are given to that language's interpreter, unless the option `exec_argv`
 * replaces them. A private pool's workers find its `data` under "host" in tp_worker_config. */
tp_status tp_describe_host(const char* language, const char* description, tp_error** error);

/* For bindings: the file of the first copy of the library that this process loaded. A binding that
 * brings its own copy should use that one, to share the global pool. Static. */
const char* tp_library_first(void);

/* For bindings: 1 if `path` still names the file that is mapped at `address`, 0 if that was deleted
 * or replaced, and -1 if the system does not say. */
int32_t tp_is_mapped_from(uint64_t address, const char* path);

/* ---- Pools ---- */

/* The caller frees *pool with tp_destroy. */
tp_status tp_create(const char* options, tp_pool** pool, tp_error** error);

/* The process's one global pool, whichever binding asks. It lives until the process ends. */
tp_status tp_global(tp_pool** pool, tp_error** error);

/* Sets the global pool's options. TP_INVALID after the first tp_global. */
tp_status tp_global_configure(const char* options, tp_error** error);

/* 1 once either of those two was called on this copy of the library. Each gives TP_INVALID if that
 * is so for another copy in this process, which would make a second global pool. */
int32_t tp_global_claimed(void);

/* Says that a shared pool was already running with other settings than this client asked for;
 * otherwise NULL. Lives as long as the pool. */
const char* tp_warning(tp_pool* pool);

/* Waits until the workers of `pre_create` and `preload` have started and loaded their scripts.
 * Returns TP_OK, TP_PENDING, or the first failure. */
tp_status tp_ready(tp_pool* pool, int64_t timeout_ms, tp_error** error);

/* Statistics as a JSON object, which the caller frees with tp_text_free.
 * The options are `spelling`, and `interval`: only what has happened since the last such call. */
tp_status tp_stats(tp_pool* pool, const char* options, char** json, tp_error** error);

/* Replaces every worker, a few at a time. After TP_OK no task starts on old code. If a new worker
 * cannot load its `preload`, that is the failure, and the old workers stay. After TP_PENDING the
 * reload goes on. */
tp_status tp_reload(tp_pool* pool, int64_t timeout_ms, tp_error** error);

enum {
  TP_LIMIT_VALUE_SIZE = 0, /* bytes in one encoded value */
  TP_LIMIT_WINDOW = 1,     /* tasks that a batch keeps in flight to keep this pool busy */
  TP_LIMIT_SLOTS = 2       /* tasks that it takes to fill every slot */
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

/* The same, with an argument of bytes, which is copied. */
tp_status tp_submit_bytes(tp_pool* pool, const char* script, const void* data, uint64_t size,
                          const char* options, tp_task** task, tp_error** error);

/* The task's status. TP_PENDING leaves the task alone. */
tp_status tp_wait(tp_task* task, int64_t timeout_ms);

/* The result as JSON text, which lives as long as the task. Does not wait. Returns the task's own
 * status if that is not TP_OK, and TP_BAD_VALUE for a result that JSON cannot hold. With the option
 * `broadcast` it is an array, of one result for each worker. */
tp_status tp_task_json(tp_task* task, const char** json, tp_error** error);

/* The same for a result that is bytes, or text, to which no zero byte is added. Any other result
 * gives TP_BAD_VALUE. */
tp_status tp_task_bytes(tp_task* task, const void** data, uint64_t* size, tp_error** error);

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
/* "js", "python", "lua", "luajit", "native" or a name from `runtimes`. Lives as long as the script.
 */
const char* tp_script_language(const tp_script* script);
void tp_script_free(tp_script* script);

/* As tp_prepare, but the pool keeps the script: equal arguments give the same one, which lasts as
 * long as the pool's handle and is not freed. So give what differs between tasks to tp_draft_terms.
 * `origin` (may be NULL) is whatever else decides which code the tasks load, such as a search path.
 * In a shared pool, scripts of different origins never meet in one worker. */
tp_status tp_script_find(tp_pool* pool, const char* path, const char* options, const char* origin,
                         tp_script** script, tp_error** error);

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

enum { TP_CALLER_RUNS = 32 }; /* no failure: the task was accepted, and its caller must run it */

/* As tp_queue_submit. The argument is the draft's bytes followed by `data`, and the task has the
 * draft's terms and shares. `draft` may be NULL. Whatever the status, it is empty afterwards.
 *
 * Under the policy `caller_run`, a task may be accepted with TP_CALLER_RUNS: run it with
 * tp_queue_errand. A queue that has given out its descriptor gets TP_EVENT_CALLER_RUNS instead, and
 * never waits for a shared pool's server: a refusal from there arrives as the task's result. */
tp_status tp_queue_post(tp_queue* queue, tp_script* script, uint64_t tag, tp_draft* draft,
                        int32_t format, const void* data, uint64_t size, tp_error** error);

/* Waits until none of the queue's tasks is waiting for room: TP_OK or TP_PENDING. */
tp_status tp_queue_wait_room(tp_queue* queue, int64_t timeout_ms);

enum { TP_CANCEL_UNSTARTED = 0, TP_CANCEL_ANY = 1 };
/* Returns 1 if this call ended the task with TP_CANCELLED. A map's tag stands for all its items. */
int32_t tp_queue_cancel(tp_queue* queue, uint64_t tag, int32_t mode);

/* Returns 1 if the task has started or ended, and 0 while it waits. */
int32_t tp_queue_started(tp_queue* queue, uint64_t tag);

/* Says that `count` more items of a stream were consumed. A stream pauses 16 items ahead. */
void tp_queue_ack(tp_queue* queue, uint64_t tag, int32_t count);

enum { TP_WATCH_READY = 0, TP_WATCH_CLOSED = 1, TP_WATCH_ROOM = 16 };
/* Delivers a TP_EVENT_RESULT with this tag when tp_ready or tp_join would return, or when the pool
 * holds fewer tasks than its `max_work`. */
tp_status tp_queue_watch(tp_queue* queue, int32_t milestone, uint64_t tag, tp_error** error);

/* As tp_reload. Its outcome is a TP_EVENT_RESULT with this tag. */
tp_status tp_queue_reload(tp_queue* queue, uint64_t tag, tp_error** error);

enum {
  TP_TOPIC_TASKS = 1,  /* TP_EVENT_TASKS, for the tasks of any queue of this pool's handle */
  TP_TOPIC_WORKERS = 2 /* TP_EVENT_WORKER_START and TP_EVENT_WORKER_EXIT */
};
/* From now on the queue gets the events of these topics and no others, under `tag`. They come
 * before the results that they are about. While 16 MiB wait undrained, more are dropped. */
tp_status tp_queue_listen(tp_queue* queue, int32_t topics, uint64_t tag, tp_error** error);

/* A new descriptor, which the caller closes. It is readable while events wait, and now and then
 * when none do. Answer it with tp_queue_drain. */
tp_status tp_queue_descriptor(tp_queue* queue, int32_t* descriptor, tp_error** error);

/* A `timeout_ms` for an event loop that saves system calls by polling while it is busy: the call
 * spins for some microseconds at most. The caller reads the descriptor empty itself, and may rely
 * on it only from a call that found nothing until its next drain or submit. */
enum { TP_SPIN = -2 };

/* On Windows a descriptor is a handle, which no event loop can wait for. These work on every
 * system, and for a worker's descriptor too. */

/* 1 if it is readable within `timeout_ms` (-1: no limit), or else 0. It reads nothing. */
int32_t tp_descriptor_wait(int32_t descriptor, int64_t timeout_ms);
/* Reads it empty. 0 once its other end has hung up, or else 1. */
int32_t tp_descriptor_clear(int32_t descriptor);
void tp_descriptor_close(int32_t descriptor);

/* A stand-in for the descriptor, of which it has one at most: a new socket, which the caller
 * closes. Whenever that is readable, the caller reads it empty, and then calls tp_descriptor_clear.
 */
tp_status tp_descriptor_socket(int32_t descriptor, int64_t* socket, tp_error** error);
/* The same as a named pipe, which the caller opens once. The name needs 64 bytes at most. It is ""
 * on Unix, where the descriptor itself will do. */
tp_status tp_descriptor_pipe(int32_t descriptor, char* name, uint64_t capacity, tp_error** error);

/* Takes all waiting events as the queue's batch, and returns how many there are. The batch and
 * its payloads live until the next drain. */
int32_t tp_queue_drain(tp_queue* queue, int64_t timeout_ms);

enum {
  TP_EVENT_RESULT = 0,   /* a task's last event; after a failure, the payload is an error record */
  TP_EVENT_ITEM = 1,     /* from a task with the option `stream` */
  TP_EVENT_PROGRESS = 2, /* from a task with the option `progress` */
  TP_EVENT_START_THREAD = 3, /* `isolation: "thread"`: start a runner, with the tag as its ticket */
  TP_EVENT_STOP_THREAD = 4,  /* ... and terminate it */
  TP_EVENT_CALLER_RUNS = 5,  /* see tp_queue_post */
  TP_EVENT_OUTCOME = 6,      /* from a map: one item's result, or the error of one or more */
  TP_EVENT_RESULTS = 7,      /* from a map: the results of neighbouring items, as a list */
  TP_EVENT_STDOUT = 8, /* from a task with the option `output`: a line of text, without its end */
  TP_EVENT_STDERR = 9,
  TP_EVENT_LOG = 10,          /* from a task with the option `logs`: a value that its runner sent */
  TP_EVENT_REPLY = 11,        /* from a task with the option `broadcast`: one worker's result */
  TP_EVENT_TASKS = 12,        /* tasks that have ended: see below */
  TP_EVENT_WORKER_START = 13, /* a MessagePack map (docs/observing.md) */
  TP_EVENT_WORKER_EXIT = 14
};
/* The payload of TP_EVENT_TASKS is a script's path and a function's name, each ending in a zero
 * byte, then zeros up to a multiple of 8, then a record of this size for each task: uint64 id;
 * double started_ms (on the monotonic clock), wait_ms, load_ms (part of the wait) and run_ms; int32
 * status, worker (its number in the pool, or 0 if the task never ran), pid and tries. */
enum { TP_TASK_RECORD_SIZE = 56 };

/* Reads one event of the batch. Any of the outputs may be NULL. */
tp_status tp_queue_event(tp_queue* queue, int32_t index, uint64_t* tag, int32_t* type,
                         tp_status* status, int32_t* format, const void** data, uint64_t* size);

/* Which items of its map an event is about: `count` of them, from `position`, which starts at 0.
 * Lines and logs have only a position. */
void tp_queue_items(tp_queue* queue, int32_t index, uint64_t* position, int32_t* count);

/* The status of one event of the batch, with its error if it reports a failure. */
tp_status tp_queue_status(tp_queue* queue, int32_t index, tp_error** error);

/* For an FFI whose calls are costly: copies events from `first` on into `buffer` while they fit,
 * and returns how many did. Each starts at a multiple of 8: uint64 tag, uint32 size, uint8 type,
 * uint8 status, uint8 format, a zero byte, then the payload. If none fits, the first one's 16
 * bytes still tell its size. */
int32_t tp_queue_pack(tp_queue* queue, int32_t first, void* buffer, uint64_t capacity);

/* Answers TP_EVENT_START_THREAD, once that thread has ended. `reason` may be NULL. */
void tp_queue_thread_ended(tp_queue* queue, uint64_t ticket, const char* reason);

/* ---- Drafts: a value, written where its reader will find it ---- */

/* One thread at a time uses a draft, for any number of values in turn. The caller frees it. */
tp_status tp_draft_create(tp_pool* pool, tp_draft** draft, tp_error** error);
void tp_draft_free(tp_draft* draft);

/* TP_BAD_VALUE, before anything is copied, if the value would pass `max_value_size`. */
tp_status tp_draft_append(tp_draft* draft, const void* data, uint64_t size, tp_error** error);

/* As tp_draft_append, for bytes that the caller then writes at *room, before its next call. */
tp_status tp_draft_extend(tp_draft* draft, uint64_t size, void** room, tp_error** error);

/* Drops the bytes, terms, context and shares. */
void tp_draft_clear(tp_draft* draft);

/* The task options that may differ for each task, in place of its script's. A NULL key, and a
 * number that is NaN, leave the script's own. Infinity is no limit. An integer key is its digits.
 */
tp_status tp_draft_terms(tp_draft* draft, const void* key, uint64_t key_size, double priority,
                         double timeout_ms, double queue_timeout_ms, double grace_ms,
                         double retries, tp_error** error);

enum { TP_MAX_CONTEXT_SIZE = 32768 };
/* The task's `context`, in place of its script's: the text of a JSON object. */
tp_status tp_draft_context(tp_draft* draft, const void* json, uint64_t size, tp_error** error);

/* Says that the value refers to a shared one, which then lasts until the task has ended.
 * TP_INVALID for a share of another pool. */
tp_status tp_draft_attach(tp_draft* draft, tp_share* share, tp_error** error);

/* ---- Maps: one script over many items ---- */

/* A map sends its items in batches, and still treats each as a task of its own. Its queue gets
 * their outcomes in order, as TP_EVENT_OUTCOME and TP_EVENT_RESULTS under the map's tag, and any
 * progress. Last comes one TP_EVENT_RESULT: TP_OK, or why the map took no more items.
 *
 * A list holds values one after another, each as uint32 size, uint8 format, then its bytes. */
enum {
  TP_MAP_UNORDERED = 1, /* give outcomes as they come */
  TP_MAP_SETTLE = 2     /* go on after a failure; without this, that is the last outcome */
};

/* Each item gets the terms and shares of `draft` (may be NULL), which is empty afterwards. `window`
 * is how many items may be added but not yet given out; with 0 the map finds that out, and holds a
 * bounded number of bytes. `batch` hints at the items in a batch, or is 0.
 * One thread at a time uses a map. The caller frees it, before its queue. */
tp_status tp_map_create(tp_queue* queue, tp_script* script, uint64_t tag, tp_draft* draft,
                        int32_t flags, int64_t window, int64_t batch, tp_map** map,
                        tp_error** error);

/* Says that `given` more outcomes were given out, and returns how many items to add now. It is -1
 * once the map takes no more. Ask after each of its events: a list of no results only says that
 * there may be room. A caller that wants all its input submitted at once may add more. */
int64_t tp_map_room(tp_map* map, int64_t given);

/* Adds the next item, as tp_queue_post does. An item that is refused gets that as its outcome. So
 * the only failures here end the map, such as TP_CLOSED. An item never waits for a batch to fill:
 * it goes with the queue's next drain, or within about a millisecond. */
tp_status tp_map_add(tp_map* map, tp_draft* draft, int32_t format, const void* data, uint64_t size,
                     tp_error** error);

/* The same for each value of a list, for an FFI whose calls are costly. */
tp_status tp_map_add_list(tp_map* map, const void* data, uint64_t size, tp_error** error);

/* Adds an item that has failed already, such as one that could not be encoded. */
void tp_map_add_failure(tp_map* map, const tp_error* failure);

/* Says that the input has ended. */
void tp_map_end(tp_map* map);

/* Cancels what is left. With TP_CANCEL_UNSTARTED, the items that have started finish, detached.
 * Events of the map that the queue has not drained are dropped, and its tag is free again. */
void tp_map_free(tp_map* map, int32_t mode);

/* ---- Shared values: stored once, and mapped by each worker that needs them ---- */

/* Stores a JSON or MessagePack value. Tasks get its bytes and typed arrays mapped, not copied. With
 * `writable`, all see what any of them writes there. The caller frees *share. */
tp_status tp_share_value(tp_pool* pool, int32_t format, const void* data, uint64_t size,
                         int32_t writable, tp_share** share, tp_error** error);

/* JSON text that stands for the value, anywhere in a JSON argument. Lives as long as the share. */
const char* tp_share_json(const tp_share* share);

/* Below 2^53. In MessagePack, extension 0x51 with these 8 bytes, little-endian, stands for the
 * value, together with tp_draft_attach. */
uint64_t tp_share_id(const tp_share* share);

int32_t tp_share_writable(const tp_share* share);

/* The memory goes once the last task that refers to it has ended, and its last view is freed. */
void tp_share_free(tp_share* share);

/* For bindings, a share in steps: create it, add each buffer, describe the value, and seal it. */
tp_status tp_share_create(tp_pool* pool, int32_t writable, tp_share** share, tp_error** error);
/* Gives the buffer's offset in the share, a multiple of 64. NULL `data` adds zeros. */
tp_status tp_share_add(tp_share* share, const void* data, uint64_t size, uint64_t* offset,
                       tp_error** error);
/* The value as `language` reads it; or, with NULL, as MessagePack for all others. There, extension
 * 0x52 stands for a buffer that was added (docs/values.md). */
tp_status tp_share_describe(tp_share* share, const char* language, int32_t format, const void* data,
                            uint64_t size, tp_error** error);
/* `obstacle` says why there is no description for other languages, or is NULL. */
tp_status tp_share_seal(tp_share* share, const char* obstacle, tp_error** error);

/* The description that `language` (may be NULL) reads. Lives as long as the share. */
tp_status tp_share_content(tp_share* share, const char* language, int32_t* format,
                           const void** data, uint64_t* size, tp_error** error);

enum {
  TP_VIEW_SHARED = 0, /* the memory itself; writing to it is a fault unless the share is writable */
  TP_VIEW_PRIVATE = 1 /* a copy of one's own, which takes memory only where it is written */
};
/* Maps a sealed share. The view outlives the share and a fork. The caller frees it. */
tp_status tp_share_view(tp_share* share, int32_t mode, tp_view** view, tp_error** error);
/* Where the share's offsets count from, and its size. */
void tp_view_memory(tp_view* view, void** memory, uint64_t* size);
/* Undoes what was written to a private view. */
void tp_view_reset(tp_view* view);
void tp_view_free(tp_view* view);

/* Copies bytes, and is several times faster than memcpy for megabytes into fresh memory. */
void tp_copy(void* target, const void* data, uint64_t size);

/* ---- Shared pools ---- */

/* Serves the pool named by the option `shared`, on the calling thread. It drains and returns
 * when `stop_descriptor` (-1: none) turns readable, or after `linger_ms` (-1: never) without a
 * client. On tp_shared_stop it cancels its tasks, and returns.
 * TP_OVERLOADED if that pool has a server already. On Windows the
 * descriptor may be the handle of an event. */
tp_status tp_serve(const char* options, int64_t linger_ms, int32_t stop_descriptor,
                   tp_error** error);

/* As tp_stats, for a running shared pool. Starts no server: TP_DISCONNECTED if there is none. */
tp_status tp_shared_stats(const char* name, char** json, tp_error** error);

/* As tp_reload without a limit, for a running shared pool. */
tp_status tp_shared_reload(const char* name, tp_error** error);

/* Cancels a shared pool's tasks, and waits for its server to end. */
tp_status tp_shared_stop(const char* name, tp_error** error);

#ifdef __cplusplus
}
#endif
#endif
