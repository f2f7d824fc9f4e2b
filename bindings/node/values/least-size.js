'use strict';
// Between languages, a part that occurs twice is written twice. So a small value that shares its
// parts can spell out to any size, which this finds out without spelling it out.

const { types } = require('node:util');
const { TP } = require('../ffi/declarations.js');
const { Array, ArrayBuffer, Map, Object } = require('../globals.js');

const WORTH_NOTING = 64;
const MOST_NOTED = 1 << 16;

/**
 * A lower bound on a value's bytes as MessagePack, which stops counting past the route's limit.
 * @param {unknown} root
 * @param {import('./writer.js').Route} route
 */
function leastSize(root, { limit, store }) {
  /** @type {Map<object, number>} */
  const noted = new Map();
  // The writer has its own words for that, and for a cycle.
  let isTooDeep = false;

  /**
   * @param {any} value
   * @param {number} depth
   * @returns {number}
   */
  function measure(value, depth) {
    if (typeof value === 'string') return 1 + value.length;
    if (typeof value === 'number') return (value | 0) === value ? 1 : 9;
    if (typeof value !== 'object' || value === null) return 1;
    if (ArrayBuffer.isView(value)) return store ? 1 : value.byteLength;
    isTooDeep ||= depth > TP.MAX_DEPTH;
    return noted.get(value) ?? measureContainer(value, depth);
  }

  /**
   * @param {object} container
   * @param {number} depth
   */
  function measureContainer(container, depth) {
    const parts = partsOf(container);
    let size = 1 + parts.length;
    for (let index = 0; index < parts.length && size <= limit && !isTooDeep; index++)
      size += measure(parts[index], depth + 1) - 1;
    if (noted.size >= MOST_NOTED) noted.clear();
    if (size >= WORTH_NOTING) noted.set(container, size);
    return size;
  }

  return measure(root, 1);
}

/**
 * @param {object} container
 * @returns {unknown[]}
 */
function partsOf(container) {
  if (Array.isArray(container)) return container;
  if (types.isMap(container)) return [...container.keys(), ...container.values()];
  return [...Object.keys(container), ...Object.values(container)];
}

module.exports = { leastSize };
