'use strict';
// Which task the calling code belongs to. The answer lives on globalThis, because a script may
// load another copy of this package than its runner did.

/** @type {any} */
const everything = globalThis;
const KEY = Symbol.for('polypool.currentTask');

/**
 * @typedef {import('./index.js').Task} Task
 * @type {{task?: Task, storage?: import('node:async_hooks').AsyncLocalStorage<Task>}}
 */
const current = (everything[KEY] ??= {});

const currentTask = () => current.storage?.getStore() ?? current.task;

/**
 * For tasks that overlap. It slows every promise down, so a lone task just sets `current.task`.
 * @template T
 * @param {Task} task
 * @param {() => T} body
 */
function within(task, body) {
  current.storage ??= new (require('node:async_hooks').AsyncLocalStorage)();
  return current.storage.run(task, body);
}

module.exports = { current, currentTask, within };
