'use strict';
// Finds libpolypool, and a layer to call it through.

const { existsSync } = require('node:fs');
const { dirname, join } = require('node:path');
const { Error, Number, process } = require('../globals.js');
const { library: shipped } = require('../paths.js');
const { LIBRARY_NAME, declarations } = require('./declarations.js');
const { addonLayer, koffiLayer, ffiNapiLayer } = require('./layers.js');

const OLDEST_VERSION = '0.2.0';

/** @param {string} version */
const rank = (version) => version.split('.').reduce((sum, part) => sum * 1e4 + Number(part), 0);

/** @param {string} library */
const addonBeside = (library) => join(dirname(library), 'polypool', 'node', 'addon.node');

/** @param {string} name */
function ffiNamed(name) {
  if (name === 'koffi') return koffiLayer();
  if (name === 'ffi-napi') return ffiNapiLayer();
  throw new Error(`POLYPOOL_FFI must be koffi or ffi-napi, not "${name}"`);
}

/**
 * The first that this process has loaded, which may be another binding's.
 * @param {import('./layers.js').Layer} layer
 * @param {string} library
 * @returns {string}
 */
const firstLibrary = (layer, library) =>
  layer.open(library).bind('tp_library_first', declarations.tp_library_first)();

/**
 * For a package that has no library of its own. The addon lies beside the library, so it takes an
 * FFI to find both.
 * @param {import('./layers.js').Layer} ffi
 */
function systemLibrary(ffi) {
  try {
    return firstLibrary(ffi, LIBRARY_NAME);
  } catch (cause) {
    const missing = `no package of polypool for ${process.platform} on ${process.arch} is installed`;
    throw new Error(`${missing}, and the system has no ${LIBRARY_NAME}`, { cause });
  }
}

/**
 * @param {string} [ffiName] The one to use in place of the addon.
 * @param {string} [own] The library's path, if it is known.
 */
function openLibrary(ffiName, own) {
  const ffi = ffiName ? ffiNamed(ffiName) : undefined;
  own ??= existsSync(shipped) ? shipped : systemLibrary(ffi ?? koffiLayer());
  const layer = ffi ?? addonLayer(addonBeside(own));
  const library = layer.open(firstLibrary(layer, own));
  const version = library.bind('tp_version', declarations.tp_version)();
  if (rank(version) < rank(OLDEST_VERSION)) {
    throw new Error(
      `this process has libpolypool ${version}; Node needs ${OLDEST_VERSION} or later`,
    );
  }
  return { layer, library, path: own };
}

module.exports = { openLibrary };
