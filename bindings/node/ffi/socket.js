'use strict';
// A descriptor of the library, as something that the event loop can wait for.

const { Buffer, process } = require('../globals.js');
const { c, output, failure, check, Owned } = require('./index.js');

/** @param {() => void} onRead */
const readingTo = (onRead) => ({
  buffer: Buffer.alloc(512),
  callback() {
    onRead();
    return true;
  },
});

/**
 * @param {number} fd
 * @param {() => void} onRing
 */
function adopt(fd, onRing) {
  const options = { fd, readable: true, writable: false, onread: readingTo(onRing) };
  return new (require('node:net').Socket)(options);
}

/**
 * Node cannot adopt a handle of Windows, so the library passes each ring on through a pipe.
 * @param {number} descriptor
 * @param {() => void} onRing
 */
function relay(descriptor, onRing) {
  const owned = new Owned(descriptor, 'tp_descriptor_close');
  const name = Buffer.alloc(256);
  try {
    check(c.tp_descriptor_pipe(descriptor, name, name.length, failure));
  } catch (error) {
    owned.free();
    throw error;
  }
  const socket = require('node:net').connect({
    path: name.toString('utf8', 0, name.indexOf(0)),
    onread: readingTo(() => {
      if (c.tp_descriptor_clear(descriptor)) onRing();
      else socket.destroy();
    }),
  });
  return socket.on('close', () => owned.free());
}

/**
 * Calls back whenever the descriptor that a call left in `output` is rung.
 * @param {number} status
 * @param {() => void} onRing
 */
function socketFrom(status, onRing) {
  check(status);
  const open = process.platform === 'win32' ? relay : adopt;
  return open(output.readInt32LE(), onRing).on('error', onRing);
}

module.exports = { socketFrom };
