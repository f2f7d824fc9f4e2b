'use strict';
// Loads a script once, and finds its functions.

const { readFileSync } = require('node:fs');
const { pathToFileURL } = require('node:url');
const { types } = require('node:util');
const { Map, Object, Set, TypeError, console } = require('../globals.js');
const { within } = require('./current-task.js');

// The last comes from an ES module that `require` could load, but for what it imports.
const NEEDS_IMPORT = new Set([
  'ERR_REQUIRE_ESM',
  'ERR_REQUIRE_ASYNC_MODULE',
  'ERR_MODULE_NOT_FOUND',
]);
const HOOKS = new Set(['__setup__', '__teardown__']);
const EVERY_FUNCTION = Object.getPrototypeOf(() => {});

/**
 * @param {any} exported
 * @param {string} name
 * @returns {((arg?: unknown) => unknown) | undefined}
 */
function member(exported, name) {
  for (const holder of [exported, exported?.default]) {
    const found = holder?.[name];
    const isInherited = found === EVERY_FUNCTION[name];
    if (typeof found === 'function' && !isInherited) return found.bind(holder);
  }
}

/**
 * @param {string} path
 * @param {string} name
 */
function missingFunction(path, name) {
  const what =
    name === 'default' ? 'as module.exports or as its default export' : `named "${name}"`;
  const hint = readFileSync(require.resolve(path), 'utf8').includes('isMainThread')
    ? ". isMainThread is true in a worker process: test polypool's isWorker instead"
    : '';
  return new TypeError(`it exports no function ${what}${hint}`);
}

class Scripts {
  /** @type {Map<string, Promise<any>>} */
  #loading = new Map();
  /** @type {any[]} */
  #loaded = [];
  #workerData;
  #importModule;

  /**
   * @param {unknown} workerData
   * @param {(path: string) => Promise<any>} [importModule]
   */
  constructor(workerData, importModule = (path) => import(pathToFileURL(path).href)) {
    this.#workerData = workerData;
    this.#importModule = importModule;
  }

  /**
   * @param {string} path
   * @param {import('./job.js').Instance} job
   */
  load(path, job) {
    let loading = this.#loading.get(path);
    if (!loading) {
      loading = this.#loadAsOwner(path, job);
      this.#loading.set(path, loading);
      loading.catch(() => this.#loading.delete(path));
    }
    return loading;
  }

  /**
   * @param {string} path
   * @param {import('./job.js').Instance} job
   */
  async #loadAsOwner(path, job) {
    /** @type {import('./current-task.js').Owner} */
    const owner = { loading: path, loadsFor: job };
    const exported = await within(owner, (file) => this.#load(file), path).finally(() => {
      owner.loadsFor = undefined;
    });
    if (!owner.refusal) return exported;
    // The load fails with the refusal, so the script's own rejection for it need not end the worker.
    owner.isFinished = true;
    throw owner.refusal;
  }

  /** @param {string} path */
  async #load(path) {
    let exported;
    try {
      exported = await require(path);
    } catch (error) {
      if (!NEEDS_IMPORT.has(/** @type {any} */ (error)?.code)) throw error;
      exported = await this.#importModule(path);
    }
    if (types.isPromise(exported?.default))
      exported = { ...exported, default: await exported.default };
    await member(exported, '__setup__')?.(this.#workerData);
    this.#loaded.push(exported);
    return exported;
  }

  /**
   * @param {string} path
   * @param {string | null | undefined} name
   * @param {import('./job.js').Instance} job
   * @returns {Promise<(arg?: unknown) => any>}
   */
  async entry(path, name, job) {
    const exported = await this.load(path, job);
    name ??= 'default';
    if (name === 'default' && typeof exported === 'function') return exported;
    const found = !HOOKS.has(name) && member(exported, name);
    if (found) return found;
    throw missingFunction(path, name);
  }

  async tearDown() {
    for (const exported of this.#loaded.splice(0).reverse()) {
      try {
        await member(exported, '__teardown__')?.();
      } catch (error) {
        console.error(error);
      }
    }
  }
}

/** @typedef {Scripts} Instance */

module.exports = { Scripts };
