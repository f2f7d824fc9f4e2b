'use strict';
// Writes a value for another JavaScript end: what structuredClone keeps, in a fraction of its time.
// Unlike structuredClone, it keeps a Buffer a Buffer, sends only a view's own bytes, and keeps an
// error's fields.

const { types } = require('node:util');
const { MessagePort } = require('node:worker_threads');
const { TP } = require('../ffi/declarations.js');
const { Array, ArrayBuffer, Buffer, Number, Object, String, Symbol } = require('../globals.js');
const { isOrdinary, classify, nameOf, partsOfError, readEach } = require('./classes.js');
const { NATIVE_MARK, KIND, SHARE, isError } = require('./formats.js');
const { ObjectNumbers, Shape } = require('./numbering.js');
const { Parcel } = require('./parcel.js');
const { Unfit } = require('./unfit.js');
const { Writer } = require('./writer.js');

/** Naming each list of keys once pays off from about this many objects. */
const MANY_OBJECTS = 8;
/** An object with more keys is a table, whose keys are unlikely to come again. */
const MOST_SHAPE_KEYS = 64;

/** @param {unknown} value */
const isCode = (value) => typeof value === 'function' || typeof value === 'symbol';

/** @param {unknown[]} array Whether it has neither holes nor named properties. */
const isDense = (array) =>
  Object.values(array).length === array.length &&
  (!array.includes(undefined) || Object.keys(array).at(-1) === String(array.length - 1));

class NativeWriter extends Writer {
  #objects = new ObjectNumbers();
  /** @type {InstanceType<typeof Shape> | undefined} */
  #shapes;
  #shapeCount = 0;
  /** Inside an error, what cannot be sent is left out: the error matters more. */
  #isInError = false;

  /** @param {Buffer} chunk */
  constructor(chunk) {
    super(TP.FORMAT_NATIVE, chunk);
  }

  /** @param {import('./writer.js').Route} route */
  begin(route) {
    super.begin(route);
    if (route.transfer?.length) this.parcel = new Parcel(route.transfer);
  }

  finish() {
    super.finish();
    this.#objects.clear();
    this.#shapes = undefined;
    this.#shapeCount = 0;
  }

  /** @param {number} kind */
  #kind(kind) {
    this.reserve(2);
    this.chunk[this.position++] = NATIVE_MARK;
    this.chunk[this.position++] = kind;
  }

  /**
   * The depth that a value may have is set by this method and #fields or #array, so they call each
   * other directly.
   * @param {any} value
   */
  value(value) {
    if (typeof value === 'number') return this.number(value);
    if (typeof value !== 'object' || value === null) return this.#primitive(value);
    const earlier = this.#objects.see(value);
    if (earlier !== undefined) {
      this.#kind(KIND.AGAIN);
      return this.number(earlier);
    }
    if (Array.isArray(value)) return this.#array(value);
    if (isOrdinary(Object.getPrototypeOf(value)) || !this.#special(value)) this.#fields(value);
  }

  /** @param {unknown} value */
  #primitive(value) {
    if (typeof value === 'string') {
      if (this.text(value)) return;
      this.#kind(KIND.UTF16);
      this.binary(Buffer.from(value, 'utf16le'));
    } else if (typeof value === 'boolean') {
      this.byte(value ? 0xc3 : 0xc2);
    } else if (value === null) {
      this.byte(0xc0);
    } else if (typeof value === 'bigint') {
      this.#kind(KIND.BIGINT);
      this.byte(value < 0n ? 0xc3 : 0xc2);
      this.text((value < 0n ? -value : value).toString(16));
    } else if (value === undefined || this.#isInError) {
      this.#kind(KIND.UNDEFINED);
    } else {
      throw new Unfit(`a ${typeof value} cannot be sent`);
    }
  }

  /** @param {unknown[]} array */
  #array(array) {
    const { length } = array;
    if (!isDense(array)) {
      this.#kind(KIND.ODD_ARRAY);
      this.number(length);
      return this.#pairs(Object.entries(array), (key) => (/^\d+$/.test(key) ? Number(key) : key));
    }
    this.arrayHeader(length);
    let index = 0;
    try {
      for (; index < length; index++) {
        const item = array[index];
        if (typeof item === 'number') this.number(item);
        else this.value(item);
      }
    } catch (error) {
      throw Unfit.within(error, index);
    }
  }

  /** @param {Record<string, unknown>} object */
  #fields(object) {
    const keys = Object.keys(object);
    if (this.#isInError) return this.#pairsWithoutCode(readEach(object, keys));
    const isShaped = this.#objects.count > MANY_OBJECTS && keys.length <= MOST_SHAPE_KEYS;
    const texts = isShaped ? this.#shape(keys) : undefined;
    if (!texts) this.mapHeader(keys.length);
    let index = 0;
    try {
      for (; index < keys.length; index++) {
        if (!texts) this.#primitive(keys[index]);
        const item = object[keys[index]];
        if (typeof item === 'number') this.number(item);
        else if (!texts || !this.#repeats(item, texts, index)) this.value(item);
      }
    } catch (error) {
      throw Unfit.within(error, keys[index]);
    }
  }

  /**
   * @param {string[]} keys
   * @returns {(string | undefined)[]} The text that each key had last in this shape.
   */
  #shape(keys) {
    let shape = (this.#shapes ??= new Shape());
    for (const key of keys) shape = shape.with(key);
    if (shape.number !== undefined) {
      this.#kind(KIND.KNOWN_SHAPE);
      this.number(shape.number);
      return shape.texts;
    }
    shape.number = this.#shapeCount++;
    shape.texts = keys.map(() => '');
    this.#kind(KIND.NEW_SHAPE);
    this.number(keys.length);
    for (const key of keys) this.#primitive(key);
    return shape.texts;
  }

  /**
   * @param {unknown} item
   * @param {(string | undefined)[]} texts
   * @param {number} index
   * @returns {boolean} False, with nothing written, unless it is the text that its key had last.
   */
  #repeats(item, texts, index) {
    // An object is forgotten too, as a share's handle may be text for the reader.
    const text = typeof item === 'string' ? item : undefined;
    const isSame = text !== undefined && text === texts[index];
    if (isSame) this.#kind(KIND.DITTO);
    else texts[index] = text;
    return isSame;
  }

  /**
   * @param {[any, unknown][]} pairs
   * @param {(key: any) => unknown} [inPath] How a key shows in an error's path.
   */
  #pairs(pairs, inPath) {
    this.mapHeader(pairs.length);
    for (const [key, item] of pairs) {
      try {
        this.value(key);
        this.value(item);
      } catch (error) {
        throw Unfit.within(error, inPath ? inPath(key) : key);
      }
    }
  }

  /** @param {[string, unknown][]} pairs */
  #pairsWithoutCode(pairs) {
    this.#pairs(pairs.filter(([, item]) => !isCode(item)));
  }

  /**
   * @param {any} value
   * @returns {boolean} False, with nothing written, for an ordinary instance of a class.
   */
  #special(value) {
    if (ArrayBuffer.isView(value)) this.#view(value);
    else if (SHARE in value) this.share(value);
    else if (types.isDate(value)) this.#date(value);
    else if (types.isMap(value)) this.#map(value);
    else if (types.isSet(value)) this.#set(value);
    else if (isError(value)) this.#error(value);
    else return this.#rare(value);
    return true;
  }

  /** @param {Date} date */
  #date(date) {
    this.#kind(KIND.DATE);
    this.number(date.getTime());
  }

  /** @param {ReadonlyMap<unknown, unknown>} map */
  #map(map) {
    this.#kind(KIND.MAP);
    this.#pairs([...map]);
  }

  /** @param {ReadonlySet<unknown>} set */
  #set(set) {
    const items = [...set];
    this.#kind(KIND.SET);
    this.number(items.length);
    for (const item of items) {
      try {
        this.value(item);
      } catch (error) {
        throw Unfit.within(error, item);
      }
    }
  }

  /** @param {Error} error */
  #error(error) {
    const { base, name, message, stack, hidden, fields } = partsOfError(error);
    this.#kind(KIND.ERROR);
    for (const text of [base, name, message, stack]) this.#primitive(text);
    const wasInError = this.#isInError;
    this.#isInError = true;
    this.#pairsWithoutCode(hidden);
    this.#pairsWithoutCode(fields);
    this.#isInError = wasInError;
  }

  /** @param {any} view */
  #view(view) {
    const isShared = this.#goesByParcel(view.buffer);
    this.#kind(isShared ? KIND.SHARED_BINARY : KIND.BINARY);
    this.text(Buffer.isBuffer(view) ? 'Buffer' : (view[Symbol.toStringTag] ?? 'DataView'));
    if (!isShared) return this.contents(view, this.bytesOf(view));
    this.#attach(view.buffer);
    this.number(view.byteOffset);
    this.number(view.byteLength);
  }

  /** @param {object} value */
  #goesByParcel(value) {
    if (!this.route.carriesParcels) return false;
    if (value instanceof MessagePort && !this.route.transfer)
      (this.parcel ??= new Parcel()).transfer.add(value);
    return this.parcel?.transfer.has(value) || types.isSharedArrayBuffer(value);
  }

  /** @param {object} value */
  #attach(value) {
    const parcel = (this.parcel ??= new Parcel());
    this.text(parcel.id);
    this.number(parcel.items.push(value) - 1);
  }

  /**
   * @param {any} value
   * @returns {boolean} As #special.
   */
  #rare(value) {
    const isMoved = this.#goesByParcel(value);
    if (!isMoved && types.isArrayBuffer(value) && !(/** @type {any} */ (value).resizable)) {
      this.#kind(KIND.BINARY);
      this.text('ArrayBuffer');
      this.contents(value, Buffer.from(value));
      return true;
    }
    const sort = isMoved ? 'node' : this.#classify(value);
    if (sort === 'ordinary') return false;
    if (sort === 'v8') {
      this.#kind(KIND.V8);
      this.binary(require('node:v8').serialize(value));
    } else if (sort === 'node') {
      this.#kind(KIND.ATTACHED);
      this.#attach(value);
    } else {
      this.#kind(KIND.LOST);
    }
    return true;
  }

  /** @param {object} value */
  #classify(value) {
    try {
      const sort = value instanceof MessagePort ? 'node' : classify(value);
      if (sort === 'node' && !this.route.carriesParcels)
        throw new Unfit(`a ${nameOf(value)} can only be sent with isolation: 'thread'`);
      if (value instanceof MessagePort) throw new Unfit('a MessagePort must be listed in transfer');
      return sort;
    } catch (error) {
      if (this.#isInError) return 'lost';
      throw error;
    }
  }
}

module.exports = { NativeWriter };
