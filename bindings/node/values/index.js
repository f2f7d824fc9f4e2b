'use strict';
// A value to bytes and back.

const { TP } = require('../ffi/declarations.js');
const { Buffer } = require('../globals.js');
const { NativeReader } = require('./native-reader.js');
const { NativeWriter } = require('./native-writer.js');
const { CHUNK_SIZE } = require('./payload.js');
const { PortableWriter } = require('./portable-writer.js');
const { Reader } = require('./reader.js');
const { Unfit } = require('./unfit.js');

/**
 * Making a writer or a reader costs as much as a small value does, so one of each kind is kept. It is
 * absent while in use, as a getter may encode another value, and a share is read inside an argument.
 * @type {(InstanceType<typeof NativeWriter | typeof PortableWriter> | undefined)[]}
 */
const spareWriters = [undefined, undefined];
/** @type {(import('./reader.js').Instance | undefined)[]} */
const spareReaders = [undefined, undefined];

const [PORTABLE, NATIVE] = [0, 1];
const WRITERS = [PortableWriter, NativeWriter];
const READERS = [Reader, NativeReader];

/**
 * @param {unknown} value
 * @param {import('./writer.js').Route} route
 * @param {string} name What an error calls the value.
 * @returns {import('./payload.js').Instance} It lasts until the next encode.
 */
function encode(value, route, name) {
  const kind = route.native ? NATIVE : PORTABLE;
  const writer = spareWriters[kind] ?? new WRITERS[kind](Buffer.allocUnsafeSlow(CHUNK_SIZE));
  const { chunk } = writer;
  spareWriters[kind] = undefined;
  try {
    writer.begin(route);
    writer.value(value);
    writer.finish();
  } catch (error) {
    spareWriters[kind] = new WRITERS[kind](chunk);
    throw Unfit.report(error, name);
  }
  spareWriters[kind] = writer.holdsMore ? new WRITERS[kind](chunk) : writer;
  return writer;
}

/**
 * @param {number} format
 * @param {Buffer} buffer
 * @param {number} start
 * @param {number} end
 * @param {string} name What an error calls the value.
 * @param {import('./reader.js').Origin} [origin]
 */
function decode(format, buffer, start, end, name, origin) {
  const kind = format === TP.FORMAT_MSGPACK ? PORTABLE : NATIVE;
  const reader = spareReaders[kind] ?? new READERS[kind]();
  spareReaders[kind] = undefined;
  try {
    const value = reader.read(buffer, start, end, origin);
    spareReaders[kind] = reader;
    return value;
  } catch (error) {
    throw Unfit.report(error, name);
  }
}

module.exports = { encode, decode };
