'use strict';
// Reads what the native writer wrote.

const { Array, BigInt, Date, Map, Set } = require('../globals.js');
const { newError, define } = require('./classes.js');
const { KIND, NATIVE_MARK } = require('./formats.js');
const { Reader, viewOf, interned, malformed } = require('./reader.js');
const { Unfit } = require('./unfit.js');

class NativeReader extends Reader {
  /** @type {{keys: string[], texts: string[]}[] | undefined} */
  #shapes;
  /** @type {unknown[] | undefined} */
  #parcel;

  forget() {
    super.forget();
    this.#shapes = undefined;
    this.#parcel = undefined;
  }

  /** Shaped objects are read here, as each further call would cost a value some of its depth. */
  native() {
    const kind = this.byte();
    if (kind > KIND.KNOWN_SHAPE) return this.#unshaped(kind);
    const shape = kind === KIND.NEW_SHAPE ? this.#newShape() : this.#shapes?.[this.value()];
    if (!shape) throw malformed();
    const { keys, texts } = shape;
    /** @type {Record<string, unknown>} */
    const object = this.keep({});
    for (let index = 0; index < keys.length; index++) {
      const item = this.#takesDitto() ? texts[index] : this.value();
      if (typeof item === 'string') texts[index] = item;
      if (keys[index] === '__proto__') define(object, keys[index], item);
      else object[keys[index]] = item;
    }
    return object;
  }

  #takesDitto() {
    const { buffer, position } = this;
    if (buffer[position] !== NATIVE_MARK || buffer[position + 1] !== KIND.DITTO) return false;
    this.take(2);
    return true;
  }

  #newShape() {
    /** @type {string[]} */
    const keys = Array.from({ length: this.value() }, () => interned(this.value()));
    const shape = { keys, texts: keys.map(() => '') };
    (this.#shapes ??= []).push(shape);
    return shape;
  }

  /** @param {number} kind */
  #unshaped(kind) {
    switch (kind) {
      case KIND.AGAIN:
        return this.objects[this.value()];
      case KIND.UNDEFINED:
        return undefined;
      case KIND.BIGINT:
        return this.#bigint();
      case KIND.UTF16:
        return this.#bytes().toString('utf16le');
      case KIND.ODD_ARRAY:
        return this.#oddArray();
      case KIND.MAP:
        return this.#map();
      case KIND.SET:
        return this.#set();
      case KIND.DATE:
        return this.keep(new Date(this.value()));
      case KIND.ERROR:
        return this.#error();
      case KIND.BINARY:
        return this.keep(this.#binary());
      case KIND.SHARED_BINARY:
        return this.keep(viewOf(this.value(), this.#attached(), this.value(), this.value()));
      case KIND.V8:
        return this.keep(require('node:v8').deserialize(this.#bytes()));
      case KIND.ATTACHED:
        return this.keep(this.#attached());
      case KIND.LOST:
        return this.keep(undefined);
      default:
        throw malformed();
    }
  }

  /** @returns {Buffer} Bytes that are a part of some value, and no object of their own. */
  #bytes() {
    const bytes = this.value();
    this.objects.pop();
    return bytes;
  }

  #bigint() {
    const isNegative = this.value();
    const magnitude = BigInt(`0x${this.value()}`);
    return isNegative ? -magnitude : magnitude;
  }

  #binary() {
    const name = this.value();
    const bytes = this.#bytes();
    if (name === 'Buffer') return bytes;
    if (name !== 'ArrayBuffer') return viewOf(name, bytes.buffer, bytes.byteOffset, bytes.length);
    if (bytes.buffer.byteLength === bytes.length) return bytes.buffer;
    throw new Unfit('ffi-napi cannot map a bare ArrayBuffer; share a view of it');
  }

  #oddArray() {
    const array = this.keep(new Array(this.value()));
    this.pairs((key, item) => define(array, key, item));
    return array;
  }

  #map() {
    const map = this.keep(new Map());
    this.pairs((key, item) => map.set(key, item));
    return map;
  }

  #set() {
    const set = this.keep(new Set());
    for (let left = this.value(); left > 0; left--) set.add(this.value());
    return set;
  }

  #error() {
    const error = this.keep(newError(this.value(), this.value(), this.value(), this.value()));
    this.pairs((key, item) => define(error, key, item, false));
    this.pairs((key, item) => define(error, key, item));
    return error;
  }

  /** @returns {any} */
  #attached() {
    const id = this.value();
    this.#parcel ??= this.origin?.parcel?.(id);
    if (this.#parcel) return this.#parcel[this.value()];
    throw new Unfit('what it transfers or shares went to an earlier attempt, or to another thread');
  }
}

module.exports = { NativeReader };
