'use strict';

const { EventEmitter } = require('node:events');
const { c, TP, output, failure, check, numberFrom } = require('../ffi/index.js');
const {
  FinalizationRegistry,
  Math,
  Number,
  Object,
  Promise,
  Symbol,
  nextTurn,
} = require('../globals.js');
const { invalid, hasCode } = require('../pool-error.js');
const { Settlement, withCallersStack } = require('./callers-stack.js');
const { Connection } = require('./connection.js');
const { describeHost } = require('./host.js');
const { leavable } = require('./leaving.js');
const { requireObject, withOptions } = require('./options.js');
const { readPoolOptions } = require('./pool-options.js');
const { TaskOptions } = require('./task-options.js');
const { startTask } = require('./task.js');

describeHost();

/** A pool that nothing refers to finishes its tasks, then closes. */
const forgotten = new FinalizationRegistry(
  (/** @type {InstanceType<typeof Connection>} */ connection) => connection.close(-1),
);

/** @param {Record<string, any>} [options] */
function connect(options) {
  const { common, own } = readPoolOptions(options);
  describeHost();
  const pool = withOptions('pool', common, (json) =>
    numberFrom(c.tp_create(json, output, failure)),
  );
  return new Connection(pool, own);
}

/**
 * Under `settle`, a script that cannot be found is each item's failure.
 * @param {Iterable<unknown> | AsyncIterable<unknown>} args
 * @param {unknown} error
 */
async function* failEach(args, error) {
  let index = 0;
  for await (const _ of args) {
    yield { index: index++, error };
    await nextTurn();
  }
}

/** See index.d.ts. */
class Pool extends EventEmitter {
  #connection;

  /** @param {Record<string, any> | InstanceType<typeof Connection>} [options] */
  constructor(options) {
    super();
    this.#connection = options instanceof Connection ? options : connect(options);
    forgotten.register(this, this.#connection);
    this.#followListeners();
  }

  /** The library only reports what somebody listens for. */
  #followListeners() {
    /** @param {unknown[]} coming */
    const update = (...coming) =>
      this.#connection.events.listen(this, [...this.eventNames(), ...coming]);
    this.on('removeListener', () => update());
    this.on('newListener', (name) => update(name));
  }

  /** @param {[name?: string | symbol]} which */
  removeAllListeners(...which) {
    super.removeAllListeners(...which);
    if (this.listenerCount('newListener') === 0) this.#followListeners();
    return this;
  }

  /**
   * @param {string | URL} script
   * @param {unknown} [arg]
   * @param {Record<string, any>} [given]
   */
  run(script, arg, given) {
    return new Promise((resolve, reject) => {
      const { callbacks } = this.#connection;
      const options =
        given === undefined && !callbacks ? undefined : new TaskOptions(given, callbacks);
      startTask(this.#connection, script, arg, options, new Settlement(resolve, reject));
    });
  }

  /**
   * @param {string | URL} script
   * @param {unknown} [arg]
   * @param {Record<string, any>} [options]
   */
  broadcast(script, arg, options) {
    return require('./broadcast.js').broadcast(this.#connection, script, arg, options);
  }

  /**
   * @param {string | URL} script
   * @param {Iterable<unknown> | AsyncIterable<unknown>} args
   * @param {Record<string, any>} [options]
   */
  map(script, args, options) {
    return leavable((exit) => this.#map(exit, script, args, options));
  }

  /**
   * The loop is here, as a generator that delegates to another would cost more than a short item.
   * @param {import('./leaving.js').Exit} exit
   * @param {string | URL} script
   * @param {Iterable<unknown> | AsyncIterable<unknown>} args
   * @param {Record<string, any>} [options]
   */
  async *#map(exit, script, args, options) {
    let run;
    try {
      run = new (require('./map.js').MapRun)(this.#connection, script, options);
    } catch (error) {
      if (!hasCode(error, 'TP_LOAD_FAILED')) throw error;
      for await (const outcome of failEach(args, error)) {
        if (!options?.settle) throw error;
        yield outcome;
      }
      return;
    }
    exit.stopWaiting = () => run.stopWaiting();
    try {
      void run.feed(args);
      while (await run.hasMore()) {
        for (let outcome = run.take(); outcome; outcome = run.take()) {
          if (!run.settles && 'error' in outcome) throw withCallersStack(outcome.error);
          yield run.settles ? outcome : outcome.value;
        }
      }
    } finally {
      run.free();
    }
  }

  /**
   * @param {string | URL} script
   * @param {unknown} [arg]
   * @param {Record<string, any>} [options]
   */
  stream(script, arg, options) {
    return leavable((exit) => this.#stream(exit, script, arg, options));
  }

  /**
   * A method, so that a stream keeps its pool from being collected.
   * @param {import('./leaving.js').Exit} exit
   * @param {string | URL} script
   * @param {unknown} [arg]
   * @param {Record<string, any>} [options]
   */
  async *#stream(exit, script, arg, options) {
    yield* require('./stream.js').stream(this.#connection, exit, script, arg, options);
  }

  /** @param {string | URL} script */
  module(script) {
    return require('./module.js').moduleOf(this, script);
  }

  /**
   * @param {unknown} value
   * @param {{writable?: boolean}} [options]
   */
  share(value, options) {
    return new (require('./share.js').Share)(this.#connection, value, options);
  }

  ready() {
    return this.#connection.watch(TP.WATCH_READY);
  }

  room() {
    return this.#connection.watch(TP.WATCH_ROOM);
  }

  reload() {
    return this.#connection.reload();
  }

  /** @param {{interval?: boolean}} [options] */
  stats(options) {
    return this.#connection.stats(requireObject(options) ?? {});
  }

  /** @param {{timeout?: number | null}} [options] */
  async close({ timeout, ...unknown } = {}) {
    const ms = timeout ?? Infinity;
    if (!(ms >= 0) || Object.keys(unknown).length > 0)
      throw invalid('the only option of close is timeout: milliseconds, 0 or more');
    await this.#connection.close(ms > Number.MAX_SAFE_INTEGER ? -1 : Math.ceil(Number(ms)));
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}

/** @type {Pool | undefined} */
let theGlobalPool;
/** @type {import('./pool-options.js').OwnOptions | undefined} */
let globalOptions;

function globalPool() {
  theGlobalPool ??= new Pool(
    new Connection(numberFrom(c.tp_global(output, failure)), globalOptions),
  );
  return theGlobalPool;
}

/** @param {Record<string, any>} options */
function configure(options) {
  const { common, own } = readPoolOptions(options);
  withOptions('pool', common, (json) => check(c.tp_global_configure(json, failure)));
  globalOptions = own;
}

/** @type {Pool['run']} */
async function run(script, arg, options) {
  return globalPool().run(script, arg, options);
}

module.exports = { Pool, globalPool, configure, run, connect };
