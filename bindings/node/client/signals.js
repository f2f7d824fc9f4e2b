'use strict';
// A signal has one listener of ours while it has tasks, and none after them: a listener keeps the
// signals of AbortSignal.any and AbortSignal.timeout alive.

const { Set, WeakMap } = require('../globals.js');
const { PoolError, invalid } = require('../pool-error.js');

/** @typedef {any} Signal An AbortSignal, or any EventTarget or EventEmitter that emits 'abort'. */

/** @param {Signal} signal */
function requireSignal(signal) {
  if (typeof signal.addEventListener === 'function' || typeof signal.on === 'function')
    return signal;
  throw invalid('signal must be an AbortSignal or an EventEmitter');
}

/** @param {Signal} signal */
function abortError(signal) {
  const error = new PoolError('TP_CANCELLED', 'the task was aborted', { cause: signal.reason });
  error.name = 'AbortError';
  return error;
}

/** @type {WeakMap<Signal, {aborts: Set<() => void>, listener: () => void}>} */
const watched = new WeakMap();

/** @param {Signal} signal */
function startWatching(signal) {
  /** @type {Set<() => void>} */
  const aborts = new Set();
  // Newest first, so that no worker starts a task because the one before it was stopped.
  const listener = () => [...aborts].reverse().forEach((abort) => abort());
  if (signal.addEventListener) signal.addEventListener('abort', listener);
  else signal.on('abort', listener);
  watched.set(signal, { aborts, listener });
  return { aborts, listener };
}

/**
 * @param {Signal} signal
 * @param {() => void} abort
 * @returns {() => void} Stops listening.
 */
function onAbort(signal, abort) {
  const { aborts, listener } = watched.get(signal) ?? startWatching(signal);
  aborts.add(abort);
  return () => {
    if (!aborts.delete(abort) || aborts.size > 0) return;
    watched.delete(signal);
    if (signal.addEventListener) signal.removeEventListener?.('abort', listener);
    else signal.removeListener('abort', listener);
  };
}

module.exports = { requireSignal, abortError, onAbort };
