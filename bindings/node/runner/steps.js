'use strict';
// Does what the library says next: for a worker, or for an errand in the caller.

const {
  c,
  TP,
  output,
  outputSize,
  failure,
  numberIn,
  view,
  viewOfOutput,
} = require('../ffi/index.js');
const { Buffer, DataView, Set } = require('../globals.js');
const { Draft } = require('../values/draft.js');
const { decode } = require('../values/index.js');
const { current, within } = require('./current-task.js');
const { Job } = require('./job.js');

/** Where tp_worker_step_pack puts each field. */
const AT = { JOB: 0, ENTRY: 4, SIZE: 8, FORMAT: 12, IS_INLINE: 13, ADDRESS: 16, ARGUMENT: 24 };
const packed = Buffer.allocUnsafeSlow(32 << 10);
/** Quicker than Buffer's methods, which check their arguments. */
const fields = new DataView(packed.buffer);

/**
 * @typedef {object} Surroundings
 * @property {import('./scripts.js').Instance} scripts
 * @property {boolean} [runsOneAtATime]
 * @property {() => void} onSettled Called after a step that did not end at once.
 * @property {import('../values/parcel.js').Post} [parcels] For a thread of the caller's process.
 * @property {(size: number) => void} [onLargeValue]
 * @property {() => void} [onForget]
 */

/**
 * The pool's `worker_data`, and the `host`'s description of itself.
 * @param {number} worker
 */
function configOf(worker) {
  c.tp_worker_config(worker, output, outputSize);
  const bytes = viewOfOutput();
  return decode(TP.FORMAT_MSGPACK, bytes, 0, bytes.length, 'workerData');
}

class Steps {
  /** Whether the latest step left something that needs a turn of the event loop. */
  needsTurn = false;
  /** @type {((arg?: unknown) => any)[]} By entry. */
  #functions = [];
  /** @type {Set<InstanceType<typeof Job>>} */
  #waiting = new Set();
  /** @type {import('./shares.js').Instance | undefined} */
  #shares;
  /** @type {InstanceType<typeof Job> | undefined} The one whose argument is being read. */
  #reading;
  /** @type {import('../values/reader.js').Origin} */
  #origin = {
    share: (id) => this.#borrow(id),
    parcel: (id) => this.#surroundings.parcels?.receive(id),
  };
  #worker;
  #surroundings;
  #outlet;

  /**
   * @param {number} worker
   * @param {Surroundings} surroundings
   */
  constructor(worker, surroundings) {
    this.#worker = worker;
    this.#surroundings = surroundings;
    const limit = c.tp_worker_value_limit(worker);
    this.#outlet = {
      worker,
      surroundings,
      draft: new Draft(() => c.tp_worker_draft(worker, output, failure)),
      routes: {
        native: { native: true, limit, carriesParcels: surroundings.parcels !== undefined },
        portable: { native: false, limit },
      },
    };
  }

  get isBusy() {
    return this.#waiting.size > 0;
  }

  /** @returns {number} The step that was taken. */
  take() {
    const step = c.tp_worker_step_pack(this.#worker, TP.SPIN, packed, packed.length);
    this.needsTurn = false;
    if (step === TP.STEP_CALL || step === TP.STEP_STREAM) this.#call(step === TP.STEP_STREAM);
    else if (step === TP.STEP_LOAD || step === TP.STEP_PRELOAD) this.#load(step === TP.STEP_LOAD);
    else if (step === TP.STEP_NOTICE) this.#notice();
    else if (step === TP.STEP_FORGET) this.#forget();
    return step;
  }

  free() {
    this.#outlet.draft.free();
  }

  #newJob() {
    return new Job(this.#outlet, fields.getUint32(AT.JOB, true), packed[AT.FORMAT]);
  }

  /** @param {boolean} findsFunction */
  #load(findsFunction) {
    const { scripts } = this.#surroundings;
    const job = this.#newJob();
    const id = fields.getUint32(AT.JOB, true);
    const entry = fields.getUint32(AT.ENTRY, true);
    const path = c.tp_worker_script(this.#worker, entry);
    const name = c.tp_worker_function(this.#worker, entry);
    const load = async () => {
      if (findsFunction) this.#functions[entry] = await scripts.entry(path, name, job);
      else await scripts.load(path, job);
    };
    this.#await(job, load(), () => c.tp_job_loaded(this.#worker, id));
  }

  /** @param {boolean} isStream */
  #call(isStream) {
    const job = this.#newJob();
    const entry = this.#functions[fields.getUint32(AT.ENTRY, true)];
    const body = isStream
      ? async (/** @type {unknown} */ arg) => job.sendItems(await entry(arg))
      : entry;
    let arg;
    try {
      arg = this.#readArgument(job);
    } catch (error) {
      return job.fail(TP.BAD_VALUE, error);
    }
    if (this.#surroundings.runsOneAtATime) current.lone = job;
    let result;
    try {
      result = within(job, body, arg);
      if (typeof result?.then === 'function') {
        // A thenable may start its work in `then`, and that is the job's too.
        const promise = within(job, async (thenable) => thenable, result);
        return this.#await(job, promise, (value) => job.succeed(value));
      }
    } catch (error) {
      return job.fail(TP.SCRIPT_ERROR, error);
    }
    job.succeed(result);
  }

  /** @param {InstanceType<typeof Job>} job */
  #readArgument(job) {
    const size = fields.getUint32(AT.SIZE, true);
    const format = packed[AT.FORMAT];
    this.#reading = job;
    if (packed[AT.IS_INLINE])
      return decode(format, packed, AT.ARGUMENT, AT.ARGUMENT + size, 'arg', this.#origin);
    this.#surroundings.onLargeValue?.(size);
    const bytes = view(numberIn(packed, AT.ADDRESS), size);
    return decode(format, bytes, 0, size, 'arg', this.#origin);
  }

  /** @param {number} id */
  #borrow(id) {
    const job = /** @type {InstanceType<typeof Job>} */ (this.#reading);
    this.#shares ??= new (require('./shares.js').Shares)(this.#worker);
    job.loans = this.#shares.lend(id, job.loans);
    return job.loans.get(id)?.value;
  }

  /**
   * @param {InstanceType<typeof Job>} job
   * @param {Promise<unknown>} promise
   * @param {(value: unknown) => void} onValue
   */
  #await(job, promise, onValue) {
    this.needsTurn = true;
    this.#waiting.add(job);
    const settled = () => {
      this.#waiting.delete(job);
      this.#surroundings.onSettled();
    };
    promise.then(
      (value) => {
        onValue(value);
        settled();
      },
      (error) => {
        job.fail(TP.SCRIPT_ERROR, error);
        settled();
      },
    );
  }

  #notice() {
    this.needsTurn = true;
    for (const job of this.#waiting) job.notice();
  }

  #forget() {
    for (let id; (id = c.tp_worker_forgotten(this.#worker));) this.#shares?.forget(id);
    this.#surroundings.onForget?.();
  }
}

module.exports = { Steps, configOf };
