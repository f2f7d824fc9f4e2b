'use strict';
// The library refuses an unknown option by listing those that it knows. Node has some more, and
// has calls in place of others, so this says it again in Node's names.

const { c } = require('../ffi/index.js');
const { JSON, Object } = require('../globals.js');
const { invalid, hasCode } = require('../pool-error.js');

const OWN = {
  pool: ['resourceLimits', 'context', 'onOutput'],
  task: ['signal', 'onProgress', 'onOutput', 'transfer'],
};
const NOT_IN_NODE = ['stream', 'progress', 'output', 'logs', 'broadcast', 'replay', 'alias'];

/** @param {string} name */
const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

/** @param {string} name Enough of it to tell which was meant. */
const stemOf = (name) => name.toLowerCase().replace(/^on_?/, '').slice(0, 4);

/**
 * @param {unknown} error From using some options.
 * @param {Record<string, unknown>} options
 * @param {'pool' | 'task'} scope
 */
function inNodesNames(error, options, scope) {
  if (!hasCode(error, 'TP_INVALID')) return error;
  /** @type {{name: string}[]} */
  const table = JSON.parse(c.tp_option_table());
  const known = table.map(({ name }) => camelCase(name));
  const unknown = Object.keys(options).find((key) =>
    NOT_IN_NODE.includes(key)
      ? options[key] !== true
      : !known.includes(key) && options[key] !== undefined,
  );
  if (unknown === undefined) return error;

  const refusal = `unknown option "${unknown}"`;
  const meant = OWN[scope].find((name) => stemOf(name) === stemOf(unknown));
  if (meant) return invalid(`${refusal}; did you mean "${meant}"?`);
  const { message } = /** @type {Error} */ (error);
  const [, listed] = message.split('; there are ');
  if (!listed) return message.startsWith(refusal) ? error : invalid(refusal);
  const names = listed.split(', ').filter((name) => !NOT_IN_NODE.includes(name));
  return invalid(`${refusal}; there are ${[...names, ...OWN[scope]].join(', ')}`);
}

module.exports = { inNodesNames, camelCase };
