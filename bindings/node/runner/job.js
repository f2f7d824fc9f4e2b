'use strict';
// One running job, and all that it sends back.

const { c, TP, output, outputSize, failure, check, viewOfOutput } = require('../ffi/index.js');
const { AbortController, Promise, Symbol, TypeError } = require('../globals.js');
const { withLibraryError } = require('../values/errors.js');
const { encode, decode } = require('../values/index.js');

/**
 * @typedef {object} Outlet A worker's way back to its callers.
 * @property {number} worker
 * @property {import('../values/draft.js').Instance} draft
 * @property {Record<'native' | 'portable', import('../values/writer.js').Route>} routes
 * @property {import('./steps.js').Surroundings} surroundings
 */

/** What a script sees of its job. */
class Task {
  #job;

  /** @param {Job} job */
  constructor(job) {
    this.#job = job;
  }

  get cancelled() {
    return this.#job.isCancelled();
  }

  get signal() {
    return this.#job.signal();
  }

  get id() {
    return this.#job.identity().id;
  }

  get context() {
    return this.#job.identity().context;
  }

  /** @param {unknown} message */
  progress(message) {
    if (!this.#job.isFinished) check(this.#job.post(TP.EVENT_PROGRESS, message, 'progress'));
  }
}

class Job {
  isFinished = false;
  /** @type {import('./shares.js').Loans | undefined} The shared values in its argument. */
  loans;
  /** @type {Task | undefined} */
  #task;
  /** @type {InstanceType<typeof AbortController> | undefined} */
  #controller;
  /** @type {(() => void) | undefined} */
  #onNotice;
  /** @type {{id: number, context: Record<string, any>} | undefined} */
  #identity;
  #wasCancelled = false;
  #outlet;
  #id;
  #route;

  /**
   * @param {Outlet} outlet
   * @param {number} id
   * @param {number} format That of its argument, which tells whether its caller runs JavaScript.
   */
  constructor(outlet, id, format) {
    this.#outlet = outlet;
    this.#id = id;
    this.#route = format === TP.FORMAT_MSGPACK ? outlet.routes.portable : outlet.routes.native;
  }

  get task() {
    return (this.#task ??= new Task(this));
  }

  identity() {
    if (this.#identity || this.isFinished) return this.#identity ?? { id: 0, context: {} };
    const { worker } = this.#outlet;
    c.tp_job_context(worker, this.#id, output, outputSize);
    const bytes = viewOfOutput();
    const context =
      bytes.length > 0 ? decode(TP.FORMAT_MSGPACK, bytes, 0, bytes.length, 'context') : {};
    this.#identity = { id: c.tp_job_id(worker, this.#id), context };
    return this.#identity;
  }

  /** Whether what it prints goes to its caller. */
  isOverheard() {
    return !this.isFinished && c.tp_job_wants(this.#outlet.worker, this.#id, TP.EVENT_STDOUT) === 1;
  }

  /**
   * @param {number} fd
   * @param {Uint8Array} bytes
   */
  print(fd, bytes) {
    c.tp_job_print(this.#outlet.worker, this.#id, fd, bytes, bytes.length);
  }

  isCancelled() {
    // A finished job's number may belong to another by now.
    if (!this.isFinished)
      this.#wasCancelled ||= c.tp_job_cancelled(this.#outlet.worker, this.#id) === 1;
    return this.#wasCancelled;
  }

  signal() {
    this.#controller ??= new AbortController();
    if (this.isCancelled()) this.#controller.abort();
    return this.#controller.signal;
  }

  /** The job may have been cancelled, or its stream may have room. */
  notice() {
    if (this.isCancelled()) this.#controller?.abort();
    this.#onNotice?.();
  }

  /**
   * Throws if the value cannot be encoded.
   * @param {number} type
   * @param {unknown} value
   * @param {string} name
   * @returns {number} The library's status. A result's failure goes to the caller, not here.
   */
  post(type, value, name) {
    const { worker, draft, surroundings } = this.#outlet;
    const payload = encode(value, this.#route, name);
    const filled = draft.fill(payload);
    if (payload.parcel) this.#sendParcel(payload.parcel);
    if (payload.parts) surroundings.onLargeValue?.(payload.size);
    const { format, chunk, position } = payload;
    const error = type === TP.EVENT_RESULT ? null : failure;
    return c.tp_job_post(worker, this.#id, type, filled, format, chunk, position, error);
  }

  /** @param {import('../values/parcel.js').Instance} parcel */
  #sendParcel(parcel) {
    try {
      this.#outlet.surroundings.parcels?.send(parcel);
    } catch (error) {
      this.#outlet.draft.clear();
      throw error;
    }
  }

  /** @param {any} items */
  async sendItems(items) {
    if (typeof items !== 'object' || !(items?.[Symbol.asyncIterator] || items?.[Symbol.iterator]))
      throw new TypeError('the function of a stream must be a generator, or return an iterable');
    /** @type {{error: unknown} | undefined} */
    let unsent;
    for await (const item of items) {
      if (!(await this.#hasRoom())) break;
      try {
        check(this.post(TP.EVENT_ITEM, item, 'item'));
      } catch (error) {
        unsent = { error };
        break;
      }
    }
    if (unsent) this.fail(TP.BAD_VALUE, unsent.error);
  }

  /** @returns {Promise<boolean>} False once nobody wants more items. */
  async #hasRoom() {
    for (;;) {
      const status = c.tp_job_wait_room(this.#outlet.worker, this.#id, 0);
      if (status !== TP.PENDING) return status === TP.OK;
      await new Promise((resolve) => {
        this.#onNotice = () => resolve(undefined);
      });
    }
  }

  /** @param {unknown} value */
  succeed(value) {
    if (this.isFinished) return;
    try {
      this.post(TP.EVENT_RESULT, value, 'result');
    } catch (error) {
      return this.fail(TP.BAD_VALUE, error);
    }
    this.#finish();
  }

  /**
   * @param {number} status
   * @param {unknown} thrown
   */
  fail(status, thrown) {
    withLibraryError(status, thrown, this.#route.native, (error) =>
      c.tp_job_raise(this.#outlet.worker, this.#id, error),
    );
    this.#finish();
  }

  #finish() {
    this.isFinished = true;
    this.loans?.forEach((loan) => loan.giveBack());
    this.loans = undefined;
  }
}

/** @typedef {Job} Instance */

module.exports = { Job };
