'use strict';
// The globals as they were when this package loaded. Tests and scripts replace them, and the pool
// must go on working. ESLint keeps the other files from naming a global directly.

const { scheduler } = require('node:timers/promises');

module.exports = {
  AbortController,
  Array,
  ArrayBuffer,
  Atomics,
  BigInt,
  Buffer,
  DataView,
  Date,
  Error,
  FinalizationRegistry,
  Int32Array,
  JSON,
  Map,
  Math,
  Number,
  Object,
  Promise,
  Proxy,
  RangeError,
  Set,
  SharedArrayBuffer,
  String,
  Symbol,
  TypeError,
  URL,
  WeakMap,
  WeakSet,
  clearTimeout,
  console,
  process,
  setTimeout,
  structuredClone,

  /** The classes that an encoded value may name. */
  builtIns: Object.fromEntries(
    Object.getOwnPropertyNames(globalThis)
      .filter((name) => /(Array|Error|DataView)$/.test(name))
      .map((name) => [name, /** @type {any} */ (globalThis)[name]]),
  ),

  /** Seconds, from a clock that fake timers leave alone. */
  uptime: process.uptime,

  /**
   * Resolves in the event loop's next turn. Unlike setImmediate, it is real even if fake timers were
   * installed before this package loaded.
   * @type {() => Promise<void>}
   */
  nextTurn: scheduler.yield.bind(scheduler),
};
