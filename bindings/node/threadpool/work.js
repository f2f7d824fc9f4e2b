'use strict';

const { EventEmitter } = require('node:events');
const { Set, String, setTimeout, clearTimeout, nextTurn } = require('../globals.js');
const { PoolError, hasCode } = require('../pool-error.js');
const { WORK_STATE } = require('./constants.js').constants;

/** The codes that nodejs-threadpool reports as a cancel. */
const DROPPED = new Set(['TP_CANCELLED', 'TP_DISCARDED']);

let lastId = 0;

/** One submitted task. It emits `done`, `error`, `timeout` and `cancel`. */
class Work extends EventEmitter {
  workId = ++lastId;
  /** @type {number | undefined} */
  #endState;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  #connection;
  #tag = 0;

  /**
   * @param {import('../client/connection.js').Instance} connection
   * @param {(listener: import('../client/connection.js').Listener) => number} submit Gives a tag.
   */
  constructor(connection, submit) {
    super();
    this.#connection = connection;
    /** @param {unknown} value */
    const resolve = (value) => this.#end(WORK_STATE.END, 'done', value);
    /** @param {unknown} error */
    const reject = (error) =>
      error instanceof PoolError && DROPPED.has(error.code)
        ? this.#end(WORK_STATE.CANCELED, 'cancel')
        : this.#end(WORK_STATE.END, 'error', String(error));
    try {
      this.#tag = submit({ resolve, reject });
    } catch (error) {
      if (!hasCode(error, 'TP_LOAD_FAILED')) throw error;
      reject(error);
    }
  }

  get state() {
    return (
      this.#endState ??
      (this.#connection.hasStarted(this.#tag) ? WORK_STATE.RUNNING : WORK_STATE.PENDDING)
    );
  }

  /** @param {number} ms From now. */
  setTimeout(ms) {
    this.clearTimeout();
    if (this.#endState !== undefined) return;
    this.#timer = setTimeout(() => {
      if (this.cancel()) this.emit('timeout');
    }, ms).unref();
  }

  clearTimeout() {
    clearTimeout(this.#timer);
  }

  /** @returns {boolean} Whether that ended the task. */
  cancel() {
    if (this.#endState !== undefined) return false;
    // A task that has just finished, or that runs in the caller, only loses its result.
    this.#connection.cancel(this.#tag);
    this.#end(WORK_STATE.CANCELED, 'cancel');
    return true;
  }

  /**
   * @param {number} state
   * @param {string} event
   * @param {unknown[]} values
   */
  #end(state, event, ...values) {
    if (this.#endState !== undefined) return;
    this.#endState = state;
    this.clearTimeout();
    // Later, since the caller may still be waiting for submit() to give it this object.
    void nextTurn().then(() => {
      if (this.listenerCount(event) > 0) this.emit(event, ...values);
    });
  }
}

module.exports = { Work };
