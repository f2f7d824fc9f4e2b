'use strict';
// From what a caller names to a script's file.

const { realpathSync } = require('node:fs');
const { resolve } = require('node:path');
const { fileURLToPath } = require('node:url');
const { inspect } = require('node:util');
const { URL } = require('../globals.js');
const { invalid } = require('../pool-error.js');
const { currentOwner, isWorker } = require('../runner/current-task.js');

/** @param {unknown} script */
function pathOf(script) {
  if (script instanceof URL || (typeof script === 'string' && script.startsWith('file:')))
    return fileURLToPath(script);
  if (typeof script === 'string' && !script.includes('\0')) return script;
  throw invalid(`a script must be a path or a file: URL, not ${inspect(script)}`);
}

/**
 * The file that `require` takes a path for, where that adds an extension or enters a directory.
 * @param {string} path
 */
function asRequireFinds(path) {
  try {
    const found = require.resolve(resolve(path));
    return isSameFile(found, path) ? undefined : found;
  } catch {
    return undefined;
  }
}

/**
 * @param {string} one
 * @param {string} other
 */
function isSameFile(one, other) {
  try {
    return realpathSync(one) === realpathSync(other);
  } catch {
    return false;
  }
}

/**
 * A script that gives itself to a pool as it loads would do so again in that pool's worker.
 * @param {string} path
 */
function refuseRecursion(path) {
  const owner = currentOwner();
  if (!isWorker || !owner?.loading || !isSameFile(owner.loading, path)) return;
  owner.refusal = invalid(
    `${path} gives itself to a pool as it loads, which would start workers without end. ` +
      "isMainThread is true in a worker process: test polypool's isWorker instead",
  );
  throw owner.refusal;
}

module.exports = { pathOf, asRequireFinds, refuseRecursion };
