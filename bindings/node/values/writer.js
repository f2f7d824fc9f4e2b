'use strict';
// MessagePack's own kinds of value. The portable writer and the native one build on these.

const { types } = require('node:util');
const { BigInt, Buffer, process } = require('../globals.js');
const { EXTENSION, SHARE } = require('./formats.js');
const { Payload } = require('./payload.js');
const { Unfit } = require('./unfit.js');

/** Text below this length fits a one-byte header, and is quicker to copy here than in a call. */
const SHORT_TEXT = 32;
/** From this size, text and bytes are copied straight to the reader. */
const LONG = 8 << 10;

/**
 * @typedef {object} Route What the way to the reader allows.
 * @property {boolean} native Whether the reader runs JavaScript.
 * @property {number} limit In bytes.
 * @property {boolean} [carriesShares]
 * @property {boolean} [carriesParcels] Whether the reader is a thread of this process.
 * @property {unknown[]} [transfer] What to move to that thread. Without it, any port is moved.
 * @property {boolean} [isLenient] Whether to leave out what an error's field cannot send.
 * @property {(owner: object, bytes: Uint8Array) => number} [store] When the value is being shared:
 *   stores a buffer, and gives its offset.
 */

/** @type {Route} */
const NO_ROUTE = { native: false, limit: 0 };

let hasWarned = false;

function warnOfCopy() {
  if (hasWarned) return;
  hasWarned = true;
  process.emitWarning(
    'A view of a SharedArrayBuffer is copied to another process, so writes to it are not shared. ' +
      "Use pool.share(view, { writable: true }), or isolation: 'thread'.",
    'PolypoolWarning',
  );
}

/** @param {string} text */
const hasLoneSurrogate = (text) => /\p{Surrogate}/u.test(text);

class Writer extends Payload {
  /** @type {Route} */
  route = NO_ROUTE;

  /** @param {Route} route */
  begin(route) {
    this.route = route;
    this.limit = route.limit;
    this.position = 0;
  }

  finish() {
    super.finish();
    this.route = NO_ROUTE;
  }

  /** @param {number} byte */
  byte(byte) {
    this.reserve(1);
    this.chunk[this.position++] = byte;
  }

  /**
   * A marker with a 16-bit count, or the next marker with a 32-bit one.
   * @param {number} marker
   * @param {number} count
   */
  #counted(marker, count) {
    this.reserve(5);
    const { chunk, position } = this;
    if (count < 0x10000) {
      chunk[position] = marker;
      this.words.setUint16(position + 1, count);
      this.position += 3;
    } else {
      chunk[position] = marker + 1;
      this.words.setUint32(position + 1, count);
      this.position += 5;
    }
  }

  /** @param {number} length */
  arrayHeader(length) {
    if (length < 16) this.byte(0x90 | length);
    else this.#counted(0xdc, length);
  }

  /** @param {number} size */
  mapHeader(size) {
    if (size < 16) this.byte(0x80 | size);
    else this.#counted(0xde, size);
  }

  /**
   * @param {number} type
   * @param {number} size
   */
  extensionHeader(type, size) {
    if (size === 8) {
      this.byte(0xd7);
    } else if (size < 0x100) {
      this.byte(0xc7);
      this.byte(size);
    } else {
      this.#counted(0xc8, size);
    }
    this.byte(type);
  }

  /** @param {number} number */
  number(number) {
    const isInt32 = (number | 0) === number && (number !== 0 || 1 / number > 0);
    if (isInt32 && number >= -32 && number < 0x80) return this.byte(number & 0xff);
    if (isInt32 && number > 0) return this.#counted(0xcd, number);
    this.reserve(9);
    const { chunk, position } = this;
    chunk[position] = isInt32 ? 0xd2 : 0xcb;
    if (isInt32) {
      this.words.setInt32(position + 1, number);
      this.position += 5;
    } else {
      this.words.setFloat64(position + 1, number);
      this.position += 9;
    }
  }

  /** @param {number} number Eight bytes, as our extensions hold their numbers. */
  littleEndian(number) {
    this.reserve(8);
    this.position = this.chunk.writeBigUInt64LE(BigInt(number), this.position);
  }

  /**
   * @param {string} text
   * @returns {boolean} False, with nothing written, if UTF-8 cannot hold it.
   */
  text(text) {
    if (text.length < SHORT_TEXT && this.#shortAscii(text)) return true;
    if (hasLoneSurrogate(text)) return false;
    if (text.length >= LONG) {
      this.defer({ text, size: text.length });
      return true;
    }
    this.reserve(3 + 3 * text.length);
    const { chunk, position } = this;
    const size = chunk.write(text, position + 3);
    chunk[position] = 0xda;
    this.position = chunk.writeUInt16BE(size, position + 1) + size;
    return true;
  }

  /** @param {string} text */
  #shortAscii(text) {
    this.reserve(SHORT_TEXT);
    const { chunk } = this;
    let { position } = this;
    chunk[position++] = 0xa0 | text.length;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code >= 0x80) return false;
      chunk[position++] = code;
    }
    this.position = position;
    return true;
  }

  /** @param {Uint8Array} bytes */
  raw(bytes) {
    if (bytes.length >= LONG) return this.defer(bytes);
    this.reserve(bytes.length);
    this.chunk.set(bytes, this.position);
    this.position += bytes.length;
  }

  /** @param {Uint8Array} bytes */
  binary(bytes) {
    if (bytes.length > this.limit) throw Unfit.tooLarge();
    this.#counted(0xc5, bytes.length);
    this.raw(bytes);
  }

  /** @param {ArrayBufferView} view */
  bytesOf(view) {
    const { buffer } = view;
    if (!this.route.store && types.isSharedArrayBuffer(buffer)) warnOfCopy();
    return Buffer.from(buffer, view.byteOffset, view.byteLength);
  }

  /**
   * The bytes of a user's buffer or, if the value is being shared, where they are stored.
   * @param {object} owner
   * @param {Uint8Array} bytes
   * @param {Uint8Array} [layout] For a typed array between languages.
   */
  contents(owner, bytes, layout) {
    if (this.route.store) {
      this.extensionHeader(EXTENSION.SHARED_BUFFER, 16 + (layout?.length ?? 0));
      this.littleEndian(this.route.store(owner, bytes));
      this.littleEndian(bytes.length);
      if (layout) this.raw(layout);
    } else if (layout) {
      if (bytes.length > this.limit) throw Unfit.tooLarge();
      this.extensionHeader(EXTENSION.TYPED_ARRAY, layout.length + bytes.length);
      this.raw(layout);
      this.raw(bytes);
    } else {
      this.binary(bytes);
    }
  }

  /** @param {any} share */
  share(share) {
    if (!this.route.carriesShares)
      throw new Unfit("a shared value can only be in a task's argument");
    const { id, handle } = share[SHARE];
    if (handle === 0) throw new Unfit('the shared value is closed', 'TP_INVALID');
    (this.shares ??= []).push(handle);
    this.extensionHeader(EXTENSION.SHARE, 8);
    this.littleEndian(id);
  }
}

module.exports = { Writer, hasLoneSurrogate };
