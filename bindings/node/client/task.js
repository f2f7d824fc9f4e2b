'use strict';
// Starts one task, with the options that are JavaScript's own.

const { abortError, onAbort } = require('./signals.js');
const { TaskOptions } = require('./task-options.js');

/**
 * @param {import('./connection.js').Instance} connection
 * @param {string | URL} script
 * @param {unknown} arg
 * @param {Record<string, any> | undefined} given
 * @param {import('./connection.js').Listener} listener
 * @returns {number} The task's tag.
 */
function startTask(connection, script, arg, given, listener) {
  if (given === undefined) return connection.submit(script, arg, undefined, listener);
  const options = new TaskOptions(given);
  const { signal, onProgress } = options;
  if (onProgress) listener.onProgress = onProgress;
  if (!signal) return connection.submit(script, arg, options, listener);
  if (signal.aborted) throw abortError(signal);

  let wasAborted = false;
  const tag = connection.submit(script, arg, options, {
    onItem: listener.onItem,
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
