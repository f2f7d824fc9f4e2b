'use strict';
// The C ABI, once, for both FFI layers. A handle crosses as a 64-bit number, and an output is
// written into a Buffer.

/** @typedef {'void' | 'int32' | 'int64' | 'uint64' | 'string' | 'buffer'} CType */

const handle = 'uint64';
const status = 'int32';

/** @satisfies {Record<string, [CType, ...CType[]]>} The result, then the parameters. */
const declarations = {
  tp_version: ['string'],
  tp_status_name: ['string', status],
  tp_error_message: ['string', handle],
  tp_error_type: ['string', handle],
  tp_error_free: ['void', handle],
  tp_text_free: ['void', handle],
  tp_register_host: [status, 'string', 'string'],
  tp_value_json: [status, 'buffer', 'uint64', 'string', 'buffer', 'buffer'],

  tp_create: [status, 'string', 'buffer', 'buffer'],
  tp_global: [status, 'buffer', 'buffer'],
  tp_global_configure: [status, 'string', 'buffer'],
  tp_warning: ['string', handle],
  tp_stats: [status, handle, 'string', 'buffer', 'buffer'],
  tp_limit: ['int64', handle, 'int32'],
  tp_close: [status, handle, 'int64', 'buffer'],
  tp_destroy: ['void', handle],

  tp_prepare: [status, handle, 'string', 'string', 'buffer', 'buffer'],
  tp_script_language: ['string', handle],
  tp_script_free: ['void', handle],
  tp_queue_create: [status, handle, 'string', 'buffer', 'buffer'],
  tp_queue_free: ['void', handle],
  tp_queue_submit: [status, handle, handle, 'uint64', 'int32', 'buffer', 'uint64', 'buffer'],
  tp_queue_cancel: ['int32', handle, 'uint64', 'int32'],
  tp_queue_started: ['int32', handle, 'uint64'],
  tp_queue_ack: ['void', handle, 'uint64', 'int32'],
  tp_queue_watch: [status, handle, 'int32', 'uint64', 'buffer'],
  tp_queue_descriptor: [status, handle, 'buffer', 'buffer'],
  tp_queue_drain: ['int32', handle, 'int64'],
  tp_queue_pack: ['int32', handle, 'int32', 'buffer', 'uint64'],
  tp_queue_thread_ended: ['void', handle, 'uint64', 'string'],

  tp_worker_open: [status, 'uint64', 'buffer', 'buffer'],
  tp_worker_config: ['void', handle, 'buffer', 'buffer'],
  tp_worker_value_limit: ['int64', handle],
  tp_worker_concurrency: ['int32', handle],
  tp_worker_descriptor: [status, handle, 'buffer', 'buffer'],
  tp_worker_next: ['int32', handle, 'int64'],
  tp_worker_pack: ['int32', handle, 'buffer', 'uint64'],
  tp_worker_script: ['string', handle, 'int32'],
  tp_worker_function: ['string', handle, 'int32'],
  tp_worker_last_words: ['void', handle, 'buffer', 'uint64'],
  tp_worker_print: ['void', 'int32', 'buffer', 'uint64'],
  tp_job_begin: ['void', handle, 'int32'],
  tp_job_cancelled: ['int32', handle, 'int32'],
  tp_job_wait_room: [status, handle, 'int32', 'int64'],
  tp_job_send: [status, handle, 'int32', 'int32', 'int32', 'buffer', 'uint64', 'buffer'],
  tp_job_finish: ['void', handle, 'int32', status, 'int32', 'buffer', 'uint64'],
};

/** The constants of polypool.h and polypool_worker.h, without their TP_. */
const TP = Object.freeze({
  OK: 0,
  PENDING: 1,
  LOAD_FAILED: 3,
  SCRIPT_ERROR: 4,
  BAD_VALUE: 5,
  CANCELLED: 7,
  MAX_DEPTH: 500,
  SPIN: -2,
  LIMIT_VALUE_SIZE: 0,
  LIMIT_WINDOW: 1,
  FORMAT_MSGPACK: 0,
  FORMAT_NATIVE: 2,
  CANCEL_UNSTARTED: 0,
  CANCEL_ANY: 1,
  WATCH_READY: 0,
  WATCH_CLOSED: 1,
  EVENT_RESULT: 0,
  EVENT_ITEM: 1,
  EVENT_PROGRESS: 2,
  EVENT_START_THREAD: 3,
  EVENT_STOP_THREAD: 4,
  NEXT_NOTHING: 0,
  NEXT_JOB: 1,
  NEXT_NOTICE: 2,
  NEXT_EXIT: 3,
  JOB_FIRST: 1,
  JOB_LOAD_ONLY: 2,
  JOB_STREAM: 4,
});

module.exports = { declarations, TP };
