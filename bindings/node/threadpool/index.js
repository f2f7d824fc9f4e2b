'use strict';
// The API of nodejs-threadpool, on polypool. docs/migrating.md lists the differences.

require('../supported.js');
const { join } = require('node:path');
const { connect } = require('../client/pool.js');
const { Math, String } = require('../globals.js');
const { PoolError, hasCode } = require('../pool-error.js');
const { constants, config } = require('./constants.js');
const { Work } = require('./work.js');

const { DISCARD_POLICY } = constants;

// DISCARD refuses as ABORT does, in other words.
const POLICIES = {
  [DISCARD_POLICY.ABORT]: 'abort',
  [DISCARD_POLICY.CALLER_RUN]: 'caller_run',
  [DISCARD_POLICY.OLDEST_DISCARD]: 'discard_oldest',
  [DISCARD_POLICY.DISCARD]: 'abort',
  [DISCARD_POLICY.NOT_DISCARD]: 'not_discard',
};

/** How many tasks a thread interleaves unless `sync` is set. */
const CONCURRENCY = 1024;
const EVALUATE = join(__dirname, 'evaluate.js');

/**
 * @typedef {object} Options
 * @property {number} [coreThreads]
 * @property {number} [maxThreads]
 * @property {boolean} [sync]
 * @property {boolean} [expansion]
 * @property {number} [maxWork]
 * @property {boolean} [preCreate]
 * @property {number} [maxIdleTime]
 * @property {number} [timeout] Counted from submit.
 * @property {number} [discardPolicy]
 * @property {number} [pollIntervalTime] Has no effect: workers are woken, and do not poll.
 * @property {'thread' | 'process'} [isolation]
 * @property {string} [shared]
 */

class ThreadPool {
  /** @type {import('../client/connection.js').Instance | undefined} */
  #connection;
  #keepsAlive = true;
  #options;

  /** @param {Options} [options] */
  constructor(options = {}) {
    this.#options = options;
    if (options.preCreate) this.#connect();
  }

  #connect() {
    if (this.#connection) return this.#connection;
    const { sync, expansion, preCreate, shared, coreThreads, maxThreads, discardPolicy } =
      this.#options;
    const { maxWork, maxIdleTime, isolation = shared ? 'process' : 'thread' } = this.#options;
    const coreWorkers = coreThreads || Math.min(config.CORE_THREADS, maxThreads || Infinity);
    const work = maxWork || config.MAX_WORK;
    this.#connection = connect({
      coreWorkers,
      maxWorkers: Math.max(coreWorkers, maxThreads || config.MAX_THREADS),
      expansion,
      expandAt: work,
      maxWork: work,
      discardPolicy: POLICIES[discardPolicy || DISCARD_POLICY.NOT_DISCARD] ?? discardPolicy,
      concurrency: sync === false ? CONCURRENCY : 1,
      maxIdleTime: maxIdleTime || config.MAX_IDLE_TIME,
      preCreate,
      isolation,
      shared,
    });
    this.#connection.setKeepsAlive(this.#keepsAlive);
    return this.#connection;
  }

  /**
   * @param {string} fileOrSource
   * @param {unknown} [arg]
   */
  async submit(fileOrSource, arg = {}) {
    const source = String(fileOrSource);
    const isFile = /\.([cm]?[jt]s|py|lua)$/.test(source) && !/=>/.test(source);
    try {
      const connection = this.#connect();
      const [script, value] = isFile ? [source, arg] : [EVALUATE, { source, arg }];
      // A full pool refuses here, and a shared one is full if its server says so.
      const work = new Work(connection, (listener) =>
        this.#options.shared
          ? connection.submitAndConfirm(script, value, listener)
          : connection.submit(script, value, undefined, listener),
      );
      if (this.#options.timeout) work.setTimeout(this.#options.timeout);
      return work;
    } catch (error) {
      if (!hasCode(error, 'TP_OVERLOADED')) throw error;
      throw new PoolError(
        'TP_OVERLOADED',
        this.#options.discardPolicy === DISCARD_POLICY.DISCARD ? 'discard' : 'queue overflow',
      );
    }
  }

  ref() {
    this.#keepsAlive = true;
    this.#connection?.setKeepsAlive(true);
  }

  unref() {
    this.#keepsAlive = false;
    this.#connection?.setKeepsAlive(false);
  }

  /** Cancels every task and ends the threads. A later submit starts new ones. */
  async stop() {
    const connection = this.#connection;
    this.#connection = undefined;
    connection?.setKeepsAlive(true);
    await connection?.close(0);
  }
}

/** @param {Options} fixed */
const poolWith = (fixed) =>
  class extends ThreadPool {
    /** @param {Options} [options] */
    constructor(options) {
      super({ ...options, ...fixed });
    }
  };

class SyncThreadPool extends poolWith({ sync: true }) {}
class AsyncThreadPool extends poolWith({ sync: false }) {}
class CPUThreadPool extends poolWith({
  coreThreads: require('node:os').availableParallelism(),
  expansion: false,
}) {}
class FixedThreadPool extends poolWith({ expansion: false }) {}
class SingleThreadPool extends poolWith({ coreThreads: 1, expansion: false }) {}

const threadPool = {
  ThreadPool,
  SyncThreadPool,
  AsyncThreadPool,
  CPUThreadPool,
  FixedThreadPool,
  SingleThreadPool,
  defaultThreadPool: new ThreadPool(),
  defaultSyncThreadPool: new SyncThreadPool(),
  defaultAsyncThreadPool: new AsyncThreadPool(),
  defaultCpuThreadPool: new CPUThreadPool(),
  defaultFixedThreadPool: new FixedThreadPool(),
  defaultSingleThreadPool: new SingleThreadPool(),
};

module.exports = { threadPool, constants, config };
