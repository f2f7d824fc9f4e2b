'use strict';
// A timeout or a crash has no stack of its own, and noting the caller's at each submit would cost
// more than a short task. But V8 can follow a promise to the functions that await it.

const { Error } = require('../globals.js');
const { hasCode } = require('../pool-error.js');

/** @param {unknown} error */
const lacksStack = (error) => hasCode(error, 'TP_TIMEOUT') || hasCode(error, 'TP_WORKER_DIED');

/**
 * For an async function or generator that has resumed, and is about to throw this.
 * @param {unknown} error
 */
function withCallersStack(error) {
  if (lacksStack(error)) Error.captureStackTrace(/** @type {Error} */ (error), withCallersStack);
  return error;
}

/** @param {unknown} error */
async function taskFailed(error) {
  // The caller's promise takes two turns of the microtask queue to follow this one.
  await undefined;
  await undefined;
  throw withCallersStack(error);
}

/** The listener that settles a task's promise. */
class Settlement {
  #reject;

  /**
   * @param {(value: any) => void} resolve
   * @param {(error: unknown) => void} reject
   */
  constructor(resolve, reject) {
    this.resolve = resolve;
    this.#reject = reject;
  }

  /** @param {unknown} error */
  reject(error) {
    if (lacksStack(error)) this.resolve(taskFailed(error));
    else this.#reject(error);
  }
}

module.exports = { Settlement, withCallersStack };
