'use strict';

const { Object, Proxy } = require('../globals.js');
const { requireObject } = require('./options.js');
const { pathOf } = require('./paths.js');

/** JavaScript itself calls these, on a value that it awaits or prints. */
const IMPLICIT = ['then', 'toJSON', ...Object.getOwnPropertyNames(Object.prototype)];

/**
 * A script's functions as methods. Only a worker loads the script, so any name gives one.
 * @param {Pick<import('../index.js').Pool, 'run'>} pool
 * @param {string | URL} script
 */
function moduleOf(pool, script) {
  const path = pathOf(script);
  /** @param {string} name */
  const method =
    (name) => async (/** @type {unknown} */ arg, /** @type {object | undefined} */ options) =>
      pool.run(path, arg, { ...requireObject(options), name });
  return new Proxy(/** @type {Record<string | symbol, unknown>} */ ({}), {
    get(methods, name) {
      if (typeof name === 'string' && !IMPLICIT.includes(name)) methods[name] ??= method(name);
      return methods[name];
    },
  });
}

module.exports = { moduleOf };
