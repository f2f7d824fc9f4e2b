'use strict';
// The two ways to get many values: the items of one task, and the results of many.

const { PoolError } = require('./pool-error.js');
const { submit } = require('./submit.js');

/** @typedef {import('./connection.js').Instance} Connection */

/** Lets one side wait until the other has done something. */
class Nudge {
  notify = () => {};

  /** @returns {Promise<void>} */
  next() {
    return new Promise((resolve) => (this.notify = resolve));
  }
}

/**
 * @param {Connection} connection
 * @param {string | URL} script
 * @param {unknown} arg
 * @param {Record<string, any>} [options]
 */
async function* stream(connection, script, arg, options) {
  /** @type {unknown[]} */
  const items = [];
  const nudge = new Nudge();
  /** @type {{error?: unknown} | undefined} */
  let end;
  const tag = submit(
    connection,
    script,
    arg,
    { ...options, stream: true },
    {
      onItem: (item) => (items.push(item), nudge.notify()),
      resolve: () => ((end = {}), nudge.notify()),
      reject: (error) => ((end = { error }), nudge.notify()),
    },
  );
  try {
    while (items.length > 0 || !end) {
      if (items.length === 0) {
        await nudge.next();
      } else {
        connection.acknowledge(tag);
        yield items.shift();
      }
    }
    if ('error' in end) throw end.error;
  } finally {
    connection.cancel(tag);
  }
}

/**
 * @param {Connection} connection
 * @param {string | URL} script
 * @param {Iterable<unknown> | AsyncIterable<unknown>} args
 * @param {Record<string, any>} [options]
 */
async function* map(connection, script, args, options) {
  const { ordered = true, settle = false, window = connection.window, ...rest } = options ?? {};
  if (!(window >= 1)) throw new PoolError('TP_INVALID', 'window must be 1 or more');
  const taskOptions = Object.keys(rest).length > 0 ? rest : undefined;

  /** @type {Map<number, {index: number, value?: unknown, error?: unknown}>} By their turn to come out. */
  const outcomes = new Map();
  /** @type {Map<number, number>} */
  const tags = new Map();
  const [hasOutcome, hasRoom] = [new Nudge(), new Nudge()];
  let [read, finished, given] = [0, 0, 0];
  let hasStopped = false;
  /** @type {{error?: unknown} | undefined} */
  let endOfInput;

  /** @param {{index: number, value?: unknown, error?: unknown}} outcome */
  const record = (outcome) => {
    tags.delete(outcome.index);
    outcomes.set(ordered ? outcome.index : finished++, outcome);
    hasOutcome.notify();
  };
  /** @param {unknown} arg */
  const start = (arg) => {
    const index = read++;
    /** @param {unknown} error */
    const reject = (error) => record({ index, error });
    try {
      tags.set(
        index,
        submit(connection, script, arg, taskOptions, {
          resolve: (value) => record({ index, value }),
          reject,
        }),
      );
    } catch (error) {
      // These would fail every item alike.
      const { code, name } = /** @type {Error & {code?: string}} */ (error);
      if (code === 'TP_INVALID' || code === 'TP_CLOSED' || name === 'AbortError')
        throw (read--, error);
      reject(error);
    }
  };
  // On its own, so that results come out while the input is slow.
  const feed = async () => {
    for await (const arg of args) {
      if (!hasStopped) start(arg);
      while (!hasStopped && read - given >= window) await hasRoom.next();
      if (hasStopped) return;
    }
  };
  feed()
    .then(
      () => (endOfInput = {}),
      (error) => (endOfInput = { error }),
    )
    .finally(() => hasOutcome.notify());

  try {
    while (given < read || !endOfInput) {
      const outcome = outcomes.get(given);
      if (!outcome) {
        await hasOutcome.next();
        continue;
      }
      outcomes.delete(given++);
      if (!settle && 'error' in outcome) throw outcome.error;
      hasRoom.notify();
      yield settle ? outcome : outcome.value;
    }
    if ('error' in endOfInput) throw endOfInput.error;
  } finally {
    hasStopped = true;
    hasRoom.notify();
    for (const tag of [...tags.values()].reverse()) connection.cancel(tag);
  }
}

module.exports = { stream, map };
