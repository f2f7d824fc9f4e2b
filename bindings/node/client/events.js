'use strict';
// The library's reports of tasks and workers, as a Pool's events.

const { c, TP, failure, check, numberIn } = require('../ffi/index.js');
const { DataView, Map, Math, Object, process } = require('../globals.js');
const { decode } = require('../values/index.js');
const { camelCase } = require('./option-names.js');

const TOPICS = new Map([
  ['task', TP.TOPIC_TASKS],
  ['workerStart', TP.TOPIC_WORKERS],
  ['workerExit', TP.TOPIC_WORKERS],
]);

/** Where a record of TP_EVENT_TASKS has each field. */
const AT = { ID: 0, WAIT: 16, RUN: 32, STATUS: 40, WORKER: 44, PID: 48, TRIES: 52 };

/** @type {string[]} By status. */
const statusNames = [];

class Events {
  /** @type {import('node:events').EventEmitter | undefined} Only held while it has listeners. */
  #emitter;
  #topics = 0;
  #queue;
  #tag;

  /**
   * @param {import('./queue.js').Instance} queue
   * @param {number} tag
   */
  constructor(queue, tag) {
    this.#queue = queue;
    this.#tag = tag;
  }

  /**
   * Asks the library for these events, and for no others.
   * @param {import('node:events').EventEmitter} emitter
   * @param {any[]} names
   */
  listen(emitter, names) {
    const topics = names.reduce((all, name) => all | (TOPICS.get(name) ?? 0), 0);
    if (topics === this.#topics || this.#queue.handle === 0) return;
    check(c.tp_queue_listen(this.#queue.handle, topics, this.#tag, failure));
    this.#topics = topics;
    this.#emitter = topics === 0 ? undefined : emitter;
    this.#queue.schedule();
  }

  /** @param {import('./queue.js').QueueEvent} event */
  deliver({ type, buffer, start, end }) {
    if (type === TP.EVENT_TASKS) return this.#emitTasks(buffer, start, end);
    const fields = Object.entries(decode(TP.FORMAT_MSGPACK, buffer, start, end, 'event'));
    const worker = Object.fromEntries(fields.map(([key, value]) => [camelCase(key), value]));
    this.#emit(type === TP.EVENT_WORKER_START ? 'workerStart' : 'workerExit', worker);
  }

  /**
   * @param {Buffer} buffer
   * @param {number} start
   * @param {number} end
   */
  #emitTasks(buffer, start, end) {
    const scriptEnd = buffer.indexOf(0, start);
    const nameEnd = buffer.indexOf(0, scriptEnd + 1);
    const script = buffer.toString('utf8', start, scriptEnd);
    const name = buffer.toString('utf8', scriptEnd + 1, nameEnd);
    const records = new DataView(buffer.buffer, buffer.byteOffset, end);
    const first = start + Math.ceil((nameEnd + 1 - start) / 8) * 8;
    for (let offset = first; offset < end; offset += TP.TASK_RECORD_SIZE) {
      const status = records.getInt32(offset + AT.STATUS, true);
      statusNames[status] ??= c.tp_status_name(status);
      this.#emit('task', {
        id: numberIn(buffer, offset + AT.ID),
        script,
        name,
        status: statusNames[status],
        waitMs: records.getFloat64(offset + AT.WAIT, true),
        runMs: records.getFloat64(offset + AT.RUN, true),
        worker: records.getInt32(offset + AT.WORKER, true),
        pid: records.getInt32(offset + AT.PID, true),
        tries: records.getInt32(offset + AT.TRIES, true),
      });
    }
  }

  /**
   * @param {string} name
   * @param {object} event
   */
  #emit(name, event) {
    try {
      this.#emitter?.emit(name, event);
    } catch (error) {
      // It is uncaught, as with any emitter. But the results in the same batch must still arrive.
      process.nextTick(() => {
        throw error;
      });
    }
  }
}

/** @typedef {Events} Instance */

module.exports = { Events };
