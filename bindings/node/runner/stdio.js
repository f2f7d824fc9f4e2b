'use strict';

const { c } = require('../ffi/index.js');
const { Buffer, Object, process } = require('../globals.js');
const { printingJob } = require('./current-task.js');

/** @param {number} fd */
function openStream(fd) {
  const tty = require('node:tty');
  const isTTY = tty.isatty(fd);
  const stream = isTTY ? new tty.WriteStream(fd) : new (require('node:stream').Writable)();
  stream._writev = undefined;
  stream._write = (chunk, encoding, done) => {
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk;
    const job = printingJob();
    if (job && !job.isFinished) job.print(fd, bytes);
    else c.tp_worker_print(fd, bytes, bytes.length);
    done();
  };
  Object.assign(stream, { fd, isTTY });
  if (isTTY) {
    // Lines that go to a caller must have no colours in them.
    const get = () => !printingJob()?.isOverheard();
    /** @param {unknown} value */
    const set = (value) => Object.defineProperty(stream, 'isTTY', { value, writable: true });
    Object.defineProperty(stream, 'isTTY', { get, set });
  }
  return stream;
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
