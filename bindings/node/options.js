'use strict';
// Options as the JSON that the library checks. No option is known here, only JavaScript's types.

const { fileURLToPath } = require('node:url');
const { c, output, failure, textFrom } = require('./ffi/index.js');
const { PoolError } = require('./pool-error.js');
const { encode } = require('./values/index.js');

/** @param {unknown} script */
function pathOf(script) {
  if (script instanceof URL || (typeof script === 'string' && script.startsWith('file:')))
    return fileURLToPath(script);
  if (typeof script === 'string' && !script.includes('\0')) return script;
  throw new PoolError(
    'TP_INVALID',
    `a script must be a path or a file: URL, not ${require('node:util').inspect(script)}`,
  );
}

/** @param {Record<string, any> | null | undefined} options */
function optionsJson(options) {
  if (typeof (options ??= {}) !== 'object')
    throw new PoolError('TP_INVALID', 'options must be an object');
  /** @type {Record<string, unknown>} */
  const given = { spelling: 'node' };
  for (const [key, value] of Object.entries(options)) {
    if (value !== undefined) given[key] = value === Infinity ? null : value;
  }
  if (Array.isArray(given.preload)) given.preload = given.preload.map(pathOf);
  try {
    const { bytes } = encode(given, false, 'options', Infinity);
    return textFrom(c.tp_value_json(bytes, bytes.length, 'options', output, failure));
  } catch (error) {
    throw new PoolError('TP_INVALID', /** @type {Error} */ (error).message);
  }
}

module.exports = { pathOf, optionsJson };
