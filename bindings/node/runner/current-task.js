'use strict';
// Whose code is running. The answer lives on globalThis, because a script may load another copy of
// this package than its runner did.

const { Symbol } = require('../globals.js');

/**
 * @typedef {object} Owner A task, or the loading of a script, with all that it starts.
 * @property {import('../index.js').Task} [task]
 * @property {string} [loading] The script's path.
 * @property {boolean} [isFinished]
 * @property {Error} [refusal] Why the script must not count as loaded.
 */

/** @type {any} */
const everything = globalThis;

/** @type {{storage?: import('node:async_hooks').AsyncLocalStorage<Owner>}} */
const current = (everything[Symbol.for('polypool.owner')] ??= {});

/** The runner sets this before it loads anything else. */
const isWorker = Symbol.for('polypool.runner') in everything;

const currentOwner = () => current.storage?.getStore();

const currentTask = () => currentOwner()?.task;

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

module.exports = { currentOwner, currentTask, within, isWorker };
