'use strict';

const { c, output, failure, numberFrom, Owned } = require('../ffi/index.js');
const { FinalizationRegistry, Object, Symbol } = require('../globals.js');
const { invalid } = require('../pool-error.js');
const { SHARE } = require('../values/formats.js');
const { writeShare, openShare } = require('../values/shared-memory.js');
const { requireObject } = require('./options.js');

const forgotten = new FinalizationRegistry((/** @type {InstanceType<typeof Owned>} */ share) =>
  share.free(),
);

/** See index.d.ts. */
class Share {
  /** @type {import('../values/shared-memory.js').Opened | undefined} */
  #opened;
  #share;
  #id;

  /**
   * @param {import('./connection.js').Instance} connection
   * @param {unknown} value
   * @param {{writable?: boolean}} [options]
   */
  constructor(connection, value, options) {
    const { writable = false, ...unknown } = requireObject(options) ?? {};
    if (typeof writable !== 'boolean' || Object.keys(unknown).length > 0)
      throw invalid('the only option of share is writable: true or false');
    const status = c.tp_share_create(connection.requireOpen(), writable ? 1 : 0, output, failure);
    this.#share = new Owned(numberFrom(status), 'tp_share_free');
    try {
      const buffers = writeShare(this.#share.handle, value, connection.valueLimit);
      if (writable && buffers === 0)
        throw invalid('a writable share must hold a Buffer, a typed array or an ArrayBuffer');
    } catch (error) {
      this.#share.free();
      throw error;
    }
    this.#id = c.tp_share_id(this.#share.handle);
    forgotten.register(this, this.#share);
  }

  get value() {
    if (this.#share.handle === 0) throw invalid('the shared value is closed');
    this.#opened ??= openShare(this.#share.handle);
    return this.#opened.value;
  }

  get [SHARE]() {
    return { id: this.#id, handle: this.#share.handle };
  }

  close() {
    this.#opened = undefined;
    this.#share.free();
  }

  [Symbol.dispose]() {
    this.close();
  }
}

module.exports = { Share };
