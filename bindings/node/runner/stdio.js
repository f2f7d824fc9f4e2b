'use strict';

const { c } = require('../ffi/index.js');

/**
 * Node's own streams keep what a full pipe did not take, and a thread's go through its parent.
 * Either would be lost when the worker is killed.
 */
function printSynchronously() {
  for (const [name, fd] of /** @type {const} */ ([
    ['stdout', 1],
    ['stderr', 2],
  ])) {
    /** @type {import('node:stream').Writable | undefined} */
    let stream;
    const open = () =>
      Object.assign(
        new (require('node:stream').Writable)({
          write: (chunk, _, done) => (c.tp_worker_print(fd, chunk, chunk.length), done()),
        }),
        { fd, isTTY: require('node:tty').isatty(fd) },
      );
    Object.defineProperty(process, name, {
      configurable: true,
      enumerable: true,
      get: () => (stream ??= open()),
    });
  }
}

module.exports = { printSynchronously };
