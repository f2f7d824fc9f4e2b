'use strict';
// From a claimed job to its answer.

const { current, within } = require('../current-task.js');
const { c, TP, failure, check } = require('../ffi/index.js');
const { encode, decode } = require('../values/index.js');
const { encodeError } = require('../values/error-records.js');

const HEADER = 16;
const scratch = Buffer.alloc(64 << 10);

/** Marks an error as a failure to send a value, not one that the script threw. */
class BadItem extends Error {}

/** What a script sees as its current task. */
class Job {
  /** @type {AbortController | undefined} */
  #controller;
  /** @type {(() => void) | undefined} */
  #onNotice;
  #jobs;
  #isFinished = false;
  #wasCancelled = false;

  /**
   * @param {Jobs} jobs
   * @param {number} id
   * @param {boolean} native Whether the caller runs JavaScript.
   */
  constructor(jobs, id, native) {
    this.#jobs = jobs;
    this.id = id;
    this.native = native;
  }

  get cancelled() {
    // A finished job's number may belong to another by now.
    return (this.#wasCancelled ||=
      !this.#isFinished && c.tp_job_cancelled(this.#jobs.worker, this.id) === 1);
  }

  get signal() {
    this.#controller ??= new AbortController();
    if (this.cancelled) this.#controller.abort();
    return this.#controller.signal;
  }

  /** @param {unknown} message */
  progress(message) {
    if (!this.#isFinished) this.#send(TP.EVENT_PROGRESS, message, 'progress');
  }

  /**
   * @param {number} type
   * @param {unknown} value
   * @param {string} name
   */
  #send(type, value, name) {
    const { format, bytes } = encode(value, this.native, name, this.#jobs.valueLimit);
    check(c.tp_job_send(this.#jobs.worker, this.id, type, format, bytes, bytes.length, failure));
  }

  notice() {
    if (this.cancelled) this.#controller?.abort();
    this.#onNotice?.();
  }

  /** @param {any} items */
  async sendItems(items) {
    if (typeof items !== 'object' || !(items?.[Symbol.asyncIterator] || items?.[Symbol.iterator])) {
      throw new TypeError('the function of a stream must be a generator, or return an iterable');
    }
    for await (const item of items) {
      let room;
      while ((room = c.tp_job_wait_room(this.#jobs.worker, this.id, 0)) === TP.PENDING) {
        await new Promise((resolve) => (this.#onNotice = () => resolve(undefined)));
      }
      if (room !== TP.OK) return;
      try {
        this.#send(TP.EVENT_ITEM, item, 'item');
      } catch (error) {
        throw new BadItem(/** @type {Error} */ (error).message);
      }
    }
  }

  /** @param {unknown} value */
  succeed(value) {
    let payload;
    try {
      payload = encode(value, this.native, 'result', this.#jobs.valueLimit);
    } catch (error) {
      return this.fail(TP.BAD_VALUE, error);
    }
    this.#finish(TP.OK, payload.format, payload.bytes);
  }

  /**
   * @param {number} status
   * @param {unknown} error
   */
  fail(status, error) {
    this.#finish(status, TP.FORMAT_MSGPACK, encodeError(error, this.native));
  }

  /**
   * @param {number} status
   * @param {number} format
   * @param {Buffer} bytes
   */
  #finish(status, format, bytes) {
    this.#isFinished = true;
    current.task = undefined;
    c.tp_job_finish(this.#jobs.worker, this.id, status, format, bytes, bytes.length);
  }
}

class Jobs {
  /** @type {((arg?: unknown) => any)[]} By entry. */
  #functions = [];
  /** @type {Set<Job>} */
  #waiting = new Set();
  #scripts;
  #onFinish;
  #overlap;

  /**
   * @param {number} worker
   * @param {import('../scripts.js').Instance} scripts
   * @param {() => void} onFinish Called after a job that did not finish at once.
   */
  constructor(worker, scripts, onFinish) {
    this.worker = worker;
    this.valueLimit = c.tp_worker_value_limit(worker);
    this.#overlap = c.tp_worker_concurrency(worker) > 1;
    this.#scripts = scripts;
    this.#onFinish = onFinish;
  }

  /** @returns {boolean} Whether the job has finished already. */
  start() {
    let buffer = scratch;
    if (!c.tp_worker_pack(this.worker, buffer, buffer.length)) {
      buffer = Buffer.allocUnsafeSlow(HEADER + buffer.readUInt32LE(8));
      c.tp_worker_pack(this.worker, buffer, buffer.length);
    }
    const entry = buffer.readUInt32LE(4);
    const flags = buffer[12];
    const format = buffer[13];
    const job = new Job(this, buffer.readUInt32LE(0), format !== TP.FORMAT_MSGPACK);
    let arg;
    try {
      const end = HEADER + buffer.readUInt32LE(8);
      if (!(flags & TP.JOB_LOAD_ONLY))
        arg = decode(format, buffer, HEADER, end, buffer !== scratch, 'arg');
    } catch (error) {
      return (job.fail(TP.BAD_VALUE, error), true);
    }
    const pending =
      flags & TP.JOB_FIRST
        ? this.#loadAndCall(job, entry, flags, arg)
        : this.#call(job, entry, flags, arg);
    if (!pending) return true;
    this.#waiting.add(job);
    void pending.then(() => {
      this.#waiting.delete(job);
      this.#onFinish();
    });
    return false;
  }

  /** @returns {false} What it woke needs a turn of the event loop. */
  notice() {
    for (const job of this.#waiting) job.notice();
    return false;
  }

  /**
   * @param {Job} job
   * @param {number} entry
   * @param {number} flags
   * @param {unknown} arg
   */
  async #loadAndCall(job, entry, flags, arg) {
    const path = c.tp_worker_script(this.worker, entry);
    try {
      if (flags & TP.JOB_LOAD_ONLY) return (await this.#scripts.load(path), job.succeed(null));
      this.#functions[entry] = await this.#scripts.entry(
        path,
        c.tp_worker_function(this.worker, entry),
      );
    } catch (error) {
      return job.fail(TP.LOAD_FAILED, error);
    }
    c.tp_job_begin(this.worker, job.id);
    await this.#call(job, entry, flags, arg);
  }

  /**
   * @param {Job} job
   * @param {number} entry
   * @param {number} flags
   * @param {unknown} arg
   * @returns {Promise<void> | void} A promise unless the job has finished.
   */
  #call(job, entry, flags, arg) {
    const body = this.#functions[entry];
    const call =
      flags & TP.JOB_STREAM ? async () => job.sendItems(await body(arg)) : () => body(arg);
    let result;
    try {
      result = this.#overlap ? within(job, call) : ((current.task = job), call());
      if (typeof result?.then === 'function') {
        return Promise.resolve(result).then(
          (value) => job.succeed(value),
          (error) => job.fail(error instanceof BadItem ? TP.BAD_VALUE : TP.SCRIPT_ERROR, error),
        );
      }
    } catch (error) {
      return job.fail(TP.SCRIPT_ERROR, error);
    }
    job.succeed(result);
  }
}

module.exports = { Jobs };
