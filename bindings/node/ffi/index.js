'use strict';
// Loads libpolypool, and turns its outputs and errors into JavaScript's.

const { existsSync } = require('node:fs');
const path = require('node:path');
const { PoolError } = require('../pool-error.js');
const { declarations, TP } = require('./declarations.js');
const layers = require('./layers.js');

const SONAME = 'libpolypool.so.0';
const OLDEST_VERSION = '0.1.0';
const RTLD_NOW_IF_LOADED = 2 | 4;

/** Set by the runner, which always uses koffi. */
const isRunner = Symbol.for('polypool.runner') in globalThis;
const layerName = (!isRunner && process.env.POLYPOOL_FFI) || 'koffi';

function load() {
  if (!Object.hasOwn(layers, layerName)) {
    throw new Error(`POLYPOOL_FFI must be koffi or ffi-napi, not "${layerName}"`);
  }
  const layer = layers[layerName]();
  // One library per process: another binding may have loaded it already.
  const { dlopen } = layer.bind('libc.so.6', { dlopen: ['uint64', 'string', 'int32'] });
  const shipped = ['../../..', '../../../runtime/lib']
    .map((directory) => path.join(__dirname, directory, SONAME))
    .find(existsSync);
  const library = dlopen(SONAME, RTLD_NOW_IF_LOADED) ? SONAME : (shipped ?? SONAME);

  const version = layer.bind(library, { tp_version: declarations.tp_version }).tp_version();
  const rank = (/** @type {string} */ text) =>
    text.split('.').reduce((sum, n) => sum * 1e4 + +n, 0);
  if (rank(version) < rank(OLDEST_VERSION)) {
    throw new Error(
      `this process has libpolypool ${version}; Node needs ${OLDEST_VERSION} or later`,
    );
  }
  return { layer, functions: layer.bind(library, declarations) };
}

const { layer, functions } = load();

/** @type {Record<keyof typeof declarations, (...args: any[]) => any>} */
const c = /** @type {any} */ (functions);

/** For a call's one output, and for its error. */
const output = Buffer.alloc(8);
const failure = Buffer.alloc(8);

/** @param {Buffer} buffer */
const numberIn = (buffer) => Number(buffer.readBigUInt64LE());

/**
 * Takes the error that a failed call left in `failure`.
 * @param {number} status
 */
function takeError(status) {
  const handle = numberIn(failure);
  const error = new PoolError(c.tp_status_name(status), c.tp_error_message(handle));
  const type = c.tp_error_type(handle);
  c.tp_error_free(handle);
  return { error, type };
}

/** @param {number} status */
function check(status) {
  if (status !== TP.OK) throw takeError(status).error;
}

/**
 * The handle that a call left in `output`.
 * @param {number} status
 */
function handleFrom(status) {
  check(status);
  return numberIn(output);
}

/**
 * The text that a call left in `output`.
 * @param {number} status
 */
function textFrom(status) {
  check(status);
  const text = layer.readText(output);
  c.tp_text_free(numberIn(output));
  return text;
}

/**
 * Calls back whenever the descriptor that a call left in `output` is rung.
 * @param {number} status
 * @param {() => void} onRing
 */
function socketFrom(status, onRing) {
  check(status);
  const { Socket } = require('node:net');
  const onread = { buffer: Buffer.alloc(512), callback: () => (onRing(), true) };
  const options = { fd: output.readInt32LE(), readable: true, writable: false, onread };
  return new Socket(options).on('error', onRing);
}

c.tp_register_host('js', process.execPath);

module.exports = {
  c,
  TP,
  output,
  failure,
  read: layer.read,
  numberIn,
  takeError,
  check,
  handleFrom,
  textFrom,
  socketFrom,
};
