'use strict';
// A generator's `return` waits behind a `next` that is pending. So destroying a Readable that is
// made from one would neither end it nor cancel its tasks.

/** @typedef {{stopWaiting?: () => void}} Exit Where a generator says how to end its wait. */

/**
 * @template Item
 * @param {(exit: Exit) => AsyncGenerator<Item, void>} start
 * @returns {AsyncGenerator<Item, void>} One that can be left while it waits.
 */
function leavable(start) {
  /** @type {Exit} */
  const exit = {};
  const generator = start(exit);
  for (const name of /** @type {const} */ (['return', 'throw'])) {
    const leave = generator[name];
    generator[name] = (/** @type {any} */ value) => {
      exit.stopWaiting?.();
      return leave.call(generator, value);
    };
  }
  return generator;
}

module.exports = { leavable };
