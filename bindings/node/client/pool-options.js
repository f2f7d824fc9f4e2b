'use strict';
// The pool options that mean something only in Node.

const { Array, Math, Object } = require('../globals.js');
const { invalid } = require('../pool-error.js');
const { processFlags } = require('./host.js');
const { requireObject, requireFunction } = require('./options.js');
const { pathOf, asRequireFinds, refuseRecursion } = require('./paths.js');

/** Node keeps this many KiB of a thread's stack for itself. */
const STACK_RESERVE = 192;

/** @type {Record<string, (mb: number) => string[]>} How a process gets each limit of a Worker. */
const LIMIT_FLAGS = {
  maxOldGenerationSizeMb: (mb) => [`--max-old-space-size=${Math.ceil(mb)}`],
  // The young generation is three semi-spaces.
  maxYoungGenerationSizeMb: (mb) => [`--max-semi-space-size=${Math.ceil(mb / 3)}`],
  // A process has 8 MiB of stack unless its host was given more.
  stackSizeMb: (mb) => [`--stack-size=${Math.ceil(Math.min(mb, 8) * 1024) - STACK_RESERVE}`],
  codeRangeSizeMb: () => [],
};

/** @param {unknown} limits */
function flagsFor(limits) {
  if (typeof limits !== 'object') throw invalid('resourceLimits must be an object');
  return Object.entries(limits ?? {}).flatMap(([name, mb]) => {
    if (!Object.hasOwn(LIMIT_FLAGS, name))
      throw invalid(
        `resourceLimits has no "${name}"; there are ${Object.keys(LIMIT_FLAGS).join(', ')}`,
      );
    if (mb === undefined) return [];
    if (typeof mb !== 'number' || !(mb >= 0.25 && mb < Infinity))
      throw invalid(`resourceLimits.${name} must be a number of megabytes, 0.25 or more`);
    return LIMIT_FLAGS[name](mb);
  });
}

/** @param {unknown} script */
function preloadPath(script) {
  const path = pathOf(script);
  const found = asRequireFinds(path) ?? path;
  refuseRecursion(found);
  return found;
}

/**
 * @typedef {Pick<import('node:worker_threads').WorkerOptions, 'execArgv' | 'resourceLimits'> &
 *   {env?: Record<string, string>}} ThreadOptions
 */

/**
 * @typedef {object} Callbacks Those that a pool has for all its tasks.
 * @property {() => unknown} [context]
 * @property {(line: import('../index.js').OutputLine) => void} [onOutput]
 *
 * @typedef {object} OwnOptions
 * @property {ThreadOptions} [threads] For `isolation: 'thread'`.
 * @property {boolean} [isInline]
 * @property {Callbacks} [callbacks]
 */

/**
 * @param {unknown} context
 * @param {unknown} onOutput
 * @returns {Callbacks | undefined}
 */
function readCallbacks(context, onOutput) {
  const given = Object.entries({ context, onOutput }).filter(([, value]) => value != null);
  if (given.length === 0) return undefined;
  return Object.fromEntries(
    given.map(([name, value]) => [name, requireFunction(`a pool's ${name}`, value)]),
  );
}

/**
 * @param {Record<string, any> | null | undefined} options
 * @returns {{common: Record<string, unknown>, own: OwnOptions}}
 */
function readPoolOptions(options) {
  const { resourceLimits, context, onOutput, ...rest } = requireObject(options) ?? {};
  const { execArgv, env, isolation, preload } = rest;
  if (Array.isArray(preload)) rest.preload = preload.map(preloadPath);
  // So that `process.env` itself, and a copy of it with a variable unset, can be given.
  if (env && typeof env === 'object' && !Array.isArray(env))
    rest.env = Object.fromEntries(Object.entries(env).filter(([, text]) => text !== undefined));
  if (resourceLimits !== undefined && Array.isArray(execArgv ?? []))
    rest.execArgv = [...(execArgv ?? processFlags()), ...flagsFor(resourceLimits)];
  return {
    common: rest,
    own: {
      threads: isolation === 'thread' ? { execArgv, env: rest.env, resourceLimits } : undefined,
      isInline: isolation === 'inline',
      callbacks: readCallbacks(context, onOutput),
    },
  };
}

module.exports = { readPoolOptions };
