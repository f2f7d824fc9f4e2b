'use strict';
// Errors to and from the records that cross a channel (docs/adding-a-language.md).

const { PoolError } = require('../pool-error.js');
const { encode, decode } = require('./index.js');
const { encodePortable, decodePortable } = require('./portable.js');

const MOST_CAUSES = 8;
const MOST_FIELD_BYTES = 1 << 20;
const BUILT_IN = [
  EvalError,
  RangeError,
  ReferenceError,
  SyntaxError,
  TypeError,
  URIError,
  AggregateError,
  Error,
];
const OWN_KEYS = new Set(['name', 'message', 'stack', 'cause']);

/**
 * @typedef {object} ErrorRecord
 * @property {string} message
 * @property {string} [type]
 * @property {string} [stack]
 * @property {Record<string, unknown>} [fields]
 * @property {ErrorRecord} [cause]
 * @property {Buffer} [native] A format's number, then what only JavaScript can read.
 * @property {number} [exit_code]
 * @property {number} [signal]
 */

/** @param {unknown} text */
const wellFormed = (text) => Buffer.from(String(text)).toString();

/**
 * @param {unknown} value
 * @param {boolean} native
 */
function crosses(value, native) {
  try {
    return encode(value, native, '', MOST_FIELD_BYTES).bytes.length < MOST_FIELD_BYTES;
  } catch {
    return false;
  }
}

/**
 * @param {any} error
 * @param {boolean} native Whether the other end runs JavaScript.
 * @returns {ErrorRecord}
 */
function describe(error, native, causes = MOST_CAUSES) {
  /** @param {object} value */
  const keep = (value) => {
    const { format, bytes } = encode(value, true, '', Infinity);
    return Buffer.concat([Buffer.of(format), bytes]);
  };
  if (!(error instanceof Error) && !require('node:util').types.isNativeError(error)) {
    const message = typeof error === 'string' ? error : require('node:util').inspect(error);
    return {
      message: wellFormed(message),
      native: native && crosses(error, true) ? keep({ thrown: error }) : undefined,
    };
  }
  const entries = Object.entries(error).filter(([key]) => !OWN_KEYS.has(key));
  if (error instanceof AggregateError) entries.push(['errors', error.errors]);
  /** @param {boolean} natively */
  const fields = (natively) =>
    Object.fromEntries(entries.filter((entry) => crosses(entry, natively)));
  const base = BUILT_IN.find((Type) => error instanceof Type) ?? Error;
  return {
    message: wellFormed(error.message),
    type: wellFormed(error.name === base.name ? error.constructor.name || error.name : error.name),
    stack: wellFormed(error.stack ?? ''),
    fields: fields(false),
    cause: causes > 0 && 'cause' in error ? describe(error.cause, native, causes - 1) : undefined,
    native: native ? keep({ base: base.name, fields: fields(true) }) : undefined,
  };
}

/**
 * @param {unknown} error
 * @param {boolean} native
 */
function encodeError(error, native) {
  try {
    return encodePortable(describe(error, native), Infinity);
  } catch {
    return encodePortable({ message: 'the script threw something that cannot be read' }, Infinity);
  }
}

/**
 * The error that a script threw, as near as JavaScript can rebuild it.
 * @param {ErrorRecord} record
 * @returns {unknown}
 */
function rebuild({ message, type, stack, fields, cause, native }) {
  const kept = native ? decode(native[0], native, 1, native.length, false, 'error') : { fields };
  if ('thrown' in kept) return kept.thrown;
  const error = new Error(message, cause ? { cause: rebuild(cause) } : undefined);
  Object.setPrototypeOf(
    error,
    (BUILT_IN.find((Type) => Type.name === kept.base) ?? Error).prototype,
  );
  if (type && type !== error.name)
    Object.defineProperty(error, 'name', { value: type, writable: true, configurable: true });
  error.stack = stack || `${error.name}: ${message}`;
  return Object.defineProperties(error, Object.getOwnPropertyDescriptors(kept.fields ?? {}));
}

/**
 * @param {string} code
 * @param {Buffer} bytes
 * @returns {unknown}
 */
function decodeError(code, bytes) {
  /** @type {ErrorRecord} */
  const record = decodePortable(bytes);
  if (code === 'TP_SCRIPT_ERROR') {
    if (record.native) return rebuild(record);
    const summary = record.type ? `${record.type}: ${record.message}` : record.message;
    return new PoolError(code, summary, { cause: rebuild(record) });
  }
  const error = new PoolError(
    code,
    record.message,
    record.cause ? { cause: rebuild(record.cause) } : undefined,
  );
  const { exit_code: exitCode = -1, signal = 0 } = record;
  return Object.assign(error, exitCode >= 0 && { exitCode }, signal > 0 && { signal });
}

module.exports = { encodeError, decodeError };
