'use strict';
// Writes a value for another language, or refuses it.

const { types } = require('node:util');
const { TP } = require('../ffi/declarations.js');
const {
  Array,
  ArrayBuffer,
  BigInt,
  Buffer,
  Math,
  Number,
  Object,
  Symbol,
} = require('../globals.js');
const { EXTENSION, ELEMENT_TYPES, SHARE, isError } = require('./formats.js');
const { Unfit } = require('./unfit.js');
const { Writer } = require('./writer.js');

const MOST_DIMENSIONS = 32;
/** A value that has grown this far is measured before any more of it is written. */
const WORTH_MEASURING = 4 << 20;

/** @param {object} value */
function isPlain(value) {
  const prototype = Object.getPrototypeOf(value);
  // The last is for the objects of a `vm` context.
  return prototype === Object.prototype || !prototype || !Object.getPrototypeOf(prototype);
}

/** @param {any} view Its code in a typed array's layout, or 0. */
const elementCode = (view) =>
  Buffer.isBuffer(view) ? 0 : ELEMENT_TYPES.indexOf(view[Symbol.toStringTag]) + 1;

/** @param {any} value Whether it is a `{data, shape}` that stands for an array. */
function isShapedArray(value) {
  const { data, shape } = value;
  if (!ArrayBuffer.isView(data) || !Array.isArray(shape) || elementCode(data) === 0) return false;
  if (shape.length === 1 || shape.length > MOST_DIMENSIONS) return false;
  if (!shape.every((length) => Number.isSafeInteger(length) && length >= 0)) return false;
  return shape.reduce((a, b) => a * b, 1) === /** @type {Uint8Array} */ (data).length;
}

class PortableWriter extends Writer {
  /** @type {object[]} */
  #ancestors = [];
  #wasMeasured = false;

  /** @param {Buffer} chunk */
  constructor(chunk) {
    super(TP.FORMAT_MSGPACK, chunk);
  }

  /** @param {any} value */
  value(value) {
    if (typeof value === 'number') {
      const isWide = (value | 0) !== value && Number.isSafeInteger(value);
      if (isWide) this.#integer(BigInt(value));
      else this.number(value);
    } else if (typeof value === 'string') {
      if (!this.text(value)) throw new Unfit('text with a lone surrogate is not Unicode');
    } else if (value === null || value === undefined) {
      this.byte(0xc0);
    } else if (typeof value === 'object') {
      this.#object(value);
    } else if (typeof value === 'boolean') {
      this.byte(value ? 0xc3 : 0xc2);
    } else if (typeof value === 'bigint') {
      this.#integer(value);
    } else if (this.route.isLenient) {
      this.byte(0xc0);
    } else {
      throw new Unfit(`a ${typeof value} cannot cross between languages`);
    }
  }

  /** @param {bigint} integer */
  #integer(integer) {
    if (integer < -(2n ** 63n) || integer >= 2n ** 64n)
      throw new Unfit('the integer does not fit in 64 bits');
    this.byte(integer < 2n ** 63n ? 0xd3 : 0xcf);
    this.reserve(8);
    this.position = this.chunk.writeBigUInt64BE(BigInt.asUintN(64, integer), this.position);
  }

  /** @param {any} value */
  #object(value) {
    if (Array.isArray(value)) return this.#array(value);
    if (isPlain(value)) return this.#fields(value, value);
    if (Buffer.isBuffer(value)) return this.contents(value, this.bytesOf(value));
    if (ArrayBuffer.isView(value) && elementCode(value) > 0) return this.#typedArray(value);
    if (types.isMap(value)) return this.#map(value);
    if (types.isDate(value)) return this.#timestamp(value.getTime());
    if (SHARE in value) return this.share(value);
    if (this.route.isLenient && isError(value)) {
      const { name, message, cause, errors } = value;
      const inner = { ...('cause' in value && { cause }), ...('errors' in value && { errors }) };
      return this.#fields(value, { ...value, name, message, ...inner });
    }
    const name = value.constructor?.name || value[Symbol.toStringTag];
    throw new Unfit(`${name} objects cannot cross between languages`);
  }

  /** @param {object} container */
  #enter(container) {
    if (this.#ancestors.includes(container))
      throw new Unfit('a cycle cannot cross between languages');
    if (this.#ancestors.push(container) > TP.MAX_DEPTH)
      throw new Unfit(`it is nested more than ${TP.MAX_DEPTH} levels deep`);
  }

  checkSize() {
    super.checkSize();
    if (this.#wasMeasured || this.size < WORTH_MEASURING) return;
    this.#wasMeasured = true;
    const { leastSize } = require('./least-size.js');
    if (leastSize(this.#ancestors[0], this.route) > this.limit) throw Unfit.tooLarge();
  }

  /** @param {unknown[]} array */
  #array(array) {
    this.#enter(array);
    const { length } = array;
    this.arrayHeader(length);
    let index = 0;
    try {
      for (; index < length; index++) this.value(array[index]);
    } catch (error) {
      throw Unfit.within(error, index);
    }
    this.#ancestors.pop();
  }

  /**
   * @param {object} owner
   * @param {Record<string, any>} fields
   */
  #fields(owner, fields) {
    let keys = Object.keys(fields);
    if (keys.length === 2 && keys.includes('shape') && isShapedArray(fields))
      return this.#typedArray(fields.data, fields.shape);
    if (this.route.isLenient) keys = keys.filter((key) => typeof fields[key] !== 'function');
    this.#enter(owner);
    this.mapHeader(keys.length);
    let index = 0;
    try {
      for (; index < keys.length; index++) {
        this.value(keys[index]);
        this.value(fields[keys[index]]);
      }
    } catch (error) {
      throw Unfit.within(error, keys[index]);
    }
    this.#ancestors.pop();
  }

  /** @param {ReadonlyMap<unknown, unknown>} map */
  #map(map) {
    this.#enter(map);
    const entries = [...map];
    this.mapHeader(entries.length);
    for (const [key, item] of entries) {
      try {
        this.value(key);
        this.value(item);
      } catch (error) {
        throw Unfit.within(error, key);
      }
    }
    this.#ancestors.pop();
  }

  /**
   * @param {any} array
   * @param {number[]} shape
   */
  #typedArray(array, shape = [array.length]) {
    const layout = Buffer.alloc(8 + 8 * shape.length);
    layout.set([elementCode(array), shape.length]);
    shape.forEach((length, axis) => layout.writeBigUInt64LE(BigInt(length), 8 + 8 * axis));
    this.contents(array, this.bytesOf(array), layout);
  }

  /** @param {number} ms */
  #timestamp(ms) {
    if (Number.isNaN(ms)) throw new Unfit('the Date is invalid');
    const seconds = Math.floor(ms / 1000);
    this.extensionHeader(EXTENSION.TIMESTAMP, 12);
    this.reserve(12);
    this.position = this.chunk.writeUInt32BE((ms - seconds * 1000) * 1e6, this.position);
    this.position = this.chunk.writeBigInt64BE(BigInt(seconds), this.position);
  }
}

module.exports = { PortableWriter };
