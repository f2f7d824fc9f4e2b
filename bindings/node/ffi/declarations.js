'use strict';
// The C ABI, for the FFIs: the addon has its types from the headers. A handle crosses as a 64-bit
// number, and an output is written into a Buffer.

const { Object, process } = require('../globals.js');

/** @typedef {'void' | 'int32' | 'int64' | 'uint64' | 'double' | 'string' | 'buffer'} CType */

/** @type {Record<string, string | undefined>} */
const LIBRARY_NAMES = { win32: 'polypool.dll', darwin: 'libpolypool.0.dylib' };
const LIBRARY_NAME = LIBRARY_NAMES[process.platform] ?? 'libpolypool.so.0';

const handle = 'uint64';
const status = 'int32';
const out = 'buffer';
const error = 'buffer';
/** @type {[CType, CType]} The data, and its size. */
const bytes = ['buffer', 'uint64'];
/** @type {[CType, CType, CType]} The format, the data, and its size. */
const value = ['int32', ...bytes];
/** @type {CType[]} Priority, timeout, queue timeout, grace and retries. */
const terms = ['double', 'double', 'double', 'double', 'double'];

/** @satisfies {Record<string, [CType, ...CType[]]>} The result, then the parameters. */
const declarations = {
  tp_version: ['string'],
  tp_status_name: ['string', status],
  tp_option_table: ['string'],
  tp_text_free: ['void', handle],
  tp_register_host: [status, 'string', 'string'],
  tp_describe_host: [status, 'string', 'string', error],
  tp_value_json: [status, ...bytes, 'string', out, error],
  tp_library_first: ['string'],
  tp_copy: ['void', 'buffer', ...bytes],

  tp_error_create: [handle, status],
  tp_error_read: [handle, status, ...bytes],
  tp_error_get: ['void', handle, 'int32', out, out],
  tp_error_set: ['void', handle, 'int32', ...bytes],
  tp_error_add_field: ['void', handle, 'string', ...bytes],
  tp_error_add_cause: [handle, handle],
  tp_error_message: ['string', handle],
  tp_error_type: ['string', handle],
  tp_error_cause: [handle, handle],
  tp_error_exit_code: ['int32', handle],
  tp_error_signal: ['int32', handle],
  tp_error_free: ['void', handle],

  tp_create: [status, 'string', out, error],
  tp_global: [status, out, error],
  tp_global_configure: [status, 'string', error],
  tp_warning: ['string', handle],
  tp_stats: [status, handle, 'string', out, error],
  tp_limit: ['int64', handle, 'int32'],
  tp_close: [status, handle, 'int64', error],
  tp_destroy: ['void', handle],

  tp_script_find: [status, handle, 'string', 'string', 'string', out, error],
  tp_script_language: ['string', handle],

  tp_queue_create: [status, handle, 'string', out, error],
  tp_queue_free: ['void', handle],
  tp_queue_submit: [status, handle, handle, 'uint64', ...value, error],
  tp_queue_post: [status, handle, handle, 'uint64', handle, ...value, error],
  tp_queue_cancel: ['int32', handle, 'uint64', 'int32'],
  tp_queue_started: ['int32', handle, 'uint64'],
  tp_queue_ack: ['void', handle, 'uint64', 'int32'],
  tp_queue_watch: [status, handle, 'int32', 'uint64', error],
  tp_queue_reload: [status, handle, 'uint64', error],
  tp_queue_listen: [status, handle, 'int32', 'uint64', error],
  tp_queue_descriptor: [status, handle, out, error],
  tp_queue_drain: ['int32', handle, 'int64'],
  tp_queue_event: [status, handle, 'int32', out, out, out, out, out, out],
  tp_queue_items: ['void', handle, 'int32', out, out],
  tp_queue_pack: ['int32', handle, 'int32', ...bytes],
  tp_queue_thread_ended: ['void', handle, 'uint64', 'string'],
  tp_queue_errand: [status, handle, 'uint64', out, error],
  tp_errand_free: ['void', handle],

  tp_descriptor_pipe: [status, 'int32', out, 'uint64', error],
  tp_descriptor_clear: ['int32', 'int32'],
  tp_descriptor_close: ['void', 'int32'],

  tp_draft_create: [status, handle, out, error],
  tp_draft_free: ['void', handle],
  tp_draft_extend: [status, handle, 'uint64', out, error],
  tp_draft_clear: ['void', handle],
  tp_draft_terms: [status, handle, ...bytes, ...terms, error],
  tp_draft_context: [status, handle, ...bytes, error],
  tp_draft_attach: [status, handle, handle, error],

  tp_map_create: [status, handle, handle, 'uint64', handle, 'int32', 'int64', 'int64', out, error],
  tp_map_room: ['int64', handle, 'int64'],
  tp_map_add: [status, handle, handle, ...value, error],
  tp_map_add_list: [status, handle, ...bytes, error],
  tp_map_add_failure: ['void', handle, handle],
  tp_map_end: ['void', handle],
  tp_map_free: ['void', handle, 'int32'],

  tp_share_create: [status, handle, 'int32', out, error],
  tp_share_add: [status, handle, ...bytes, out, error],
  tp_share_describe: [status, handle, 'string', ...value, error],
  tp_share_seal: [status, handle, 'string', error],
  tp_share_id: ['uint64', handle],
  tp_share_writable: ['int32', handle],
  tp_share_content: [status, handle, 'string', out, out, out, error],
  tp_share_view: [status, handle, 'int32', out, error],
  tp_share_free: ['void', handle],
  tp_view_memory: ['void', handle, out, out],
  tp_view_reset: ['void', handle],
  tp_view_free: ['void', handle],

  tp_worker_open: [status, 'uint64', out, error],
  tp_worker_config: ['void', handle, out, out],
  tp_worker_value_limit: ['int64', handle],
  tp_worker_concurrency: ['int32', handle],
  tp_worker_descriptor: [status, handle, out, error],
  tp_worker_step_pack: ['int32', handle, 'int64', ...bytes],
  tp_worker_script: ['string', handle, 'int32'],
  tp_worker_function: ['string', handle, 'int32'],
  tp_worker_draft: [status, handle, out, error],
  tp_worker_share: [status, handle, 'uint64', out, error],
  tp_worker_forgotten: ['uint64', handle],
  tp_worker_last_words: ['void', handle, ...bytes],
  tp_worker_print: ['void', 'int32', ...bytes],
  tp_note_source: ['void', 'string'],
  tp_job_id: ['uint64', handle, 'int32'],
  tp_job_context: ['void', handle, 'int32', out, out],
  tp_job_wants: ['int32', handle, 'int32', 'int32'],
  tp_job_print: ['void', handle, 'int32', 'int32', ...bytes],
  tp_job_loaded: ['void', handle, 'int32'],
  tp_job_cancelled: ['int32', handle, 'int32'],
  tp_job_wait_room: [status, handle, 'int32', 'int64'],
  tp_job_post: [status, handle, 'int32', 'int32', handle, ...value, error],
  tp_job_raise: ['void', handle, 'int32', handle],
};

/** The constants of polypool.h and polypool_worker.h, without their TP_. */
const TP = Object.freeze({
  OK: 0,
  PENDING: 1,
  INVALID: 2,
  SCRIPT_ERROR: 4,
  BAD_VALUE: 5,
  SYSTEM: 13,
  MAX_DEPTH: 500,
  MAX_FIELD_SIZE: 1048576,
  SPIN: -2,
  LIMIT_VALUE_SIZE: 0,
  FORMAT_MSGPACK: 0,
  FORMAT_NATIVE: 2,
  PART_MESSAGE: 0,
  PART_TYPE: 1,
  PART_STACK: 2,
  PART_NATIVE: 3,
  PART_FIELDS: 4,
  PART_RECORD: 5,
  CANCEL_ANY: 1,
  WATCH_READY: 0,
  WATCH_CLOSED: 1,
  WATCH_ROOM: 16,
  EVENT_RESULT: 0,
  EVENT_ITEM: 1,
  EVENT_PROGRESS: 2,
  EVENT_START_THREAD: 3,
  EVENT_STOP_THREAD: 4,
  EVENT_CALLER_RUNS: 5,
  EVENT_OUTCOME: 6,
  EVENT_RESULTS: 7,
  EVENT_STDOUT: 8,
  EVENT_STDERR: 9,
  EVENT_REPLY: 11,
  EVENT_TASKS: 12,
  EVENT_WORKER_START: 13,
  EVENT_WORKER_EXIT: 14,
  TOPIC_TASKS: 1,
  TOPIC_WORKERS: 2,
  TASK_RECORD_SIZE: 56,
  MAP_UNORDERED: 1,
  MAP_SETTLE: 2,
  VIEW_SHARED: 0,
  VIEW_PRIVATE: 1,
  STEP_NOTHING: 0,
  STEP_CALL: 1,
  STEP_NOTICE: 2,
  STEP_EXIT: 3,
  STEP_STREAM: 4,
  STEP_LOAD: 5,
  STEP_PRELOAD: 6,
  STEP_FORGET: 7,
});

module.exports = { LIBRARY_NAME, declarations, TP };
