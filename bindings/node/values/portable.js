'use strict';
// Values between languages, as MessagePack. msgpackr would change some values silently, so a walk
// first refuses what cannot cross and spells out the rest.

const { Packr, Unpackr, addExtension } = require('msgpackr');
const { TP } = require('../ffi/declarations.js');
const { EXTENSION, packTypedArray, unpackTypedArray } = require('./typed-arrays.js');
const { Unfit, hasLoneSurrogate, fitsIn64Bits, isSpecialKey } = require('./unfit.js');

class NegativeZero {}

class PackedArray {
  /** @param {Buffer} payload */
  constructor(payload) {
    this.payload = payload;
  }
}

const NEGATIVE_ZERO = Buffer.from([0xcb, 0x80, 0, 0, 0, 0, 0, 0, 0]);

/** @type {any[]} msgpackr's declarations leave out the second parameter of `pack`. */
const extensions = [
  {
    Class: PackedArray,
    type: EXTENSION,
    pack: (/** @type {PackedArray} */ array) => array.payload,
    unpack: unpackTypedArray,
  },
  {
    Class: NegativeZero,
    type: EXTENSION,
    /** @type {(value: unknown, allocate: (size: number) => {target: Buffer, position: number}) => void} */
    pack(_, allocate) {
      const { target, position } = allocate(NEGATIVE_ZERO.length);
      target.set(NEGATIVE_ZERO, position);
    },
    unpack: unpackTypedArray,
  },
];
extensions.forEach((extension) => addExtension(extension));

const packr = new Packr({ useRecords: false, variableMapSize: true, encodeUndefinedAsNil: true });
const unpackr = new Unpackr({
  useRecords: false,
  mapsAsObjects: false,
  int64AsType: /** @type {any} */ ('bigint'),
  copyBuffers: true,
});

class Walk {
  /** @type {object[]} */
  #ancestors = [];
  #budget;

  /** @param {number} limit In bytes. Parts that are shared count each time, as they are copied. */
  constructor(limit) {
    this.#budget = limit;
  }

  /**
   * @param {any} value
   * @returns {unknown} What msgpackr packs as intended.
   */
  spellOut(value) {
    if ((this.#budget -= typeof value === 'string' ? value.length : 1) < 0) {
      throw new Unfit('the value is larger than the max_value_size');
    }
    switch (typeof value) {
      case 'number':
        if ((value | 0) === value) return Object.is(value, -0) ? new NegativeZero() : value;
        return Number.isSafeInteger(value) ? BigInt(value) : value;
      case 'string':
        if (hasLoneSurrogate(value)) throw new Unfit('text with a lone surrogate is not Unicode');
        return value;
      case 'bigint':
        if (!fitsIn64Bits(value)) throw new Unfit('the integer does not fit in 64 bits');
        return value;
      case 'object':
        return value && this.#object(value);
      case 'boolean':
      case 'undefined':
        return value;
      default:
        throw new Unfit(`a ${typeof value} cannot cross between languages`);
    }
  }

  /** @param {any} value */
  #object(value) {
    const prototype = Object.getPrototypeOf(value);
    // Not a comparison with Object.prototype: objects from a `vm` context are plain too.
    const isPlain =
      prototype === Object.prototype || !prototype || !Object.getPrototypeOf(prototype);
    if (isPlain || ArrayBuffer.isView(value)) {
      const payload = Buffer.isBuffer(value) ? value : packTypedArray(value);
      if (payload) {
        this.#budget -= payload.length;
        return payload === value ? value : new PackedArray(payload);
      }
    }
    if (isPlain || Array.isArray(value) || value instanceof Map)
      return this.#container(value, isPlain);
    if (!(value instanceof Date)) {
      throw new Unfit(
        `${value.constructor?.name || value[Symbol.toStringTag]} objects cannot cross between languages`,
      );
    }
    if (Number.isNaN(value.getTime())) throw new Unfit('the Date is invalid');
    return new Date(value.getTime());
  }

  /**
   * @param {any} value
   * @param {boolean} isPlain
   */
  #container(value, isPlain) {
    if (this.#ancestors.includes(value)) throw new Unfit('a cycle cannot cross between languages');
    if (this.#ancestors.push(value) > TP.MAX_DEPTH) throw Unfit.tooDeep();
    /** @type {any} */
    let copy;
    /** @type {any} */
    let key;
    try {
      if (Array.isArray(value)) {
        copy = [];
        for (key = 0; key < value.length; key++) copy.push(this.spellOut(value[key]));
      } else if (isPlain && !Object.keys(value).some(isSpecialKey)) {
        copy = {};
        for (key of Object.keys(value))
          copy[/** @type {string} */ (this.spellOut(key))] = this.spellOut(value[key]);
      } else {
        copy = new Map();
        for (const entry of isPlain ? Object.entries(value) : value) {
          key = entry[0];
          copy.set(this.spellOut(key), this.spellOut(entry[1]));
        }
      }
    } catch (error) {
      throw Unfit.within(error, key);
    }
    this.#ancestors.pop();
    return copy;
  }
}

/**
 * A map becomes an object if all its keys are text, and an integer a number if that is exact.
 * @param {any} value
 * @returns {unknown}
 */
function revive(value) {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map(revive);
  if (!(value instanceof Map)) return value;
  /** @type {Record<string, unknown>} */
  const object = {};
  for (const key of value.keys()) {
    if (typeof key !== 'string')
      return new Map(Array.from(value, ([k, v]) => [revive(k), revive(v)]));
  }
  for (const [key, item] of value) {
    if (key !== '__proto__') object[key] = revive(item);
    else
      Object.defineProperty(object, key, {
        value: revive(item),
        enumerable: true,
        writable: true,
        configurable: true,
      });
  }
  return object;
}

/**
 * @param {unknown} value
 * @param {number} limit
 */
const encodePortable = (value, limit) => packr.pack(new Walk(limit).spellOut(value));

/**
 * @param {Buffer} bytes
 * @returns {any}
 */
const decodePortable = (bytes, start = 0, end = bytes.length) =>
  revive(unpackr.unpack(bytes, { start, end }));

module.exports = { encodePortable, decodePortable };
