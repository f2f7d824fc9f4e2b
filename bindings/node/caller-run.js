'use strict';
// The `caller_run` policy: a full pool's task runs in the thread that submitted it.

const { resolve } = require('node:path');
const { within } = require('./current-task.js');
const { PoolError } = require('./pool-error.js');
const { Scripts } = require('./scripts.js');

/** @type {WeakMap<object, import('./scripts.js').Instance>} */
const scriptsByPool = new WeakMap();

/**
 * @param {string} file
 * @param {string | undefined} name
 * @param {unknown} arg
 * @param {{workerData: unknown}} pool
 * @param {import('./connection.js').Listener} listener
 */
function runHere(file, name, arg, pool, listener) {
  const scripts = scriptsByPool.get(pool) ?? new Scripts(pool.workerData);
  scriptsByPool.set(pool, scripts);
  const path = resolve(file);
  const task = {
    cancelled: false,
    signal: new AbortController().signal,
    progress: (/** @type {unknown} */ message) => listener.onProgress?.(message),
  };
  scripts
    .entry(path, name)
    .then(
      (entry) => within(task, () => entry(arg)),
      (cause) =>
        Promise.reject(new PoolError('TP_LOAD_FAILED', `cannot load ${path}: ${cause}`, { cause })),
    )
    .then(listener.resolve, listener.reject);
}

module.exports = { runHere };
