'use strict';
// An encoded value. Long text and large buffers are only noted while it is written. So its size is
// known, and checked, before they are copied, and they are copied once: to where the reader is.

const { copyInto } = require('../ffi/index.js');
const { Buffer, DataView } = require('../globals.js');
const { Unfit } = require('./unfit.js');

const CHUNK_SIZE = 256 << 10;
const STR32 = 0xdb;

/** @typedef {{text: string, size: number}} LongText It is written with its header, of 5 bytes. */

class Payload {
  /** @type {(Uint8Array | LongText)[] | undefined} Unless the value is all in `chunk`. */
  parts;
  /** @type {number[] | undefined} The handles of the shares that the value refers to. */
  shares;
  /** @type {import('./parcel.js').Instance | undefined} */
  parcel;
  /** The end of what is written in `chunk`. */
  position = 0;
  limit = 0;
  #partsSize = 0;
  /** The start of what in `chunk` is in no part yet. */
  #start = 0;

  /**
   * @param {number} format
   * @param {Buffer} chunk Where to start writing.
   */
  constructor(format, chunk) {
    this.format = format;
    this.chunk = chunk;
    /** The same memory. Its methods are several times quicker than Buffer's. */
    this.words = new DataView(chunk.buffer);
  }

  /** Whether there is more to it than `chunk`. If not, it can be written again. */
  get holdsMore() {
    return this.parts !== undefined || this.shares !== undefined || this.parcel !== undefined;
  }

  /** Until `finish`, long text counts as one byte for each character. */
  get size() {
    return this.#partsSize + this.position - this.#start;
  }

  /** @param {number} size Less than CHUNK_SIZE. */
  reserve(size) {
    if (this.position + size > CHUNK_SIZE) this.#nextChunk();
  }

  #nextChunk() {
    this.#cut();
    this.checkSize();
    this.chunk = Buffer.allocUnsafeSlow(CHUNK_SIZE);
    this.words = new DataView(this.chunk.buffer);
    this.position = 0;
    this.#start = 0;
  }

  /** @param {Uint8Array | LongText} part */
  defer(part) {
    this.#cut().push(part);
    this.#partsSize += 'text' in part ? 5 + part.size : part.length;
    this.checkSize();
  }

  #cut() {
    const parts = (this.parts ??= []);
    if (this.position > this.#start) parts.push(this.chunk.subarray(this.#start, this.position));
    this.#partsSize += this.position - this.#start;
    this.#start = this.position;
    return parts;
  }

  checkSize() {
    if (this.size > this.limit) throw Unfit.tooLarge();
  }

  /** After this, the value is either all in `parts`, or in `chunk` up to `position`. */
  finish() {
    if (this.parts) {
      for (const part of this.#cut()) {
        if (!('text' in part)) continue;
        part.size = Buffer.byteLength(part.text);
        this.#partsSize += part.size - part.text.length;
      }
      this.position = 0;
      this.#start = 0;
    }
    this.checkSize();
  }

  /** @param {Buffer} target Of this payload's size. */
  copyTo(target) {
    let offset = 0;
    for (const part of this.parts ?? [this.chunk.subarray(0, this.position)]) {
      if ('text' in part) {
        target[offset] = STR32;
        offset = target.writeUInt32BE(part.size, offset + 1);
        const isAscii = part.size === part.text.length;
        offset += target.write(part.text, offset, part.size, isAscii ? 'latin1' : 'utf8');
      } else {
        copyInto(target, offset, part);
        offset += part.length;
      }
    }
  }

  toBuffer() {
    const buffer = Buffer.allocUnsafe(this.size);
    this.copyTo(buffer);
    return buffer;
  }
}

/** @typedef {Payload} Instance */

module.exports = { Payload, CHUNK_SIZE };
