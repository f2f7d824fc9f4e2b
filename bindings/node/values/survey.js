'use strict';
// Between two JavaScript ends, a value keeps all that v8.serialize keeps. msgpackr is ten times
// faster, so this finds out whether it would keep the same.

const { TP } = require('../ffi/declarations.js');
const { Unfit, hasLoneSurrogate, fitsIn64Bits, isSpecialKey } = require('./unfit.js');

class Survey {
  isPlain = true;
  objects = 0;
  /** @type {Set<object> | undefined} Made late, as most values are one flat object. */
  #seen;
  #root;
  #textLeft;

  /**
   * @param {unknown} root
   * @param {number} limit In bytes. Shared objects are sent once, but shared text each time.
   */
  constructor(root, limit) {
    this.#textLeft = limit;
    this.#root = root;
    this.#visit(root, 1);
  }

  /**
   * @param {any} value
   * @param {number} depth
   */
  #visit(value, depth) {
    if (typeof value === 'number') {
      if (Object.is(value, -0)) this.isPlain = false;
    } else if (typeof value === 'string') {
      if ((this.#textLeft -= value.length) < 0) throw Unfit.tooLarge();
      if (this.isPlain && hasLoneSurrogate(value)) this.isPlain = false;
    } else if (typeof value === 'object') {
      if (value !== null) this.#visitObject(value, depth);
    } else if (typeof value === 'bigint') {
      if (!fitsIn64Bits(value)) this.isPlain = false;
    } else if (typeof value === 'function' || typeof value === 'symbol') {
      throw new Unfit(`a ${typeof value} cannot be sent`);
    }
  }

  /**
   * @param {any} value
   * @param {number} depth
   */
  #visitObject(value, depth) {
    if (this.objects++ > 0) {
      const seen = (this.#seen ??= new Set([/** @type {object} */ (this.#root)]));
      if (seen.size === seen.add(value).size) return void (this.isPlain = false);
    }
    const prototype = Object.getPrototypeOf(value);
    const isArray = prototype === Array.prototype && Object.values(value).length === value.length;
    if (!isArray && prototype !== Object.prototype) {
      this.isPlain = false;
      if (ArrayBuffer.isView(value) || value instanceof Error || value instanceof String) return;
    }
    if (depth > TP.MAX_DEPTH) throw Unfit.tooDeep();
    /** @type {any} */
    let key;
    try {
      if (isArray) {
        for (key = 0; key < value.length; key++) {
          if (value[key] === undefined) this.isPlain = false; // it may be a hole
          this.#visit(value[key], depth + 1);
        }
      } else if (value instanceof Map || value instanceof Set) {
        for (const entry of value.entries()) {
          this.#visit((key = entry[0]), depth + 1);
          this.#visit(entry[1], depth + 1);
        }
      } else {
        for (key of Object.keys(value)) {
          if (!isOrdinaryKey(key)) this.isPlain = false;
          this.#visit(value[key], depth + 1);
        }
      }
    } catch (error) {
      throw Unfit.within(error, key);
    }
  }
}

/** @param {string} key */
function isOrdinaryKey(key) {
  for (let i = 0; i < key.length; i++) {
    if (key.charCodeAt(i) >= 0xd800) return !hasLoneSurrogate(key);
  }
  return !isSpecialKey(key);
}

module.exports = { Survey };
