'use strict';

const { JSON, RangeError, String } = require('../globals.js');
const { PoolError } = require('../pool-error.js');

const LONGEST_PATH = 200;

/** @param {unknown} key */
function stepTo(key) {
  if (typeof key !== 'string') return `[${typeof key === 'object' ? '…' : String(key)}]`;
  return /^[\p{L}_$][\p{L}\p{N}_$]*$/u.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}

/** A value that cannot cross. Its path grows at the front as it passes up through containers. */
class Unfit {
  path = '';

  /** @param {string} why */
  constructor(why, code = 'TP_BAD_VALUE') {
    this.why = why;
    this.code = code;
  }

  static tooLarge() {
    return new Unfit('the value is larger than the max_value_size');
  }

  /**
   * Adds a step to the path of `error`, if it has one.
   * @param {unknown} error
   * @param {unknown} key
   */
  static within(error, key) {
    if (error instanceof Unfit) error.path = stepTo(key) + error.path;
    return error;
  }

  /**
   * Whatever was thrown while converting the value called `name`, as a PoolError.
   * @param {any} error
   * @param {string} name
   */
  static report(error, name) {
    if (error instanceof PoolError) return error;
    if (error instanceof Unfit) {
      const isLong = error.path.length > LONGEST_PATH;
      const path = isLong ? `${error.path.slice(0, LONGEST_PATH)}…` : error.path;
      return new PoolError(error.code, `${name}${path}: ${error.why}`);
    }
    const isTooDeep = error instanceof RangeError && error.message.includes('call stack');
    const why = isTooDeep ? 'it is nested too deeply' : error?.message;
    return new PoolError('TP_BAD_VALUE', `${name}: ${why}`, { cause: error });
  }
}

module.exports = { Unfit };
