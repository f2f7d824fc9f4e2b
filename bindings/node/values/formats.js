'use strict';
// What writers and readers agree on. Between languages, a value is MessagePack as docs/values.md
// lays it out. Between two JavaScript ends it is MessagePack too, and the one byte that MessagePack
// leaves unused starts each kind of value that it lacks.

const { types } = require('node:util');
const { Error, Symbol } = require('../globals.js');

const EXTENSION = { TIMESTAMP: 0xff, TYPED_ARRAY: 0x50, SHARE: 0x51, SHARED_BUFFER: 0x52 };

const NATIVE_MARK = 0xc1;

/** What follows NATIVE_MARK. The kinds before AGAIN are objects, which are numbered in order. */
const KIND = {
  NEW_SHAPE: 0, // an object's keys, then its values
  KNOWN_SHAPE: 1, // the number of an earlier NEW_SHAPE, then the values
  ODD_ARRAY: 2, // one with holes or named properties: its length, then its fields
  MAP: 3,
  SET: 4,
  DATE: 5,
  ERROR: 6,
  BINARY: 7, // the name of its class, then its bytes
  SHARED_BINARY: 8, // the name, an attached buffer, then an offset and a size in that
  V8: 9, // bytes from v8.serialize
  ATTACHED: 10, // a parcel's id, and an index in it
  LOST: 11, // a part of an error that could not be sent
  AGAIN: 12, // the number of an earlier object
  UNDEFINED: 13,
  BIGINT: 14,
  UTF16: 15, // text with a lone surrogate
  DITTO: 16, // as a value of a shape: the text that this key had last in that shape
};

/** In the order of their codes in EXTENSION.TYPED_ARRAY, from 1. */
const ELEMENT_TYPES = [
  'Int8Array',
  'Uint8Array',
  'Int16Array',
  'Uint16Array',
  'Int32Array',
  'Uint32Array',
  'BigInt64Array',
  'BigUint64Array',
  'Float32Array',
  'Float64Array',
];

/** The property by which a share's handle gives its `{id, handle}`. */
const SHARE = Symbol.for('polypool.share');

/**
 * @param {unknown} value
 * @returns {value is Error & Record<string, unknown>}
 */
const isError = (value) => value instanceof Error || types.isNativeError(value);

module.exports = { EXTENSION, NATIVE_MARK, KIND, ELEMENT_TYPES, SHARE, isError };
