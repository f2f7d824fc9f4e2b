'use strict';
// Options as the JSON that the library checks. No option is known here, only JavaScript's types.

const { c, output, failure, textFrom } = require('../ffi/index.js');
const { Object } = require('../globals.js');
const { invalid } = require('../pool-error.js');
const { encode } = require('../values/index.js');

/**
 * @template T
 * @param {T} options
 */
function requireObject(options) {
  if (options === undefined || typeof options === 'object') return options;
  throw invalid('options must be an object');
}

/** @param {Record<string, unknown>} options */
function optionsJson(options) {
  /** @type {Record<string, unknown>} */
  const given = { spelling: 'node' };
  for (const [key, value] of Object.entries(options)) {
    if (value !== undefined) given[key] = value === Infinity ? null : value;
  }
  try {
    const bytes = encode(given, { native: false, limit: Infinity }, 'options').toBuffer();
    return textFrom(c.tp_value_json(bytes, bytes.length, 'options', output, failure));
  } catch (error) {
    throw invalid(/** @type {Error} */ (error).message);
  }
}

/**
 * Gives options to the library.
 * @template Result
 * @param {'pool' | 'task'} scope
 * @param {Record<string, unknown>} options
 * @param {(json: string) => Result} call
 */
function withOptions(scope, options, call) {
  try {
    return call(optionsJson(options));
  } catch (error) {
    throw require('./option-names.js').inNodesNames(error, options, scope);
  }
}

module.exports = { requireObject, withOptions };
