'use strict';

const path = require('node:path');
const { c } = require('./ffi/index.js');

/** The worker threads of a pool with `isolation: "thread"`. The library says when; this does it. */
class Threads {
  /** @type {Map<number, import('node:worker_threads').Worker>} */
  #running = new Map();
  #queue;

  /** @param {number} queue */
  constructor(queue) {
    this.#queue = queue;
  }

  /** @param {number} ticket */
  start(ticket) {
    const { Worker } = require('node:worker_threads');
    /** @type {string | undefined} */
    let failure;
    /** @param {string} how */
    const report = (how) => {
      this.#running.delete(ticket);
      c.tp_queue_thread_ended(this.#queue, ticket, how);
    };
    try {
      const thread = new Worker(path.join(__dirname, 'runner', 'main.js'), {
        workerData: { polypoolTicket: ticket },
        execArgv: [],
        // The runner prints by itself, so nothing is piped through this thread.
        stdout: true,
        stderr: true,
      });
      thread.on('error', (error) => (failure = `failed with ${error}`));
      thread.on('exit', (code) => report(failure ?? `exited with code ${code}`));
      thread.unref();
      this.#running.set(ticket, thread);
    } catch (error) {
      report(`failed with ${error}`);
    }
  }

  /** @param {number} ticket */
  stop(ticket) {
    void this.#running.get(ticket)?.terminate();
  }

  /** Before the queue is freed. */
  abandon() {
    this.#queue = 0;
    for (const ticket of this.#running.keys()) this.stop(ticket);
  }
}

module.exports = { Threads };
