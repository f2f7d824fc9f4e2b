'use strict';
// Under `isolation: 'inline'`, or when a full pool's policy is `caller_run`, a task runs in the
// thread that submitted it, through the same steps as in a worker.

const { c, TP, output, failure, takeError, numberIn, Owned } = require('../ffi/index.js');
const { Map, Promise, nextTurn } = require('../globals.js');
const { provideModule, importProvided } = require('../runner/provide.js');
const { Scripts } = require('../runner/scripts.js');
const { Steps, configOf } = require('../runner/steps.js');

class Errands {
  /** @type {Map<string | number, Promise<void>>} Only while it runs or waits. */
  #lastOfKey = new Map();
  /** @type {InstanceType<typeof Scripts> | undefined} */
  #scripts;
  #queue;
  #parcels;
  #isInline;

  /**
   * @param {import('./queue.js').Instance} queue
   * @param {import('./parcels.js').Instance | undefined} parcels
   * @param {boolean} isInline Then this thread stands in for a worker, with all that one provides.
   */
  constructor(queue, parcels, isInline) {
    if (isInline) provideModule();
    this.#isInline = isInline;
    this.#queue = queue;
    this.#parcels = parcels?.withinThisThread();
  }

  get isBusy() {
    return this.#lastOfKey.size > 0;
  }

  /**
   * Async tasks overlap here, except for those of one key or one map.
   * @param {number} tag
   * @param {string | number} key
   */
  run(tag, key = tag) {
    const errand = this.#runAfter(this.#lastOfKey.get(key), tag);
    this.#lastOfKey.set(key, errand);
    void errand.then(() => {
      if (this.#lastOfKey.get(key) === errand) this.#lastOfKey.delete(key);
    });
  }

  /**
   * @param {Promise<void> | undefined} earlier
   * @param {number} tag
   */
  async #runAfter(earlier, tag) {
    // Even if there is none, as the queue is in the middle of a batch of events.
    await earlier;
    const status = c.tp_queue_errand(this.#queue.handle, tag, output, failure);
    // The task has ended since, and its result says how.
    if (status !== TP.OK) return void takeError(status);
    await this.#runToEnd(new Owned(numberIn(output), 'tp_errand_free'));
  }

  /** @param {InstanceType<typeof Owned>} worker */
  async #runToEnd(worker) {
    const importModule = this.#isInline ? importProvided : undefined;
    this.#scripts ??= new Scripts(configOf(worker.handle).worker_data, importModule);
    let wake = () => {};
    const steps = new Steps(worker.handle, {
      scripts: this.#scripts,
      parcels: this.#parcels,
      onSettled: () => wake(),
    });
    for (let step = steps.take(); ; step = steps.take()) {
      this.#queue.schedule();
      if (steps.isBusy) {
        await new Promise((resolve) => {
          wake = () => resolve(undefined);
        });
      } else if (step === TP.STEP_EXIT || step === TP.STEP_NOTHING) {
        break;
      }
    }
    steps.free();
    worker.free();
    // In which the queue gives out the result.
    await nextTurn();
  }

  /** Once the pool has closed. */
  async end() {
    while (this.isBusy) await Promise.all(this.#lastOfKey.values());
    if (this.#isInline) await this.#scripts?.tearDown();
  }
}

/** @typedef {Errands} Instance */

module.exports = { Errands };
