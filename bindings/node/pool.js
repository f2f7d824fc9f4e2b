'use strict';

const { isMainThread } = require('node:worker_threads');
const { Connection } = require('./connection.js');
const { c, TP, output, failure, check, handleFrom } = require('./ffi/index.js');
const { stream, map } = require('./iterators.js');
const { optionsJson } = require('./options.js');
const { PoolError } = require('./pool-error.js');
const { submit } = require('./submit.js');

/** @typedef {import('./connection.js').Instance} Link */

/** @type {Set<Link>} A thread's pools end with it, as a process's do. */
const inThisThread = new Set();
if (!isMainThread)
  process.on('exit', () => inThisThread.forEach((connection) => connection.destroy()));

/**
 * @param {Link} connection
 * @param {number} drainMs
 */
const close = (connection, drainMs) =>
  connection.close(drainMs).then(() => void inThisThread.delete(connection));

/** A pool that nothing refers to finishes its tasks, then closes. */
const forgotten = new FinalizationRegistry((/** @type {Link} */ connection) =>
  close(connection, -1),
);

/** @param {Link} connection */
function track(connection) {
  if (!isMainThread) inThisThread.add(connection);
  return connection;
}

/** @param {Record<string, any>} [options] */
const connect = (options) =>
  track(
    new Connection(
      handleFrom(c.tp_create(optionsJson(options), output, failure)),
      options?.workerData,
    ),
  );

/** See index.d.ts. */
class Pool {
  #connection;

  /** @param {Record<string, any> | Link} [options] */
  constructor(options) {
    this.#connection = options instanceof Connection ? options : connect(options);
    forgotten.register(this, this.#connection);
  }

  /**
   * @param {string | URL} script
   * @param {unknown} [arg]
   * @param {Record<string, any>} [options]
   */
  run(script, arg, options) {
    return new Promise((resolve, reject) => {
      submit(this.#connection, script, arg, options, { resolve, reject });
    });
  }

  /**
   * @param {string | URL} script
   * @param {Iterable<unknown> | AsyncIterable<unknown>} args
   * @param {Record<string, any>} [options]
   */
  async *map(script, args, options) {
    yield* map(this.#connection, script, args, options);
  }

  /**
   * @param {string | URL} script
   * @param {unknown} [arg]
   * @param {Record<string, any>} [options]
   */
  async *stream(script, arg, options) {
    yield* stream(this.#connection, script, arg, options);
  }

  ready() {
    return this.#connection.watch(TP.WATCH_READY);
  }

  stats() {
    return this.#connection.stats();
  }

  /** @param {{timeout?: number | null}} [options] */
  async close({ timeout = Infinity, ...unknown } = {}) {
    if (!((timeout ??= Infinity) >= 0) || Object.keys(unknown).length > 0) {
      throw new PoolError(
        'TP_INVALID',
        'the only option of close is timeout: milliseconds, 0 or more',
      );
    }
    await close(this.#connection, timeout > Number.MAX_SAFE_INTEGER ? -1 : Math.ceil(timeout));
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}

/** @type {Pool | undefined} */
let theGlobalPool;
/** @type {unknown} */
let globalWorkerData;

function globalPool() {
  return (theGlobalPool ??= new Pool(
    track(new Connection(handleFrom(c.tp_global(output, failure)), globalWorkerData)),
  ));
}

/** @param {Record<string, any>} options */
function configure(options) {
  check(c.tp_global_configure(optionsJson(options), failure));
  globalWorkerData = options?.workerData;
}

/** @type {Pool['run']} */
async function run(script, arg, options) {
  return globalPool().run(script, arg, options);
}

module.exports = { Pool, globalPool, configure, run, connect };
