'use strict';
// One pool as this thread sees it: its tasks go out through here, and their events come back.

const { c, TP, output, failure, check, textFrom, takeError, Owned } = require('../ffi/index.js');
const { JSON, Map, Promise, clearTimeout, process, setTimeout } = require('../globals.js');
const { PoolError, invalid } = require('../pool-error.js');
const { currentTask } = require('../runner/current-task.js');
const { Draft } = require('../values/draft.js');
const { decodeError } = require('../values/errors.js');
const { encode, decode } = require('../values/index.js');
const { optionsJson } = require('./options.js');
const { Queue } = require('./queue.js');
const { Scripts } = require('./scripts.js');

/**
 * @typedef {import('./queue.js').QueueEvent} QueueEvent
 * @typedef {import('./task-options.js').Instance} TaskOptions
 *
 * @typedef {object} Listener What happens under one tag. It gets one `resolve` or one `reject`.
 * @property {(value: any) => void} resolve
 * @property {(error: unknown) => void} reject
 * @property {string} [key] For an inline task, which no scheduler keeps in order.
 * @property {(item: any) => void} [onItem] For a stream's items, and a broadcast's replies.
 * @property {(message: any) => void} [onProgress]
 * @property {(event: QueueEvent) => void} [onLine]
 * @property {(event: QueueEvent) => void} [onOutcomes] For a map.
 * @property {() => boolean} [isIdle] For a map: whether none of its items is in the pool.
 */

const LONGEST_TIMER_MS = 2 ** 31 - 1;

const closedError = () => new PoolError('TP_CLOSED', 'the pool is closed');

/** @param {string} message */
const warn = (message) => process.emitWarning(message, 'PolypoolWarning');

class Connection {
  /** @type {Map<number, Listener>} */
  #pending = new Map();
  #lastTag = 0;
  #keepsAlive = true;
  /** @type {Promise<void> | undefined} */
  #closed;
  /** @type {Promise<void> | undefined} After that, and after the tasks in the caller. */
  #destroyed;
  /** @type {string | undefined} */
  #lastStats;
  /** @type {import('./threads.js').Instance | undefined} */
  #threads;
  /** @type {import('./errands.js').Instance | undefined} */
  #errands;
  /** @type {import('./events.js').Instance | undefined} */
  #events;
  #isInline;
  #threadOptions;
  #pool;
  #routes;

  /**
   * @param {number} pool A handle, which this now owns.
   * @param {import('./pool-options.js').OwnOptions} [options]
   */
  constructor(pool, { threads: threadOptions, isInline = false, callbacks } = {}) {
    this.#pool = new Owned(pool, 'tp_destroy');
    try {
      this.queue = new Queue(
        pool,
        (event) => this.#dispatch(event),
        () => this.#onQuiet(),
      );
    } catch (error) {
      this.#pool.free();
      throw error;
    }
    this.#threadOptions = threadOptions;
    this.#isInline = isInline;
    this.callbacks = callbacks;
    this.scripts = new Scripts(pool);
    this.draft = new Draft(() => c.tp_draft_create(pool, output, failure));
    this.parcels = threadOptions && new (require('./parcels.js').Parcels)();
    /** @type {import('../values/reader.js').Origin} */
    this.origin = { parcel: (id) => this.parcels?.receive(id) };
    this.valueLimit = c.tp_limit(pool, TP.LIMIT_VALUE_SIZE);
    const route = { limit: this.valueLimit, carriesShares: true, transfer: [] };
    this.#routes = {
      native: { ...route, native: true, carriesParcels: threadOptions !== undefined },
      portable: { ...route, native: false, carriesParcels: false },
    };
    const warning = c.tp_warning(pool);
    if (warning) warn(warning);
  }

  /** The pool's handle, while it is open. */
  requireOpen() {
    if (this.#pool.handle === 0) throw closedError();
    return this.#pool.handle;
  }

  /**
   * @param {import('./scripts.js').Script} script
   * @param {unknown[]} [transfer]
   * @returns {import('../values/writer.js').Route}
   */
  routeTo(script, transfer) {
    const route = script.native ? this.#routes.native : this.#routes.portable;
    if (!transfer) return route;
    if (route.carriesParcels) return { ...route, transfer };
    throw invalid(
      "transfer needs a JavaScript script and isolation: 'thread'; otherwise use share()",
    );
  }

  newTag() {
    return ++this.#lastTag;
  }

  /**
   * @param {number} tag One that the library has accepted.
   * @param {Listener} listener
   */
  listen(tag, listener) {
    this.#pending.set(tag, listener);
    this.queue.schedule();
  }

  /** @param {number} tag */
  forget(tag) {
    this.#pending.delete(tag);
    this.parcels?.drop(tag);
  }

  /**
   * @param {string | URL} file
   * @param {unknown} arg
   * @param {TaskOptions | undefined} options
   * @param {Listener} listener
   * @returns {number} The task's tag.
   */
  submit(file, arg, options, listener) {
    this.requireOpen();
    const script = this.scripts.find(file, options?.ofScript);
    const payload = encode(arg, this.routeTo(script, options?.transfer), 'arg');
    if (options?.hasTerms) options.writeTerms(this.draft.handle);
    const draft = this.draft.fill(payload) || (options?.hasTerms ? this.draft.handle : 0);
    const { format, chunk, position, parcel } = payload;
    const tag = this.newTag();
    const queue = this.queue.handle;
    const status = c.tp_queue_post(
      queue,
      script.handle,
      tag,
      draft,
      format,
      chunk,
      position,
      failure,
    );
    this.queue.schedule();
    if (status > TP.PENDING) throw takeError(status).error;
    if (parcel) this.#holdParcel(tag, parcel, options?.ofScript?.replay ? script : undefined);
    if (this.#isInline) listener.key = options?.key;
    this.#pending.set(tag, listener);
    return tag;
  }

  /**
   * Only for an accepted task, so that a refused one leaves its buffers with the caller.
   * @param {number} tag
   * @param {import('../values/parcel.js').Instance} parcel
   * @param {import('./scripts.js').Script} [replayed]
   */
  #holdParcel(tag, parcel, replayed) {
    try {
      if (replayed) this.parcels?.holdReplay(tag, replayed.handle, parcel);
      else this.parcels?.hold(tag, parcel);
    } catch (error) {
      c.tp_queue_cancel(this.queue.handle, tag, TP.CANCEL_ANY);
      throw error;
    }
  }

  /**
   * As submit, but it waits for a shared pool's server, and so throws if that refuses the task.
   * @param {string} file
   * @param {unknown} arg
   * @param {Listener} listener
   */
  submitAndConfirm(file, arg, listener) {
    this.requireOpen();
    const script = this.scripts.find(file);
    const payload = encode(arg, { native: script.native, limit: this.valueLimit }, 'arg');
    const bytes = payload.toBuffer();
    const tag = this.newTag();
    const queue = this.queue.handle;
    const status = c.tp_queue_submit(
      queue,
      script.handle,
      tag,
      payload.format,
      bytes,
      bytes.length,
      failure,
    );
    this.queue.schedule();
    if (status <= TP.PENDING) {
      this.#pending.set(tag, listener);
      return tag;
    }
    const { error, type } = takeError(status);
    if (type !== 'caller_run') throw error;
    return this.submit(file, arg, undefined, listener);
  }

  /**
   * @param {number} tag
   * @returns {boolean} Whether that ended the task.
   */
  cancel(tag) {
    if (!this.#pending.has(tag)) return false;
    this.queue.schedule();
    return c.tp_queue_cancel(this.queue.handle, tag, TP.CANCEL_ANY) === 1;
  }

  /** @param {number} tag */
  hasStarted(tag) {
    return c.tp_queue_started(this.queue.handle, tag) === 1;
  }

  /** @param {number} milestone */
  watch(milestone) {
    return this.#request((tag) => c.tp_queue_watch(this.queue.handle, milestone, tag, failure));
  }

  reload() {
    if (this.#errands) warn('reload() cannot replace the scripts that have run in the caller');
    return this.#request((tag) => c.tp_queue_reload(this.queue.handle, tag, failure));
  }

  /**
   * @param {(tag: number) => number} call Gives a status. The outcome comes under the tag.
   * @returns {Promise<void>}
   */
  #request(call) {
    return new Promise((resolve, reject) => {
      this.requireOpen();
      const tag = this.newTag();
      check(call(tag));
      this.listen(tag, { resolve: () => resolve(), reject });
    });
  }

  get events() {
    this.#events ??= new (require('./events.js').Events)(this.queue, this.newTag());
    return this.#events;
  }

  /** @param {Record<string, unknown>} options */
  stats(options) {
    const isLifetime = !options.interval;
    return JSON.parse((isLifetime && this.#lastStats) || this.#statsJson(options));
  }

  #statsJson(options = {}) {
    const json = optionsJson(options);
    return textFrom(c.tp_stats(this.requireOpen(), json, output, failure));
  }

  /** @param {boolean} keepsAlive Whether pending tasks keep the process alive. */
  setKeepsAlive(keepsAlive) {
    this.#keepsAlive = keepsAlive;
    this.queue.schedule();
  }

  /** @param {number} drainMs */
  close(drainMs) {
    if (this.#pool.handle !== 0) check(c.tp_close(this.#pool.handle, drainMs, failure));
    this.#closed ??= this.watch(TP.WATCH_CLOSED).then(() => this.#onClosed());
    // A task that closes its own pool cannot wait for itself.
    const waitsForErrands = this.#isInline && !currentTask();
    return waitsForErrands ? this.#closeInline(drainMs) : this.#closed;
  }

  /** @param {number} drainMs The library keeps no time for tasks in the caller. */
  #closeInline(drainMs) {
    return new Promise((resolve, reject) => {
      const giveUp = () => {
        [...this.#pending.keys()].reverse().forEach((tag) => this.cancel(tag));
        resolve(this.#closed);
      };
      const hasLimit = drainMs >= 0 && drainMs <= LONGEST_TIMER_MS;
      const timer = hasLimit ? setTimeout(giveUp, drainMs) : undefined;
      this.#closed
        ?.then(() => this.#destroyed)
        .then(resolve, reject)
        .finally(() => clearTimeout(timer));
    });
  }

  async #onClosed() {
    if (!this.#errands) return this.#destroy();
    // A task in the caller does not hold up closing, but its result still needs the queue.
    const { isBusy } = this.#errands;
    this.#destroyed = this.#errands.end().then(() => this.#destroy());
    if (!isBusy) await this.#destroyed;
  }

  #destroy() {
    try {
      this.#lastStats = this.#statsJson();
    } catch {
      // A shared pool's figures are its server's, which this client has left.
    }
    // What is left are maps that had not read all their input.
    for (const listener of this.#pending.values()) listener.reject(closedError());
    this.#pending.clear();
    this.#threads?.abandon();
    this.draft.free();
    this.queue.free();
    this.#pool.free();
  }

  #onQuiet() {
    if (this.#pending.size === 0) this.parcels?.dropUnclaimed();
    if (!this.#keepsAlive) return false;
    for (const listener of this.#pending.values()) {
      if (!listener.isIdle?.()) return true;
    }
    return false;
  }

  /** @param {QueueEvent} event */
  #dispatch(event) {
    const { type, tag } = event;
    if (type === TP.EVENT_START_THREAD) {
      const { Threads } = require('./threads.js');
      this.#threads ??= new Threads(this.queue, this.#threadOptions, this.parcels);
      this.#threads.start(tag);
    } else if (type === TP.EVENT_STOP_THREAD) {
      this.#threads?.stop(tag);
    } else if (type === TP.EVENT_CALLER_RUNS) {
      this.#errands ??= new (require('./errands.js').Errands)(
        this.queue,
        this.parcels,
        this.#isInline,
      );
      this.#errands.run(tag, this.#pending.get(tag)?.key);
    } else if (type >= TP.EVENT_TASKS) {
      this.#events?.deliver(event);
    } else {
      const listener = this.#pending.get(tag);
      if (listener) this.#deliver(event, listener);
    }
  }

  /**
   * @param {QueueEvent} event
   * @param {Listener} listener
   */
  #deliver(event, listener) {
    const { type, tag, status, format, buffer, start, end } = event;
    if (type === TP.EVENT_OUTCOME || type === TP.EVENT_RESULTS) return listener.onOutcomes?.(event);
    if (type === TP.EVENT_RESULT) this.forget(tag);
    if (status !== TP.OK) return listener.reject(decodeError(status, buffer.subarray(start, end)));
    try {
      if (type === TP.EVENT_STDOUT || type === TP.EVENT_STDERR) return listener.onLine?.(event);
      const value = start < end ? decode(format, buffer, start, end, 'result', this.origin) : null;
      if (type === TP.EVENT_RESULT) listener.resolve(value);
      else if (type === TP.EVENT_PROGRESS) listener.onProgress?.(value);
      else listener.onItem?.(value);
    } catch (error) {
      this.cancel(tag);
      this.forget(tag);
      listener.reject(error);
    }
  }
}

/** @typedef {Connection} Instance */

module.exports = { Connection };
