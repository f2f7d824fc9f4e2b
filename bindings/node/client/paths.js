'use strict';
// From what a caller names to a script's file.

const { existsSync, realpathSync } = require('node:fs');
const { basename, dirname, join, resolve, sep } = require('node:path');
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
    const given = resolve(path);
    // `require` remembers where a link led.
    const found = require.resolve(join(realpathSync(dirname(given)), basename(given)));
    if (isSameFile(found, given)) return undefined;
    return byWayOf(given, found) ?? byWayOf(dirname(given), found) ?? found;
  } catch {
    return undefined;
  }
}

/**
 * A path to a file that keeps the links in its folder's path, as a deploy may repoint them.
 * @param {string} folder
 * @param {string} file A real path.
 */
function byWayOf(folder, file) {
  if (!existsSync(folder)) return undefined;
  const real = realpathSync(folder) + sep;
  return file.startsWith(real) ? join(folder, file.slice(real.length)) : undefined;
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
