'use strict';
// Errors to and from the library's own, which cross between processes.

const { inspect } = require('node:util');
const { c, TP, output, outputSize, viewOfOutput } = require('../ffi/index.js');
const { Buffer, Object } = require('../globals.js');
const { PoolError } = require('../pool-error.js');
const { partsOfError, newError, define } = require('./classes.js');
const { isError } = require('./formats.js');
const { encode, decode } = require('./index.js');

const MOST_CAUSES = 8;
const NATIVE_FIELD = { native: true, limit: TP.MAX_FIELD_SIZE };
const PORTABLE_FIELD = { native: false, limit: TP.MAX_FIELD_SIZE, isLenient: true };

/**
 * @param {unknown} value
 * @param {import('./writer.js').Route} route
 */
function bytesIfItCrosses(value, route) {
  try {
    return encode(value, route, 'error').toBuffer();
  } catch {
    return undefined;
  }
}

/**
 * A copy of an error that is too large, without the fields and causes that make it so.
 * @param {Error} error
 */
function slimmed(error, causesLeft = MOST_CAUSES) {
  const { base, name, message, stack, hidden, fields } = partsOfError(error);
  const copy = newError(base, name, message, stack);
  for (const pair of [...hidden, ...fields]) {
    const [key, value] = pair;
    const isField = fields.includes(pair);
    // Inside an error, so that the field may leave out what it cannot send.
    const alone = Object.assign(newError('', '', '', ''), { value });
    if (bytesIfItCrosses(alone, NATIVE_FIELD)) define(copy, key, value, isField);
    else if (isError(value) && causesLeft > 0 && key === 'cause')
      define(copy, key, slimmed(value, causesLeft - 1), isField);
  }
  return copy;
}

/** @param {unknown} thrown */
function nativePart(thrown) {
  const whole = bytesIfItCrosses(thrown, NATIVE_FIELD);
  if (whole || !isError(thrown)) return whole;
  return bytesIfItCrosses(slimmed(thrown), { native: true, limit: Infinity });
}

/**
 * @param {number} handle
 * @param {number} part
 * @param {string | Buffer | undefined} content
 */
function setPart(handle, part, content) {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  if (bytes?.length) c.tp_error_set(handle, part, bytes, bytes.length);
}

/**
 * What any language can read of an error and its causes.
 * @param {number} handle
 * @param {unknown} thrown
 */
function describe(handle, thrown) {
  if (!isError(thrown))
    return setPart(handle, TP.PART_MESSAGE, typeof thrown === 'string' ? thrown : inspect(thrown));
  const { name, message, stack, hidden, fields } = partsOfError(thrown);
  setPart(handle, TP.PART_MESSAGE, message);
  setPart(handle, TP.PART_TYPE, name);
  setPart(handle, TP.PART_STACK, stack);
  for (const [key, value] of [...hidden, ...fields]) {
    if (key === 'cause') {
      const cause = c.tp_error_add_cause(handle);
      if (cause) describe(cause, value);
    } else if (typeof value !== 'function' && typeof value !== 'symbol') {
      const bytes = bytesIfItCrosses(value, PORTABLE_FIELD);
      if (bytes) c.tp_error_add_field(handle, key, bytes, bytes.length);
    }
  }
}

/**
 * Lends `use` the library's error for whatever was thrown.
 * @param {number} status
 * @param {unknown} thrown
 * @param {boolean} native Whether the other end runs JavaScript.
 * @param {(handle: number) => void} use
 */
function withLibraryError(status, thrown, native, use) {
  const handle = c.tp_error_create(status);
  try {
    describe(handle, thrown);
    if (native) setPart(handle, TP.PART_NATIVE, nativePart(thrown));
  } catch {
    setPart(handle, TP.PART_MESSAGE, 'the script threw something that cannot be read');
  }
  use(handle);
  c.tp_error_free(handle);
}

/**
 * @param {number} handle
 * @param {number} part
 */
function partOf(handle, part) {
  c.tp_error_get(handle, part, output, outputSize);
  return viewOfOutput();
}

/**
 * @param {number} format
 * @param {Buffer} bytes
 */
const read = (format, bytes) => decode(format, bytes, 0, bytes.length, 'error');

/**
 * What a script threw, as near as JavaScript can rebuild it.
 * @param {number} handle
 * @returns {unknown}
 */
function rebuild(handle) {
  const native = partOf(handle, TP.PART_NATIVE);
  if (native.length > 0) return read(TP.FORMAT_NATIVE, native);
  const [name, message, stack] = [TP.PART_TYPE, TP.PART_MESSAGE, TP.PART_STACK].map((part) =>
    partOf(handle, part).toString(),
  );
  const error = newError('Error', name, message, stack);
  const cause = c.tp_error_cause(handle);
  if (cause) define(error, 'cause', rebuild(cause), false);
  return withFields(error, handle);
}

/**
 * @param {Error} error
 * @param {number} handle
 */
function withFields(error, handle) {
  const fields = partOf(handle, TP.PART_FIELDS);
  if (fields.length === 0) return error;
  for (const [key, value] of Object.entries(read(TP.FORMAT_MSGPACK, fields)))
    define(error, key, value);
  return error;
}

/**
 * @param {number} status
 * @param {number} handle
 */
function toThrown(status, handle) {
  const code = c.tp_status_name(status);
  const message = partOf(handle, TP.PART_MESSAGE).toString();
  if (status === TP.SCRIPT_ERROR) {
    if (partOf(handle, TP.PART_NATIVE).length > 0) return rebuild(handle);
    const type = c.tp_error_type(handle);
    return new PoolError(code, type ? `${type}: ${message}` : message, { cause: rebuild(handle) });
  }
  const cause = c.tp_error_cause(handle);
  const error = new PoolError(code, message, cause ? { cause: rebuild(cause) } : undefined);
  // Any other status may have the fields of what a script threw, such as a `code` of its own.
  if (code === 'TP_TIMEOUT' || code === 'TP_WORKER_DIED') withFields(error, handle);
  const exitCode = c.tp_error_exit_code(handle);
  const signal = c.tp_error_signal(handle);
  return Object.assign(error, exitCode >= 0 && { exitCode }, signal > 0 && { signal });
}

/**
 * What a failed task rejects with.
 * @param {number} status
 * @param {Buffer} record
 * @returns {unknown}
 */
function decodeError(status, record) {
  const handle = c.tp_error_read(status, record, record.length);
  try {
    return toThrown(status, handle);
  } catch (unreadable) {
    return unreadable;
  } finally {
    c.tp_error_free(handle);
  }
}

module.exports = { withLibraryError, partOf, decodeError };
