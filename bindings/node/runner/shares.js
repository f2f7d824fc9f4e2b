'use strict';
// The shared values that a worker has read. Each is read once, and lent to one job after another.
// Jobs that overlap get a private mapping each, so that none sees what another writes.

const { c, output, failure, numberFrom } = require('../ffi/index.js');
const { Map } = require('../globals.js');
const { openShare } = require('../values/shared-memory.js');

/**
 * @typedef {import('../values/shared-memory.js').Opened} Opened
 * @typedef {Map<number, {value: unknown, giveBack: () => void}>} Loans A job's, by share.
 */

class Shares {
  /** @type {Map<number, Opened[]>} By share: those that a job can have now. */
  #free = new Map();
  #worker;

  /** @param {number} worker */
  constructor(worker) {
    this.#worker = worker;
  }

  /**
   * Adds a share to a job's loans.
   * @param {number} id
   * @param {Loans} loans
   */
  lend(id, loans = new Map()) {
    if (loans.has(id)) return loans;
    const free = this.#free.get(id) ?? [];
    const opened = free.pop() ?? this.#open(id);
    this.#free.set(id, free);
    const { value, mapping } = opened;
    if (!mapping?.isPrivate) {
      free.push(opened);
      return loans.set(id, { value, giveBack() {} });
    }
    const giveBack = () => {
      mapping.reset();
      free.push(opened);
    };
    return loans.set(id, { value, giveBack });
  }

  /** @param {number} id */
  #open(id) {
    const share = numberFrom(c.tp_worker_share(this.#worker, id, output, failure));
    try {
      return openShare(share);
    } finally {
      c.tp_share_free(share);
    }
  }

  /** @param {number} id */
  forget(id) {
    this.#free.delete(id);
  }
}

/** @typedef {Shares} Instance */

module.exports = { Shares };
