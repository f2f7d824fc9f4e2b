'use strict';
// The two task options that are JavaScript's own: `signal` and `onProgress`.

const { PoolError, abortError } = require('./pool-error.js');

/** @type {WeakMap<AbortSignal, Set<() => void>>} One listener serves all the tasks of a signal. */
const aborters = new WeakMap();

/** @param {AbortSignal} signal */
function abortersOf(signal) {
  const known = aborters.get(signal);
  if (known) return known;
  /** @type {Set<() => void>} */
  const all = new Set();
  // Newest first, so that no worker starts a task because the one before it was stopped.
  signal.addEventListener('abort', () => [...all].reverse().forEach((abort) => abort()), {
    once: true,
  });
  aborters.set(signal, all);
  return all;
}

/**
 * @param {import('./connection.js').Instance} connection
 * @param {string | URL} script
 * @param {unknown} arg
 * @param {Record<string, any> | undefined} options
 * @param {import('./connection.js').Listener} listener
 * @returns {number} The task's tag.
 */
function submit(connection, script, arg, options, listener) {
  if (options === undefined || options === null)
    return connection.submit(script, arg, undefined, listener);
  if (typeof options !== 'object') throw new PoolError('TP_INVALID', 'options must be an object');
  const { signal, onProgress, ...rest } = options;
  if (onProgress !== undefined) {
    if (typeof onProgress !== 'function')
      throw new PoolError('TP_INVALID', 'onProgress must be a function');
    listener.onProgress = require('node:async_hooks').AsyncResource.bind(onProgress);
    rest.progress = true;
  }
  if (signal === undefined || signal === null)
    return connection.submit(script, arg, rest, listener);
  if (typeof signal.addEventListener !== 'function')
    throw new PoolError('TP_INVALID', 'signal must be an AbortSignal');
  if (signal.aborted) throw abortError(signal);

  const all = abortersOf(signal);
  let wasAborted = false;
  const abort = () => (wasAborted = connection.cancel(tag));
  const tag = connection.submit(script, arg, rest, {
    ...listener,
    resolve: (value) => (all.delete(abort), listener.resolve(value)),
    reject: (error) => (
      all.delete(abort),
      listener.reject(wasAborted ? abortError(signal) : error)
    ),
  });
  all.add(abort);
  return tag;
}

module.exports = { submit };
