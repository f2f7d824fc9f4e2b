'use strict';
// Whose code is running. The answer lives on globalThis, because a script may load another copy of
// this package than its runner did.

const { isMainThread, workerData } = require('node:worker_threads');
const { Symbol, process } = require('../globals.js');

/**
 * @typedef {object} Owner A task, or the loading of a script, with all that it starts.
 * @property {import('../index.js').Task} [task]
 * @property {string} [loading] The script's path.
 * @property {boolean} [isFinished]
 * @property {Error} [refusal] Why the script must not count as loaded.
 */

/** @type {any} */
const everything = globalThis;

/**
 * @typedef {object} Current
 * @property {boolean} isWorker
 * @property {import('node:async_hooks').AsyncLocalStorage<Owner>} [storage]
 * @property {Owner} [lone] The latest task of a worker whose tasks never overlap.
 */

/** It must not wait for the runner, as `--require` can load this package before that. */
function startedAsRunner() {
  if (!isMainThread) return workerData?.polypool !== undefined;
  return process.argv[1]?.endsWith('/polypool/node/runner/main.js') ?? false;
}

/** @type {Current} */
const current = (everything[Symbol.for('polypool.current')] ??= { isWorker: startedAsRunner() });
const { isWorker } = current;

const currentOwner = () => current.storage?.getStore();

/** A callback may serve the running task from a socket that an earlier one opened. */
function currentTask() {
  const owner = currentOwner();
  if (!current.lone || (owner?.task && !owner.isFinished)) return owner?.task;
  return current.lone.isFinished ? undefined : current.lone.task;
}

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

module.exports = { current, currentOwner, currentTask, within, isWorker };
