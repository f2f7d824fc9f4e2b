'use strict';
// Starts one task, with the options that are JavaScript's own.

const { abortError, onAbort } = require('./signals.js');

/**
 * @param {import('./connection.js').Instance} connection
 * @param {string | URL} script
 * @param {unknown} arg
 * @param {import('./task-options.js').Instance | undefined} options
 * @param {import('./connection.js').Listener} listener
 * @returns {number} The task's tag.
 */
function startTask(connection, script, arg, options, listener) {
  if (options === undefined) return connection.submit(script, arg, undefined, listener);
  const { signal, onProgress } = options;
  if (onProgress) listener.onProgress = onProgress;
  if (options.wantsLines) listener.onLine = (event) => options.deliverLine(event);
  if (!signal) return connection.submit(script, arg, options, listener);
  if (signal.aborted) throw abortError(signal);

  let wasAborted = false;
  const tag = connection.submit(script, arg, options, {
    onItem: listener.onItem,
    onLine: listener.onLine,
    onProgress,
    resolve(value) {
      stopListening();
      listener.resolve(value);
    },
    reject(error) {
      stopListening();
      listener.reject(wasAborted ? abortError(signal) : error);
    },
  });
  const stopListening = onAbort(signal, () => {
    wasAborted ||= connection.cancel(tag);
  });
  return tag;
}

module.exports = { startTask };
