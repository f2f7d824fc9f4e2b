'use strict';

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

/** @param {AbortSignal} signal */
function abortError(signal) {
  const error = new PoolError('TP_CANCELLED', 'the task was aborted', { cause: signal.reason });
  error.name = 'AbortError';
  return error;
}

module.exports = { PoolError, abortError };
