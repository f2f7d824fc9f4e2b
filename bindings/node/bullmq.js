'use strict';
// A BullMQ processor that runs each job on a pool. See docs/scaling-out.md.

const { PoolError } = require('./pool-error.js');
const { globalPool } = require('./pool.js');

/** BullMQ does not retry a job whose error has this name. */
const UNRECOVERABLE = 'UnrecoverableError';

/** @param {unknown} error */
function forBullmq(error) {
  // BullMQ reads `message` and `stack`, and a script may throw any value.
  if (!(error instanceof Error)) return new Error(require('node:util').format(error));
  if (error instanceof PoolError && error.cause instanceof Error) {
    if (error.cause.name === UNRECOVERABLE) error.name = UNRECOVERABLE;
    // BullMQ keeps no `cause`, and the script's own stack is the one that helps.
    error.stack = `${error.stack}\nCaused by: ${error.cause.stack}`;
  }
  return error;
}

/** @type {typeof import('./bullmq.js').createProcessor} */
function createProcessor(script, options = {}) {
  // BullMQ gives a signal only to a function that declares three parameters.
  return async (job, _token, signal) => {
    const { pool = globalPool(), ...taskOptions } =
      typeof options === 'function' ? options(job) : options;
    /** @type {Promise<unknown>} */
    let progressSaved = Promise.resolve();
    try {
      return await pool.run(typeof script === 'function' ? script(job) : script, job.data, {
        ...taskOptions,
        signal,
        onProgress(message) {
          progressSaved = Promise.all([progressSaved, job.updateProgress(message)]);
          // A failure surfaces below, when the task ends.
          progressSaved.catch(() => {});
        },
      });
    } catch (error) {
      throw forBullmq(error);
    } finally {
      await progressSaved;
    }
  };
}

module.exports = { createProcessor };
