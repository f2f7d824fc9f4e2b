'use strict';
// A BullMQ processor that runs each job on a pool. See docs/scaling-out.md.

require('./supported.js');
const { types } = require('node:util');
const { globalPool } = require('./client/pool.js');
const { Array, Buffer, Error, Number, Object, Promise, Set, String } = require('./globals.js');
const { PoolError } = require('./pool-error.js');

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

/**
 * BullMQ stores JSON, which has `{}` for a Map or a Set, and refuses a BigInt.
 * @param {any} value
 * @returns {any}
 */
function storable(value) {
  if (typeof value === 'bigint')
    return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value !== 'object' || value === null || Buffer.isBuffer(value)) return value;
  if (Array.isArray(value) || types.isSet(value) || types.isTypedArray(value))
    return Array.from(/** @type {Iterable<unknown>} */ (value), storable);
  if (types.isMap(value))
    return hasKeysForJson(value) ? storableFields([...value]) : storable([...value]);
  return types.isDate(value) || types.isNativeError(value)
    ? value
    : storableFields(Object.entries(value));
}

/** @param {ReadonlyMap<unknown, unknown>} map Whether its keys stay apart as text. */
function hasKeysForJson(map) {
  const keys = [...map.keys()];
  if (keys.some((key) => typeof key === 'object' && key !== null)) return false;
  return new Set(keys.map(String)).size === keys.length;
}

/** @param {[unknown, unknown][]} entries */
const storableFields = (entries) =>
  Object.fromEntries(entries.map(([key, item]) => [key, storable(item)]));

/** @type {typeof import('./bullmq.js').createProcessor} */
function createProcessor(script, options = {}) {
  // BullMQ gives a signal only to a function that declares three parameters.
  return async (job, _token, signal) => {
    const { pool = globalPool(), ...taskOptions } =
      typeof options === 'function' ? options(job) : options;
    /** @type {Promise<unknown>} */
    let progressSaved = Promise.resolve();
    try {
      const file = typeof script === 'function' ? script(job) : script;
      const result = await pool.run(file, job.data, {
        ...taskOptions,
        signal,
        onProgress(message) {
          progressSaved = Promise.all([progressSaved, job.updateProgress(storable(message))]);
          // A failure surfaces below, when the task ends.
          progressSaved.catch(() => {});
        },
      });
      return storable(result);
    } catch (error) {
      throw forBullmq(error);
    } finally {
      await progressSaved;
    }
  };
}

module.exports = { createProcessor };
