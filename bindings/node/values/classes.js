'use strict';
// What structuredClone does with an instance of a class, and what an error is made of.

const { types } = require('node:util');
const {
  Array,
  Object,
  String,
  Symbol,
  WeakSet,
  builtIns,
  structuredClone,
} = require('../globals.js');
const { Unfit } = require('./unfit.js');

/** The prototypes whose objects are cloned as their own enumerable properties. */
const ordinaryPrototypes = new WeakSet();

/** @param {object | null} prototype */
const isOrdinary = (prototype) =>
  prototype === Object.prototype || prototype === null || ordinaryPrototypes.has(prototype);

/**
 * Sorts an object that is no array, buffer, collection, date or error. One with a tag, or with no
 * properties to show, may hide its state, so structuredClone itself is asked.
 * @param {any} value
 * @returns {'ordinary' | 'v8' | 'node'} The last is an object that only postMessage can carry.
 */
function classify(value) {
  if (types.isRegExp(value) || types.isBoxedPrimitive(value) || types.isArrayBuffer(value))
    return 'v8';
  if (types.isGeneratorObject(value)) throw new Unfit('a generator cannot be sent; use stream()');
  if (value[Symbol.toStringTag] !== undefined || Object.keys(value).length === 0) {
    const clone = cloneOrRefuse(value);
    // Not a comparison with Object.prototype, which may be a test runner's own.
    if (Object.getPrototypeOf(Object.getPrototypeOf(clone)) !== null) return 'node';
    // Such as a URL, which some versions of Node clone as {}.
    if (isOfGlobalClass(value))
      throw new Unfit(`${nameOf(value)} cannot be sent: it would arrive empty`);
  }
  const prototype = Object.getPrototypeOf(value);
  if (prototype) ordinaryPrototypes.add(prototype);
  return 'ordinary';
}

/** @param {any} value */
const isOfGlobalClass = (value) =>
  /** @type {any} */ (globalThis)[value[Symbol.toStringTag]] === value.constructor &&
  Object.keys(value).length === 0;

/** @param {object} value */
function cloneOrRefuse(value) {
  try {
    return structuredClone(value);
  } catch (error) {
    throw new Unfit(`${nameOf(value)} cannot be sent: ${/** @type {Error} */ (error).message}`);
  }
}

/** @param {any} value */
const nameOf = (value) => String(value.constructor?.name || value[Symbol.toStringTag] || 'it');

const ERROR_CLASSES = [
  'EvalError',
  'RangeError',
  'ReferenceError',
  'SyntaxError',
  'TypeError',
  'URIError',
  'AggregateError',
];
const NOT_FIELDS = ['name', 'message', 'stack', 'cause'];

/**
 * @typedef {object} ErrorParts
 * @property {string} base Its nearest built-in class.
 * @property {string} name
 * @property {string} message
 * @property {string} stack
 * @property {[string, unknown][]} hidden Its cause and its errors, where it has them.
 * @property {[string, unknown][]} fields
 */

/**
 * @param {any} error
 * @returns {ErrorParts}
 */
function partsOfError(error) {
  const base =
    ERROR_CLASSES.find((name) => error instanceof builtIns[name]) ??
    ERROR_CLASSES.find((name) => name === error.constructor?.name) ??
    'Error';
  const fields = Object.keys(error).filter((key) => !NOT_FIELDS.includes(key));
  const hidden = 'cause' in error ? ['cause'] : [];
  if (!fields.includes('errors') && Array.isArray(error.errors)) hidden.push('errors');
  return {
    base,
    name: String(error.name === base ? error.constructor?.name || base : error.name),
    message: String(error.message),
    stack: String(error.stack ?? ''),
    hidden: readEach(error, hidden),
    fields: readEach(error, fields),
  };
}

/**
 * @param {any} object
 * @param {string[]} keys
 * @returns {[string, unknown][]} Without those whose getters throw.
 */
function readEach(object, keys) {
  return keys.flatMap((key) => {
    try {
      return [/** @type {[string, unknown]} */ ([key, object[key]])];
    } catch {
      return [];
    }
  });
}

/**
 * @param {string} base
 * @param {string} name
 * @param {string} message
 * @param {string} stack
 * @returns {Error}
 */
function newError(base, name, message, stack) {
  const error = new builtIns.Error(message);
  if (ERROR_CLASSES.includes(base)) Object.setPrototypeOf(error, builtIns[base].prototype);
  if (name && name !== error.name) define(error, 'name', name, false);
  error.stack = stack || `${error.name}: ${message}`;
  return error;
}

/**
 * As an assignment, but past any setter, such as that of `__proto__`.
 * @param {object} object
 * @param {string} key
 * @param {unknown} value
 */
function define(object, key, value, enumerable = true) {
  Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });
}

module.exports = { isOrdinary, classify, nameOf, partsOfError, readEach, newError, define };
