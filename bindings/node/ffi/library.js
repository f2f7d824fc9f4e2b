'use strict';
// Finds libpolypool.

const { existsSync } = require('node:fs');
const { Error, Number } = require('../globals.js');
const { library: shipped } = require('../paths.js');
const { LIBRARY_NAME, declarations } = require('./declarations.js');

const OLDEST_VERSION = '0.2.0';

/** @param {string} version */
const rank = (version) => version.split('.').reduce((sum, part) => sum * 1e4 + Number(part), 0);

/** @param {import('./layers.js').Layer} layer */
function openLibrary(layer) {
  const own = layer.open(existsSync(shipped) ? shipped : LIBRARY_NAME);
  // One library per process: another binding may have loaded its own already.
  const library = layer.open(own.bind('tp_library_first', declarations.tp_library_first)());

  const version = library.bind('tp_version', declarations.tp_version)();
  if (rank(version) < rank(OLDEST_VERSION)) {
    throw new Error(
      `this process has libpolypool ${version}; Node needs ${OLDEST_VERSION} or later`,
    );
  }
  return library;
}

module.exports = { openLibrary };
