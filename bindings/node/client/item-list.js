'use strict';
// Gathers a map's small items, so that one call adds many. It is only for an array's: any other
// input may block, and the items that it gave must not wait for that.

const { c, TP, failure, check } = require('../ffi/index.js');
const { Buffer } = require('../globals.js');

/** In a list, a value follows its uint32 size and uint8 format. */
const LIST_HEADER = 5;
const LARGEST_ITEM = 255;
const FULL = 2048;

class ItemList {
  #bytes = Buffer.alloc(FULL + LIST_HEADER + LARGEST_ITEM);
  #size = 0;

  get isEmpty() {
    return this.#size === 0;
  }

  /**
   * @param {number} map
   * @param {import('../values/payload.js').Instance} payload
   * @returns {boolean} False if it must be added by itself.
   */
  add(map, { format, chunk, position: size, parts, shares }) {
    if (parts || shares || size > LARGEST_ITEM) return false;
    const bytes = this.#bytes;
    const start = bytes.writeUInt32LE(size, this.#size) + 1;
    bytes[start - 1] = format;
    for (let index = 0; index < size; index++) bytes[start + index] = chunk[index];
    this.#size = start + size;
    if (this.#size >= FULL) this.flush(map);
    return true;
  }

  /** @param {number} map */
  flush(map) {
    if (this.isEmpty) return;
    const size = this.#size;
    this.#size = 0;
    const status = c.tp_map_add_list(map, this.#bytes, size, failure);
    if (status !== TP.PENDING) check(status);
  }
}

module.exports = { ItemList, LIST_HEADER };
