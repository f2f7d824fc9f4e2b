'use strict';
// The library keeps a pool's scripts. This only spares a task the JSON and the call that find one.

const { extname, isAbsolute } = require('node:path');
const { c, output, failure, numberFrom } = require('../ffi/index.js');
const { Map, String, process } = require('../globals.js');
const { hasCode } = require('../pool-error.js');
const { withOptions } = require('./options.js');
const { pathOf, asRequireFinds, refuseRecursion } = require('./paths.js');

/** @typedef {{handle: number, native: boolean}} Script */

/** @param {string} path Whether it is a kind of file that loaders are made for. */
const isForLoader = (path) => /\.[jt]sx$/.test(path) || extname(path) in require.extensions;

/** @param {Record<string, unknown>} options */
function keyOf(options) {
  let key = '';
  for (const name in options) {
    const text = String(options[name]);
    key += `\0${name}\0${typeof options[name]}\0${text.length}\0${text}`;
  }
  return key;
}

class Scripts {
  /** @type {Map<string, Script>} */
  #found = new Map();
  /** @type {string | undefined} The one that relative paths were found from. */
  #directory;
  #pool;

  /** @param {number} pool */
  constructor(pool) {
    this.#pool = pool;
  }

  /**
   * @param {string | URL} file
   * @param {Record<string, unknown>} [options] Those that are the same for many tasks.
   */
  find(file, options) {
    const known = typeof file === 'string' && !options && isAbsolute(file) && this.#found.get(file);
    if (known) return known;
    const path = pathOf(file);
    if (!isAbsolute(path) && this.#directory !== process.cwd()) {
      this.#directory = process.cwd();
      this.#found.clear();
    }
    const key = options ? path + keyOf(options) : path;
    let script = this.#found.get(key);
    if (!script) {
      script = this.#resolve(path, options ?? {});
      this.#found.set(key, script);
    }
    return script;
  }

  /**
   * @param {string} path
   * @param {Record<string, unknown>} options
   */
  #resolve(path, options) {
    try {
      return this.#ask(path, options);
    } catch (error) {
      if (!hasCode(error, 'TP_LOAD_FAILED') || (options.language ?? 'js') !== 'js') throw error;
      const found = asRequireFinds(path);
      if (!found && !isForLoader(path)) throw error;
      return this.#ask(found ?? path, { ...options, language: 'js' });
    }
  }

  /**
   * @param {string} path
   * @param {Record<string, unknown>} options
   * @returns {Script}
   */
  #ask(path, options) {
    refuseRecursion(path);
    const handle = withOptions('task', options, (json) =>
      numberFrom(c.tp_script_find(this.#pool, path, json, null, output, failure)),
    );
    return { handle, native: c.tp_script_language(handle) === 'js' };
  }
}

module.exports = { Scripts };
