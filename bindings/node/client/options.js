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

/**
 * @param {string} name
 * @param {any} value
 */
function requireFunction(name, value) {
  if (typeof value === 'function') return value;
  throw invalid(`${name} must be a function`);
}

/**
 * Unlike JSON.stringify, it refuses what JSON cannot hold.
 * @param {unknown} value
 * @param {string} name What an error calls the value.
 */
function jsonOf(value, name) {
  try {
    const bytes = encode(value, { native: false, limit: Infinity }, name).toBuffer();
    return textFrom(c.tp_value_json(bytes, bytes.length, name, output, failure));
  } catch (error) {
    throw invalid(/** @type {Error} */ (error).message);
  }
}

/** @param {Record<string, unknown>} options */
function optionsJson(options) {
  /** @type {Record<string, unknown>} */
  const given = { spelling: 'node' };
  for (const [key, value] of Object.entries(options)) {
    if (value !== undefined) given[key] = value === Infinity ? null : value;
  }
  return jsonOf(given, 'options');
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

module.exports = { requireObject, requireFunction, jsonOf, optionsJson, withOptions };
