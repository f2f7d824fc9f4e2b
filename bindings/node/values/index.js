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

/** @type {Buffer | undefined} Absent while in use, as a getter may encode another value. */
let spareChunk;

/**
 * @param {unknown} value
 * @param {import('./writer.js').Route} route
 * @param {string} name What an error calls the value.
 * @returns {import('./payload.js').Instance} It lasts until the next encode.
 */
function encode(value, route, name) {
  const chunk = spareChunk ?? Buffer.allocUnsafeSlow(CHUNK_SIZE);
  spareChunk = undefined;
  try {
    const writer = route.native ? new NativeWriter(chunk, route) : new PortableWriter(chunk, route);
    writer.value(value);
    writer.finish();
    return writer;
  } catch (error) {
    throw Unfit.report(error, name);
  } finally {
    spareChunk = chunk;
  }
}

/**
 * @param {number} format
 * @param {Buffer} buffer
 * @param {number} start
 * @param {number} end
 * @param {import('./reader.js').Origin} [origin]
 */
function readerOf(format, buffer, start, end, origin) {
  return format === TP.FORMAT_MSGPACK
    ? new Reader(buffer, start, end, origin)
    : new NativeReader(buffer, start, end, origin);
}

/**
 * @param {import('./reader.js').Instance} reader
 * @param {string} name What an error calls the value.
 */
function decode(reader, name) {
  try {
    return reader.value();
  } catch (error) {
    throw Unfit.report(error, name);
  }
}

module.exports = { encode, readerOf, decode };
