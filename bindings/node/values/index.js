'use strict';
// A value to bytes and back, in the fastest format that keeps it whole.

const { Packr } = require('msgpackr');
const { TP } = require('../ffi/declarations.js');
const { encodePortable, decodePortable } = require('./portable.js');
const { Survey } = require('./survey.js');
const { Unfit } = require('./unfit.js');

const PLAIN = TP.FORMAT_NATIVE;
const RECORDS = TP.FORMAT_NATIVE + 1;
const CLONE = TP.FORMAT_NATIVE + 2;
const BYTES = TP.FORMAT_NATIVE + 3;

/** Naming each shape once pays off from about this many objects. */
const MANY_OBJECTS = 32;

const plain = new Packr({ useRecords: false, mapsAsObjects: true, variableMapSize: true });
const records = new Packr({ useRecords: true });

/** @typedef {{format: number, bytes: Buffer}} Payload The bytes last until the next encode. */

/**
 * @param {unknown} value
 * @param {number} limit
 * @returns {Payload}
 */
function encodeNative(value, limit) {
  if (Buffer.isBuffer(value)) return { format: BYTES, bytes: value };
  const { isPlain, objects } = new Survey(value, limit);
  if (!isPlain) return { format: CLONE, bytes: clone(value) };
  return objects < MANY_OBJECTS
    ? { format: PLAIN, bytes: plain.pack(value) }
    : { format: RECORDS, bytes: records.pack(value) };
}

/**
 * V8 does not say where it failed, so on failure this looks for the part that fails alone.
 * @param {any} value
 * @param {unknown[]} ancestors
 * @returns {Buffer}
 */
function clone(value, ancestors = []) {
  try {
    return require('node:v8').serialize(value);
  } catch (error) {
    const parts = value instanceof Map ? [...value] : Object.entries(value);
    for (const [key, part] of parts) {
      try {
        if (part !== value && !ancestors.includes(part)) clone(part, [...ancestors, value]);
      } catch (inner) {
        throw Unfit.within(inner, Array.isArray(value) ? Number(key) : key);
      }
    }
    const isGenerator = /Generator$/.test(value[Symbol.toStringTag]);
    throw new Unfit(
      isGenerator
        ? 'a generator cannot be sent; use stream()'
        : /** @type {Error} */ (error).message,
    );
  }
}

/**
 * @param {unknown} value
 * @param {boolean} native Whether the other end runs JavaScript.
 * @param {string} name What an error calls the value.
 * @param {number} limit
 * @returns {Payload}
 */
function encode(value, native, name, limit) {
  try {
    return native
      ? encodeNative(value, limit)
      : { format: TP.FORMAT_MSGPACK, bytes: encodePortable(value, limit) };
  } catch (error) {
    throw Unfit.report(error, name);
  }
}

/**
 * Reads a payload out of a buffer. Unless that is `disposable`, the value never aliases it.
 * @param {number} format
 * @param {Buffer} buffer
 * @param {number} start
 * @param {number} end
 * @param {boolean} disposable
 * @param {string} name
 * @returns {any}
 */
function decode(format, buffer, start, end, disposable, name) {
  try {
    if (format === PLAIN) return plain.unpack(buffer, { start, end });
    if (format === TP.FORMAT_MSGPACK) return decodePortable(buffer, start, end);
    if (format === RECORDS) return records.unpack(buffer, { start, end });
    const own = disposable ? buffer.subarray(start, end) : Buffer.from(buffer.subarray(start, end));
    return format === BYTES ? own : require('node:v8').deserialize(own);
  } catch (error) {
    throw Unfit.report(error, name);
  }
}

module.exports = { encode, decode };
