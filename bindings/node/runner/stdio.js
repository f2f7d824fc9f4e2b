'use strict';

const { c } = require('../ffi/index.js');
const { Buffer, Object, process } = require('../globals.js');

/** @param {number} fd */
function openStream(fd) {
  const tty = require('node:tty');
  const isTTY = tty.isatty(fd);
  const stream = isTTY ? new tty.WriteStream(fd) : new (require('node:stream').Writable)();
  stream._writev = undefined;
  stream._write = (chunk, encoding, done) => {
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk;
    c.tp_worker_print(fd, bytes, bytes.length);
    done();
  };
  return Object.assign(stream, { fd, isTTY });
}

/**
 * Node's own streams keep what a full pipe did not take, and a thread's go through its parent.
 * Either would be lost when the worker is killed.
 */
function printSynchronously() {
  for (const [name, fd] of Object.entries({ stdout: 1, stderr: 2 })) {
    /** @type {import('node:stream').Writable | undefined} */
    let stream;
    Object.defineProperty(process, name, {
      configurable: true,
      enumerable: true,
      get: () => (stream ??= openStream(fd)),
    });
  }
}

module.exports = { printSynchronously };
