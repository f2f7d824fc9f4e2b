'use strict';

const path = require('node:path');
const { Worker } = require('node:worker_threads');
const { c, libraryPath } = require('../ffi/index.js');
const { Map, process } = require('../globals.js');
const { threadFlags } = require('./host.js');
const { Parcels } = require('./parcels.js');

const RUNNER = path.join(__dirname, '..', 'runner', 'main.js');

/** The worker threads of a pool with `isolation: "thread"`. The library says when; this does it. */
class Threads {
  /** @type {Map<number, import('node:worker_threads').Worker>} */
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
    /** @param {string} how */
    const report = (how) => {
      this.#running.delete(ticket);
      c.tp_queue_thread_ended(this.#queue.handle, ticket, how);
      this.#queue.schedule();
    };
    try {
      const thread = this.#newThread(ticket);
      /** @type {string | undefined} */
      let failure;
      thread.on('error', (error) => {
        failure = `failed with ${error}`;
      });
      thread.on('exit', (code) => report(failure ?? `exited with code ${code}`));
      thread.unref();
      this.#running.set(ticket, thread);
    } catch (error) {
      report(`failed with ${error}`);
    }
  }

  /** @param {number} ticket */
  #newThread(ticket) {
    const { execArgv, env, resourceLimits } = this.#options;
    const line = this.#parcels.openLine();
    return new Worker(RUNNER, {
      workerData: { polypool: { ticket, line, libraryPath } },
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
    void this.#running.get(ticket)?.terminate();
  }

  /** Before the queue is freed. */
  abandon() {
    for (const ticket of this.#running.keys()) this.stop(ticket);
  }
}

/** @typedef {Threads} Instance */

module.exports = { Threads };
