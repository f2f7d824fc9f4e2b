'use strict';
// Whose code is running. The answer lives on globalThis, because a script may load another copy of
// this package than its runner did.

const { join } = require('node:path');
const { isMainThread, workerData } = require('node:worker_threads');
const { Symbol, process } = require('../globals.js');

/**
 * @typedef {object} Owner A task, or the loading of a script, with all that it starts.
 * @property {import('../index.js').Task} [task]
 * @property {string} [loading] The script's path.
 * @property {import('./job.js').Instance} [loadsFor] Until the script has loaded.
 * @property {boolean} [isFinished]
 * @property {Error} [refusal] Why the script must not count as loaded.
 */

/** @type {any} */
const everything = globalThis;

/**
 * @typedef {object} Current
 * @property {boolean} isWorker
 * @property {import('node:async_hooks').AsyncLocalStorage<Owner>} [storage]
 * @property {import('./job.js').Instance} [lone] The latest task of a worker whose tasks never overlap.
 */

/** It must not wait for the runner, as `--require` can load this package before that. */
function startedAsRunner() {
  if (!isMainThread) return workerData?.polypool !== undefined;
  return process.argv[1]?.endsWith(join('/polypool/node/runner/main.js')) ?? false;
}

/** @type {Current} */
const current = (everything[Symbol.for('polypool.current')] ??= { isWorker: startedAsRunner() });
const { isWorker } = current;

const currentOwner = () => current.storage?.getStore();

/** A callback may serve the running task from a socket that an earlier one opened. */
function currentJob() {
  const owner = currentOwner();
  const job = owner?.task ? /** @type {import('./job.js').Instance} */ (owner) : undefined;
  if (!current.lone || (job && !job.isFinished)) return job;
  return current.lone.isFinished ? undefined : current.lone;
}

/** What a script prints as it loads belongs to the job that needed it. */
const printingJob = () => currentOwner()?.loadsFor ?? currentJob();

const currentTask = () => currentJob()?.task;

/**
 * @template Arg, Result
 * @param {Owner} owner
 * @param {(arg: Arg) => Result} body
 * @param {Arg} arg
 */
function within(owner, body, arg) {
  current.storage ??= new (require('node:async_hooks').AsyncLocalStorage)();
  return current.storage.run(owner, body, arg);
}

module.exports = { current, currentOwner, printingJob, currentTask, within, isWorker };
