'use strict';
// A value into a share, and out of one with its buffers mapped.

const {
  c,
  TP,
  output,
  outputSize,
  failure,
  numberIn,
  newView,
  viewOfOutput,
  check,
  numberFrom,
  Owned,
} = require('../ffi/index.js');
const { Array, Buffer, FinalizationRegistry, Map, Object, RangeError } = require('../globals.js');
const { hasCode } = require('../pool-error.js');
const { encode, decode } = require('./index.js');

/**
 * Describes a value for JavaScript, and for the other languages if they can hold it. Both
 * descriptions refer to one copy of each buffer.
 * @param {number} share A new one, which this seals.
 * @param {unknown} value
 * @param {number} limit On the bytes of a description.
 * @returns {number} How many buffers it has.
 */
function writeShare(share, value, limit) {
  /** @type {Map<object, number>} */
  const offsets = new Map();
  /** @type {import('./writer.js').Route['store']} */
  const store = (owner, bytes) => {
    const offset =
      offsets.get(owner) ?? numberFrom(c.tp_share_add(share, bytes, bytes.length, output, failure));
    offsets.set(owner, offset);
    return offset;
  };
  /** @param {'js' | null} language */
  const describe = (language) => {
    const payload = encode(value, { native: language === 'js', limit, store }, 'value');
    const bytes = payload.toBuffer();
    check(c.tp_share_describe(share, language, payload.format, bytes, bytes.length, failure));
  };

  describe('js');
  let obstacle = null;
  try {
    describe(null);
  } catch (error) {
    if (!hasCode(error, 'TP_BAD_VALUE')) throw error;
    obstacle = /** @type {Error} */ (error).message;
  }
  check(c.tp_share_seal(share, obstacle, failure));
  return offsets.size;
}

const collectedBuffers = new FinalizationRegistry((/** @type {Mapping} */ mapping) =>
  mapping.release(),
);

/** A share's memory in this thread. It lasts until the last buffer over it has been collected. */
class Mapping {
  #buffers = 0;
  #view;
  #address;
  #size;

  /**
   * JavaScript has no read-only memory, so a share that is not writable is mapped privately.
   * @param {number} share
   */
  constructor(share) {
    const mode = c.tp_share_writable(share) ? TP.VIEW_SHARED : TP.VIEW_PRIVATE;
    this.#view = new Owned(
      numberFrom(c.tp_share_view(share, mode, output, failure)),
      'tp_view_free',
    );
    c.tp_view_memory(this.#view.handle, output, outputSize);
    this.#address = numberIn(output);
    this.#size = numberIn(outputSize);
    this.isPrivate = mode === TP.VIEW_PRIVATE;
  }

  /**
   * @param {number} offset
   * @param {number} size
   */
  buffer(offset, size) {
    if (offset + size > this.#size) throw new RangeError('a buffer lies outside its share');
    const bytes = newView(this.#address + offset, size);
    this.#buffers++;
    collectedBuffers.register(bytes.buffer, this);
    return bytes;
  }

  /** Undoes all writes to a private mapping. */
  reset() {
    c.tp_view_reset(this.#view.handle);
  }

  release() {
    if (--this.#buffers === 0) this.#view.free();
  }
}

/**
 * @typedef {object} Opened
 * @property {unknown} value
 * @property {Mapping | undefined} mapping If the value has buffers.
 */

/** @param {unknown} object */
const isPlainContainer = (object) =>
  Array.isArray(object) || (object && Object.getPrototypeOf(object) === Object.prototype);

/**
 * Many tasks get the one value, so its arrays and objects are frozen.
 * @param {number} share
 * @returns {Opened}
 */
function openShare(share) {
  const format = Buffer.alloc(4);
  check(c.tp_share_content(share, 'js', format, output, outputSize, failure));
  const content = viewOfOutput();
  /** @type {Mapping | undefined} */
  let mapping;
  const value = decode(format.readInt32LE(), content, 0, content.length, 'shared value', {
    stored: (offset, size) => (mapping ??= new Mapping(share)).buffer(offset, size),
    onObjects: (objects) => objects.filter(isPlainContainer).forEach(Object.freeze),
  });
  return { value, mapping };
}

module.exports = { writeShare, openShare };
