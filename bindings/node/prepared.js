'use strict';

const { c, output, failure, handleFrom } = require('./ffi/index.js');
const { pathOf, optionsJson } = require('./options.js');

const MOST_SCRIPTS = 1024;

/** @typedef {{handle: number, native: boolean, path: string}} Script */

/** The scripts of one pool, each checked once with its options. */
class PreparedScripts {
  /** @type {Map<string, Script>} */
  #scripts = new Map();
  #pool;

  /** @param {number} pool */
  constructor(pool) {
    this.#pool = pool;
  }

  /**
   * The script lasts until the next call.
   * @param {string | URL} file
   * @param {object} [options]
   */
  get(file, options) {
    const known = typeof file === 'string' && !options && this.#scripts.get(file);
    if (known) return known;
    const path = pathOf(file);
    const key = options ? `${path}\0${keyOf(options)}` : path;
    return this.#scripts.get(key) ?? this.#prepare(key, path, options);
  }

  /**
   * @param {string} key
   * @param {string} path
   * @param {object} [options]
   */
  #prepare(key, path, options) {
    if (this.#scripts.size >= MOST_SCRIPTS) this.clear();
    const handle = handleFrom(
      c.tp_prepare(this.#pool, path, optionsJson(options), output, failure),
    );
    const script = { handle, native: c.tp_script_language(handle) === 'js', path };
    this.#scripts.set(key, script);
    return script;
  }

  clear() {
    for (const { handle } of this.#scripts.values()) c.tp_script_free(handle);
    this.#scripts.clear();
  }
}

/** @param {Record<string, any>} options Those of a task, whose values are never objects. */
function keyOf(options) {
  let key = '';
  for (const name in options) {
    const value = options[name];
    if (value !== undefined)
      key += `${name}\0${typeof value}\0${String(value).length}\0${String(value)}`;
  }
  return key;
}

module.exports = { PreparedScripts };
