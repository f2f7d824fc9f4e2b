'use strict';
// Sorts a task's options: JavaScript's own, the terms that may differ for each task, and those of
// its script. A term of the wrong type goes with the last, so that the library words the refusal.

const { c, failure, check } = require('../ffi/index.js');
const { Array, Buffer, Number, String } = require('../globals.js');
const { invalid } = require('../pool-error.js');
const { hasLoneSurrogate } = require('../values/writer.js');
const { requireObject } = require('./options.js');
const { requireSignal } = require('./signals.js');

const keyRoom = Buffer.alloc(1024);

/** @param {unknown} value NaN if it is no duration. */
function duration(value) {
  if (value === null) return Infinity;
  return typeof value === 'number' && value >= 0 ? value : NaN;
}

/** @param {any} value NaN if it is no integer. */
const integer = (value) => (Number.isSafeInteger(value) ? value : NaN);

/** @param {unknown} value */
function keyText(value) {
  if (typeof value === 'string') return hasLoneSurrogate(value) ? undefined : value;
  return typeof value === 'bigint' || Number.isSafeInteger(value) ? String(value) : undefined;
}

class TaskOptions {
  /** @type {Record<string, unknown> | undefined} */
  ofScript;
  /** @type {import('./signals.js').Signal | undefined} */
  signal;
  /** @type {((message: any) => void) | undefined} */
  onProgress;
  /** @type {unknown[] | undefined} */
  transfer;
  hasTerms = false;
  /** @type {string | undefined} */
  #key;
  #priority = NaN;
  #timeout = NaN;
  #queueTimeout = NaN;
  #grace = NaN;
  #retries = NaN;

  /** @param {Record<string, any> | null} [options] */
  constructor(options) {
    const given = requireObject(options) ?? {};
    for (const name in given) {
      const value = given[name];
      if (value === undefined || this.#takeOwn(name, value)) continue;
      if (this.#takeTerm(name, value)) this.hasTerms = true;
      else (this.ofScript ??= {})[name] = value;
    }
  }

  /**
   * @param {string} name
   * @param {any} value
   */
  #takeOwn(name, value) {
    if (name === 'signal') {
      if (value !== null) this.signal = requireSignal(value);
    } else if (name === 'onProgress') {
      if (typeof value !== 'function') throw invalid('onProgress must be a function');
      this.onProgress = require('node:async_hooks').AsyncResource.bind(value);
      (this.ofScript ??= {}).progress = true;
    } else if (name === 'transfer') {
      if (!Array.isArray(value)) throw invalid('transfer must be an array');
      if (value.length > 0) this.transfer = value;
    } else {
      return false;
    }
    return true;
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  #takeTerm(name, value) {
    switch (name) {
      case 'key':
        this.#key = keyText(value);
        return this.#key !== undefined;
      case 'priority':
        this.#priority = integer(value);
        return !Number.isNaN(this.#priority);
      case 'timeout':
        this.#timeout = duration(value);
        return !Number.isNaN(this.#timeout);
      case 'queueTimeout':
        this.#queueTimeout = duration(value);
        return !Number.isNaN(this.#queueTimeout);
      case 'grace':
        this.#grace = duration(value);
        return !Number.isNaN(this.#grace);
      case 'retries':
        this.#retries = integer(value);
        return !Number.isNaN(this.#retries);
      default:
        return false;
    }
  }

  /** @param {number} draft */
  writeTerms(draft) {
    let key = null;
    let keySize = 0;
    if (this.#key !== undefined) {
      key = 3 * this.#key.length <= keyRoom.length ? keyRoom : Buffer.alloc(3 * this.#key.length);
      keySize = key.write(this.#key);
    }
    check(
      c.tp_draft_terms(
        draft,
        key,
        keySize,
        this.#priority,
        this.#timeout,
        this.#queueTimeout,
        this.#grace,
        this.#retries,
        failure,
      ),
    );
  }
}

/** @typedef {TaskOptions} Instance */

module.exports = { TaskOptions };
