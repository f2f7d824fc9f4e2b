'use strict';

const { TP } = require('../ffi/declarations.js');
const { PoolError } = require('../pool-error.js');

/** A value that cannot cross. Its path grows at the front as it passes up through containers. */
class Unfit {
  path = '';

  /** @param {string} why */
  constructor(why) {
    this.why = why;
  }

  static tooLarge() {
    return new Unfit('the value is larger than the max_value_size');
  }

  static tooDeep() {
    return new Unfit(`it is nested more than ${TP.MAX_DEPTH} levels deep`);
  }

  /**
   * Adds a step to the path of `error`, if it has one.
   * @param {unknown} error
   * @param {unknown} key
   */
  static within(error, key) {
    if (!(error instanceof Unfit)) return error;
    const isWord = typeof key === 'string' && /^[\p{L}_$][\p{L}\p{N}_$]*$/u.test(key);
    const shown =
      typeof key === 'string' ? JSON.stringify(key) : typeof key === 'object' ? '…' : String(key);
    error.path = (isWord ? `.${key}` : `[${shown}]`) + error.path;
    return error;
  }

  /**
   * Whatever was thrown while converting the value called `name`, as a TP_BAD_VALUE.
   * @param {any} error
   * @param {string} name
   */
  static report(error, name) {
    if (!(error instanceof Unfit)) {
      return new PoolError('TP_BAD_VALUE', `${name}: ${error?.message}`, { cause: error });
    }
    const path = error.path.length > 200 ? `${error.path.slice(0, 200)}…` : error.path;
    return new PoolError('TP_BAD_VALUE', `${name}${path}: ${error.why}`);
  }
}

/** @param {string} text */
const hasLoneSurrogate = (text) => /\p{Surrogate}/u.test(text);

/** @param {bigint} number */
const fitsIn64Bits = (number) => number >= -(2n ** 63n) && number < 2n ** 64n;

/**
 * msgpackr looks at these keys of an object, or renames them.
 * @param {string} key
 */
const isSpecialKey = (key) =>
  key === '__proto__' || key === 'constructor' || key === 'toJSON' || key === 'hasOwnProperty';

module.exports = { Unfit, hasLoneSurrogate, fitsIn64Bits, isSpecialKey };
