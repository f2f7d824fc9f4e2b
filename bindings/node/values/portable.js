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

const LARGE_VALUE = 1 << 20;
const WORTH_NOTING = 64;
const MOST_NOTED = 1 << 16;

class Walk {
  /** @type {object[]} */
  #ancestors = [];
  /** @type {Map<object, {copy: unknown, size: number, depth: number}> | undefined} */
  #seen;
  /** The bytes so far, at least. Parts that are shared count each time, as they are copied. */
  #size = 0;
  #limit;

  /** @param {number} limit */
  constructor(limit) {
    this.#limit = limit;
  }

  /** @param {number} bytes */
  #grow(bytes) {
    if ((this.#size += bytes) > this.#limit) throw Unfit.tooLarge();
  }

  /**
   * @param {any} value
   * @returns {unknown} What msgpackr packs as intended.
   */
  spellOut(value) {
    switch (typeof value) {
      case 'number':
        if ((value | 0) === value) return Object.is(value, -0) ? new NegativeZero() : value;
        this.#grow(8);
        return Number.isSafeInteger(value) ? BigInt(value) : value;
      case 'string':
        this.#grow(value.length);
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
        this.#grow(payload.length);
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
   * A small value that shares its parts can spell out to any size. So in a large one, a container
   * that comes again is counted without another walk, which reaches the limit quickly.
   * @param {any} value
   * @param {boolean} isPlain
   */
  #container(value, isPlain) {
    const depth = this.#ancestors.length;
    const seen = this.#seen?.get(value);
    if (seen && depth <= seen.depth) return (this.#grow(seen.size), seen.copy);
    if (this.#ancestors.includes(value)) throw new Unfit('a cycle cannot cross between languages');
    if (this.#ancestors.push(value) > TP.MAX_DEPTH) throw Unfit.tooDeep();
    const before = this.#size;
    const copy = Array.isArray(value) ? this.#array(value) : this.#map(value, isPlain);
    this.#ancestors.pop();
    if (this.#size >= LARGE_VALUE && this.#size - before >= WORTH_NOTING) {
      if (!this.#seen || this.#seen.size >= MOST_NOTED) this.#seen = new Map();
      this.#seen.set(value, { copy, size: this.#size - before, depth });
    }
    return copy;
  }

  /** @param {unknown[]} array It is copied only if an item changes. */
  #array(array) {
    this.#grow(array.length);
    let copy = array.constructor === Array ? array : Array.from(array);
    let index = 0;
    try {
      for (; index < array.length; index++) {
        const item = array[index];
        const spelled = this.spellOut(item);
        if (spelled === item) continue;
        if (copy === array) copy = array.slice();
        copy[index] = spelled;
      }
    } catch (error) {
      throw Unfit.within(error, index);
    }
    return copy;
  }

  /**
   * @param {any} value
   * @param {boolean} isPlain
   */
  #map(value, isPlain) {
    const keys = isPlain ? Object.keys(value) : undefined;
    this.#grow(2 * (keys?.length ?? value.size));
    /** @type {any} */
    let key;
    try {
      if (keys && !keys.some(isSpecialKey)) {
        /** @type {Record<string, unknown>} */
        const copy = {};
        for (key of keys)
          copy[/** @type {string} */ (this.spellOut(key))] = this.spellOut(value[key]);
        return copy;
      }
      const copy = new Map();
      for (const entry of isPlain ? Object.entries(value) : value) {
        key = entry[0];
        copy.set(this.spellOut(key), this.spellOut(entry[1]));
      }
      return copy;
    } catch (error) {
      throw Unfit.within(error, key);
    }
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
