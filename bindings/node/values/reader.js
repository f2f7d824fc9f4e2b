'use strict';
// Reads MessagePack. What it gives owns its bytes, so the buffer that it read can be reused.

const { copyInto } = require('../ffi/index.js');
const {
  Array,
  ArrayBuffer,
  Buffer,
  DataView,
  Date,
  Map,
  Math,
  Number,
  Object,
  String,
  builtIns,
} = require('../globals.js');
const { define } = require('./classes.js');
const { EXTENSION, ELEMENT_TYPES } = require('./formats.js');
const { Unfit } = require('./unfit.js');

/**
 * @typedef {object} Origin Where to find what a value only refers to.
 * @property {(id: number) => unknown} [share]
 * @property {(id: string) => unknown[] | undefined} [parcel]
 * @property {(offset: number, size: number) => Buffer} [stored] A buffer of the share being read.
 * @property {(objects: unknown[]) => void} [onObjects] Gets every object in the value.
 */

const NOTHING = Buffer.alloc(0);
/** Several times quicker than Buffer's readDoubleBE. */
const double = new DataView(new ArrayBuffer(8));

/** Text below this size is quicker to build here than in a call. */
const SHORT_TEXT = 24;
/** @type {number[][]} By length, room for the characters of short text. */
const characters = Array.from({ length: SHORT_TEXT }, (_, length) =>
  Array.from({ length }, () => 0),
);
/** @type {string[]} By hash. */
const recentKeys = new Array(1024).fill('');

/** @param {string} key V8's own copy of it, which is much quicker to assign to. */
const interned = (key) => Object.keys({ [key]: 0 })[0];

const malformed = () => new Unfit('its encoding is malformed');

/** @param {bigint} integer */
const exact = (integer) => (Number.isSafeInteger(Number(integer)) ? Number(integer) : integer);

/**
 * @param {string} name Of a kind of view.
 * @param {ArrayBufferLike} buffer
 * @param {number} offset
 * @param {number} size
 */
function viewOf(name, buffer, offset, size) {
  if (name === 'Buffer') return Buffer.from(buffer, offset, size);
  const Type = builtIns[name];
  return new Type(buffer, offset, size / (Type.BYTES_PER_ELEMENT ?? 1));
}

class Reader {
  /** @type {unknown[]} Each object so far, in the order in which it began. */
  objects = [];
  /** @type {Buffer} */
  buffer = NOTHING;
  position = 0;
  end = 0;
  /** @type {Origin | undefined} */
  origin;

  /**
   * @param {Buffer} buffer
   * @param {number} start
   * @param {number} end
   * @param {Origin} [origin]
   */
  read(buffer, start, end, origin) {
    this.buffer = buffer;
    this.position = start;
    this.end = end;
    this.origin = origin;
    const value = this.value();
    origin?.onObjects?.(this.objects);
    this.forget();
    return value;
  }

  /** Lets go of all that belongs to the last value. */
  forget() {
    if (this.objects.length === 1) this.objects.pop();
    else if (this.objects.length > 1) this.objects = [];
    this.buffer = NOTHING;
    this.origin = undefined;
  }

  /**
   * Passes over some bytes, and gives their offset.
   * @param {number} size
   */
  take(size) {
    const start = this.position;
    this.position += size;
    if (this.position > this.end) throw malformed();
    return start;
  }

  byte() {
    return this.buffer[this.take(1)];
  }

  /** @param {number} log A count of 1, 2 or 4 bytes. */
  #count(log) {
    if (log === 0) return this.byte();
    if (log === 1) return (this.byte() << 8) | this.byte();
    return this.#word(this.take(4)) >>> 0;
  }

  /** @param {number} start Of four bytes. Buffer's methods would check it again. */
  #word(start) {
    const { buffer } = this;
    const high = (buffer[start] << 24) | (buffer[start + 1] << 16);
    return high | (buffer[start + 2] << 8) | buffer[start + 3];
  }

  /**
   * @template T
   * @param {T} object
   */
  keep(object) {
    this.objects.push(object);
    return object;
  }

  /** @returns {any} */
  value() {
    const marker = this.byte();
    if (marker < 0x80) return marker;
    if (marker < 0x90) return this.#map(marker & 0x0f);
    if (marker < 0xa0) return this.#array(marker & 0x0f);
    if (marker < 0xc0) return this.#text(marker & 0x1f);
    if (marker === 0xc1) return this.native();
    if (marker === 0xcb) return this.#double();
    if (marker === 0xcd || marker === 0xce) return this.#count(marker - 0xcc);
    if (marker >= 0xe0) return marker - 0x100;
    if (marker >= 0xde) return this.#map(this.#count(marker - 0xdd));
    if (marker >= 0xdc) return this.#array(this.#count(marker - 0xdb));
    return this.#scalar(marker);
  }

  /** @param {number} marker From 0xc0 to 0xdb. */
  #scalar(marker) {
    const { buffer } = this;
    if (marker >= 0xd9) return this.#text(this.#count(marker - 0xd9));
    if (marker >= 0xd4) return this.keep(this.#extension(1 << (marker - 0xd4)));
    if (marker === 0xd3) return exact(buffer.readBigInt64BE(this.take(8)));
    if (marker >= 0xd0)
      return buffer.readIntBE(this.take(1 << (marker - 0xd0)), 1 << (marker - 0xd0));
    if (marker === 0xcf) return exact(buffer.readBigUInt64BE(this.take(8)));
    if (marker >= 0xcc) return this.#count(marker - 0xcc);
    if (marker === 0xca) return buffer.readFloatBE(this.take(4));
    if (marker >= 0xc7) return this.keep(this.#extension(this.#count(marker - 0xc7)));
    if (marker >= 0xc4) return this.keep(this.#copy(this.#count(marker - 0xc4)));
    return marker === 0xc0 ? null : marker === 0xc3;
  }

  #double() {
    const start = this.take(8);
    double.setInt32(0, this.#word(start));
    double.setInt32(4, this.#word(start + 4));
    return double.getFloat64(0);
  }

  /** @returns {unknown} What follows the byte that MessagePack leaves unused. */
  native() {
    throw malformed();
  }

  /** @param {number} size */
  #text(size) {
    const { buffer } = this;
    const start = this.take(size);
    if (size >= SHORT_TEXT) return buffer.toString('utf8', start, start + size);
    const codes = characters[size];
    for (let index = 0; index < size; index++) {
      codes[index] = buffer[start + index];
      if (codes[index] >= 0x80) return buffer.toString('utf8', start, start + size);
    }
    return String.fromCharCode.apply(undefined, codes);
  }

  #key() {
    const { buffer } = this;
    const size = buffer[this.position] - 0xa0;
    if (!(size > 0 && size < 32)) return this.value();
    const start = this.take(1 + size) + 1;
    let hash = size;
    for (let index = 0; index < size; index++) hash = (hash * 31 + buffer[start + index]) & 1023;
    const recent = recentKeys[hash];
    let same = 0;
    while (same < size && recent.charCodeAt(same) === buffer[start + same]) same++;
    if (same === size && recent.length === size) return recent;
    const key = buffer.toString('utf8', start, start + size);
    if (key.length === size) recentKeys[hash] = key;
    return key;
  }

  /** @param {number} length */
  #array(length) {
    if (length > this.end - this.position) throw malformed();
    const array = this.keep(new Array(length));
    for (let index = 0; index < length; index++) array[index] = this.value();
    return array;
  }

  /** @param {number} size An object if all its keys are text, and otherwise a Map. */
  #map(size) {
    /** @type {Record<string, unknown>} */
    const object = this.keep({});
    for (let index = 0; index < size; index++) {
      const key = this.#key();
      if (typeof key !== 'string') return this.#restAsMap(object, key, size - index - 1);
      if (key === '__proto__') define(object, key, this.value());
      else object[key] = this.value();
    }
    return object;
  }

  /**
   * @param {object} before
   * @param {unknown} key
   * @param {number} after
   */
  #restAsMap(before, key, after) {
    /** @type {Map<unknown, unknown>} */
    const map = new Map(Object.entries(before));
    map.set(key, this.value());
    for (let index = 0; index < after; index++) map.set(this.value(), this.value());
    return map;
  }

  /** @param {(key: any, item: unknown) => void} onPair Reads a map without making an object of it. */
  pairs(onPair) {
    const marker = this.byte();
    const size = marker < 0x90 ? marker & 0x0f : this.#count(marker - 0xdd);
    for (let index = 0; index < size; index++) onPair(this.value(), this.value());
  }

  /** @param {number} size */
  #copy(size) {
    const start = this.take(size);
    const own = Buffer.allocUnsafeSlow(size);
    copyInto(own, 0, this.buffer.subarray(start, start + size));
    return own;
  }

  #littleEndian() {
    return Number(this.buffer.readBigUInt64LE(this.take(8)));
  }

  /** @param {number} size */
  #extension(size) {
    const type = this.byte();
    const end = this.position + size;
    if (type === EXTENSION.TIMESTAMP) return this.#timestamp(size);
    if (type === EXTENSION.TYPED_ARRAY)
      return this.#typedArray(() => this.#copy(end - this.position));
    if (type === EXTENSION.SHARE && this.origin?.share)
      return this.origin.share(this.#littleEndian());
    if (type === EXTENSION.SHARED_BUFFER && this.origin?.stored) {
      const bytes = this.origin.stored(this.#littleEndian(), this.#littleEndian());
      return this.position === end ? bytes : this.#typedArray(() => bytes);
    }
    throw new Unfit(`MessagePack extension ${type} has no meaning here`);
  }

  /** @param {() => Buffer} elements Called once the layout has been read. */
  #typedArray(elements) {
    const start = this.take(8);
    const name = ELEMENT_TYPES[this.buffer[start] - 1];
    if (!name) throw malformed();
    const shape = Array.from({ length: this.buffer[start + 1] }, () => this.#littleEndian());
    const { buffer, byteOffset, length } = elements();
    const data = viewOf(name, buffer, byteOffset, length);
    return shape.length === 1 ? data : this.keep({ data, shape: this.keep(shape) });
  }

  /** @param {number} size */
  #timestamp(size) {
    const { buffer } = this;
    const start = this.take(size);
    const first = buffer.readUInt32BE(start);
    let [seconds, nanoseconds] = [first, 0];
    if (size === 8) {
      seconds = (first & 3) * 2 ** 32 + buffer.readUInt32BE(start + 4);
      nanoseconds = first >>> 2;
    } else if (size === 12) {
      seconds = Number(buffer.readBigInt64BE(start + 4));
      nanoseconds = first;
    }
    const date = new Date(seconds * 1000 + Math.floor(nanoseconds / 1e6));
    if (Number.isNaN(date.getTime())) throw new Unfit('a timestamp is beyond the range of a Date');
    return date;
  }
}

/** @typedef {Reader} Instance */

module.exports = { Reader, viewOf, interned, malformed };
