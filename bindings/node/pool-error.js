'use strict';

const { Error } = require('./globals.js');

/** Every failure, except an error that a JavaScript script threw. */
class PoolError extends Error {
  /**
   * @param {string} code A status name, such as "TP_TIMEOUT".
   * @param {string} message
   * @param {ErrorOptions} [options]
   */
  constructor(code, message, options) {
    super(message, options);
    this.code = code;
  }
}
PoolError.prototype.name = 'PoolError';

/** @param {string} message */
const invalid = (message) => new PoolError('TP_INVALID', message);

/**
 * @param {unknown} error
 * @param {string} code
 */
const hasCode = (error, code) => error instanceof PoolError && error.code === code;

module.exports = { PoolError, invalid, hasCode };
