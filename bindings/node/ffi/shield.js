'use strict';
// koffi aborts the whole process if a thread is terminated while it loads, binds a function or makes
// a view. So a pool's thread raises a shield for those, and its pool waits until that is down.

const { workerData } = require('node:worker_threads');
const { Atomics, Int32Array, SharedArrayBuffer } = require('../globals.js');

const [DOWN, UP, DOOMED] = [0, 1, 2];

/** @type {Int32Array | undefined} */
const own = workerData?.polypool?.shield;

/**
 * @template {unknown[]} Args
 * @template Result
 * @param {(...args: Args) => Result} call
 * @returns {(...args: Args) => Result}
 */
function shielded(call) {
  if (!own) return call;
  return (...args) => {
    if (Atomics.compareExchange(own, 0, DOWN, UP) === DOOMED) Atomics.wait(own, 0, DOOMED);
    try {
      return call(...args);
    } finally {
      Atomics.store(own, 0, DOWN);
    }
  };
}

const newShield = () => new Int32Array(new SharedArrayBuffer(4));

/**
 * Keeps a shield down for good. False if it is up now.
 * @param {Int32Array} shield
 */
const doom = (shield) => Atomics.compareExchange(shield, 0, DOWN, DOOMED) !== UP;

/**
 * As doom, but it waits a second for that.
 * @param {Int32Array} shield
 */
function doomBlocking(shield) {
  for (let ms = 0; ms < 1000 && !doom(shield); ms++) Atomics.wait(shield, 0, UP, 1);
}

module.exports = { shielded, newShield, doom, doomBlocking };
