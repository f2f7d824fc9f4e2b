'use strict';
// Sorts a task's options: JavaScript's own, the terms that may differ for each task, and those of
// its script. A term of the wrong type goes with the last, so that the library words the refusal.

const { c, TP, failure, check } = require('../ffi/index.js');
const { Array, Buffer, Map, Number, Object, String } = require('../globals.js');
const { invalid } = require('../pool-error.js');
const { hasLoneSurrogate } = require('../values/writer.js');
const { requireObject, requireFunction, jsonOf } = require('./options.js');
const { requireSignal } = require('./signals.js');

const keyRoom = Buffer.alloc(1024);

/** The library's options that Node has something else for. */
const INSTEAD = new Map([
  ['output', '; did you mean "onOutput"?'],
  ['logs', ''],
  ['alias', ''],
  ['broadcast', '; use pool.broadcast'],
  ['replay', '; it is an option of pool.broadcast'],
]);

/** @type {<Callback extends (value: any) => void>(callback: Callback) => Callback} */
const inThisContext = (callback) => require('node:async_hooks').AsyncResource.bind(callback);

/** @param {any} context */
function requireContext(context) {
  if (context === undefined || context === null) return undefined;
  // A promise has no fields, so an async function would give an empty context without a word.
  if (Object.prototype.toString.call(context) === '[object Object]') return context;
  throw invalid(`a context must be a plain object, not ${require('node:util').inspect(context)}`);
}

/** @param {unknown} value NaN if it is no duration. */
function duration(value) {
  if (value === null) return Infinity;
  return typeof value === 'number' && value >= 0 ? value : NaN;
}

/** @param {any} value NaN if it is no integer. */
const integer = (value) => (Number.isSafeInteger(value) ? value : NaN);

/** @param {unknown} value */
function keyText(value) {
  if (typeof value === 'string') return hasLoneSurrogate(value) ? undefined : value;
  return typeof value === 'bigint' || Number.isSafeInteger(value) ? String(value) : undefined;
}

class TaskOptions {
  /** @type {Record<string, unknown> | undefined} */
  ofScript;
  /** @type {import('./signals.js').Signal | undefined} */
  signal;
  /** @type {((message: any) => void) | undefined} */
  onProgress;
  /** @type {unknown[] | undefined} */
  transfer;
  /** @type {string | undefined} */
  key;
  hasTerms = false;
  /** @type {((line: import('../index.js').OutputLine) => void) | null | undefined} */
  #onOutput;
  /** @type {Record<string, unknown> | undefined} */
  #context;
  /** @type {Buffer | undefined} */
  #contextJson;
  #priority = NaN;
  #timeout = NaN;
  #queueTimeout = NaN;
  #grace = NaN;
  #retries = NaN;

  /**
   * @param {Record<string, any> | null} [options]
   * @param {import('./pool-options.js').Callbacks} [ofPool]
   */
  constructor(options, ofPool) {
    const given = requireObject(options) ?? {};
    for (const name in given) {
      const value = given[name];
      if (value === undefined || this.#takeOwn(name, value)) continue;
      if (this.#takeTerm(name, value)) this.hasTerms = true;
      else if (INSTEAD.has(name)) throw invalid(`unknown option "${name}"${INSTEAD.get(name)}`);
      else (this.ofScript ??= {})[name] = value;
    }
    if (ofPool?.context || this.#context) this.#settleContext(ofPool?.context?.());
    if (this.#onOutput === undefined) this.#onOutput = ofPool?.onOutput;
    if (this.#onOutput) {
      this.#onOutput = inThisContext(this.#onOutput);
      (this.ofScript ??= {}).output = true;
    }
  }

  /** @param {unknown} ofPool */
  #settleContext(ofPool) {
    this.#context = { ...requireContext(ofPool), ...this.#context };
    this.#contextJson = Buffer.from(jsonOf(this.#context, 'context'));
    this.hasTerms = true;
  }

  /**
   * @param {import('./queue.js').QueueEvent} event
   * @param {{index: number}} [item] In a map.
   */
  deliverLine({ type, buffer, start, end }, item) {
    const text = buffer.toString('utf8', start, end);
    const stream = type === TP.EVENT_STDOUT ? 'stdout' : 'stderr';
    this.#onOutput?.({ text, stream, context: this.#context ?? {}, ...item });
  }

  get wantsLines() {
    return typeof this.#onOutput === 'function';
  }

  /**
   * @param {string} name
   * @param {any} value
   */
  #takeOwn(name, value) {
    if (name === 'signal') {
      if (value !== null) this.signal = requireSignal(value);
    } else if (name === 'onProgress') {
      this.onProgress = inThisContext(requireFunction(name, value));
      (this.ofScript ??= {}).progress = true;
    } else if (name === 'onOutput') {
      this.#onOutput = value === null ? null : requireFunction(name, value);
    } else if (name === 'context') {
      this.#context = requireContext(value);
    } else if (name === 'transfer') {
      if (!Array.isArray(value)) throw invalid('transfer must be an array');
      if (value.length > 0) this.transfer = value;
    } else {
      return false;
    }
    return true;
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  #takeTerm(name, value) {
    switch (name) {
      case 'key':
        this.key = keyText(value);
        return this.key !== undefined;
      case 'priority':
        this.#priority = integer(value);
        return !Number.isNaN(this.#priority);
      case 'timeout':
        this.#timeout = duration(value);
        return !Number.isNaN(this.#timeout);
      case 'queueTimeout':
        this.#queueTimeout = duration(value);
        return !Number.isNaN(this.#queueTimeout);
      case 'grace':
        this.#grace = duration(value);
        return !Number.isNaN(this.#grace);
      case 'retries':
        this.#retries = integer(value);
        return !Number.isNaN(this.#retries);
      default:
        return false;
    }
  }

  /** @param {number} draft */
  writeTerms(draft) {
    this.#writeNumbersAndKey(draft);
    if (!this.#contextJson) return;
    const status = c.tp_draft_context(draft, this.#contextJson, this.#contextJson.length, failure);
    // Or the next task would get these terms.
    if (status !== TP.OK) c.tp_draft_clear(draft);
    check(status);
  }

  /** @param {number} draft */
  #writeNumbersAndKey(draft) {
    let key = null;
    let keySize = 0;
    if (this.key !== undefined) {
      key = 3 * this.key.length <= keyRoom.length ? keyRoom : Buffer.alloc(3 * this.key.length);
      keySize = key.write(this.key);
    }
    check(
      c.tp_draft_terms(
        draft,
        key,
        keySize,
        this.#priority,
        this.#timeout,
        this.#queueTimeout,
        this.#grace,
        this.#retries,
        failure,
      ),
    );
  }
}

/** @typedef {TaskOptions} Instance */

module.exports = { TaskOptions };
