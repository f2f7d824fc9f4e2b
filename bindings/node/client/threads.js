'use strict';

const path = require('node:path');
const { Worker } = require('node:worker_threads');
const { c } = require('../ffi/index.js');
const { newShield, doom, doomBlocking } = require('../ffi/shield.js');
const { Map, Set, process, setTimeout } = require('../globals.js');
const { threadFlags } = require('./host.js');
const { Parcels } = require('./parcels.js');

const RUNNER = path.join(__dirname, '..', 'runner', 'main.js');

/** @type {Set<Int32Array>} Node terminates the threads that are left as it exits. */
const shields = new Set();
process.on('exit', () => shields.forEach(doomBlocking));

/** The worker threads of a pool with `isolation: "thread"`. The library says when; this does it. */
class Threads {
  /** @type {Map<number, {thread: import('node:worker_threads').Worker, shield: Int32Array}>} */
  #running = new Map();
  #queue;
  #options;
  #parcels;

  /**
   * The defaults are for a global pool that another thread has configured.
   * @param {import('./queue.js').Instance} queue
   * @param {import('./pool-options.js').ThreadOptions} options
   */
  constructor(queue, options = {}, parcels = new Parcels()) {
    this.#queue = queue;
    this.#options = options;
    this.#parcels = parcels;
  }

  /** @param {number} ticket */
  start(ticket) {
    const shield = newShield();
    /** @param {string} how */
    const report = (how) => {
      this.#running.delete(ticket);
      shields.delete(shield);
      c.tp_queue_thread_ended(this.#queue.handle, ticket, how);
      this.#queue.schedule();
    };
    try {
      const thread = this.#newThread(ticket, shield);
      /** @type {string | undefined} */
      let failure;
      thread.on('error', (error) => {
        failure = `failed with ${error}`;
      });
      thread.on('exit', (code) => report(failure ?? `exited with code ${code}`));
      thread.unref();
      this.#running.set(ticket, { thread, shield });
      shields.add(shield);
    } catch (error) {
      report(`failed with ${error}`);
    }
  }

  /**
   * @param {number} ticket
   * @param {Int32Array} shield
   */
  #newThread(ticket, shield) {
    const { execArgv, env, resourceLimits } = this.#options;
    const line = this.#parcels.openLine();
    return new Worker(RUNNER, {
      workerData: { polypool: { ticket, line, shield } },
      transferList: [line.port],
      execArgv: execArgv ?? threadFlags(),
      env: env && { ...process.env, ...env },
      resourceLimits,
      // The runner prints by itself, so nothing is piped through this thread.
      stdout: true,
      stderr: true,
    });
  }

  /** @param {number} ticket */
  stop(ticket) {
    const running = this.#running.get(ticket);
    if (!running) return;
    if (doom(running.shield)) void running.thread.terminate();
    else setTimeout(() => this.stop(ticket), 1).unref();
  }

  /** Before the queue is freed. */
  abandon() {
    for (const ticket of this.#running.keys()) this.stop(ticket);
  }
}

/** @typedef {Threads} Instance */

module.exports = { Threads };
