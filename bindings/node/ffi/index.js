'use strict';
// Loads libpolypool, and turns its outputs and errors into JavaScript's.

const { isMainThread, workerData } = require('node:worker_threads');
const { Buffer, Map, Object, process } = require('../globals.js');
const { PoolError } = require('../pool-error.js');
const { isWorker } = require('../runner/current-task.js');
const { declarations, TP } = require('./declarations.js');
const { openLibrary } = require('./library.js');

const ffi = isWorker ? undefined : process.env.POLYPOOL_FFI;
const { layer, library, path: libraryPath } = openLibrary(ffi, workerData?.polypool?.libraryPath);

/**
 * Most programs call few of the functions, so each is bound by its first call.
 * @param {keyof typeof declarations} name
 */
function bindLater(name) {
  return (/** @type {unknown[]} */ ...args) => {
    c[name] = library.bind(name, declarations[name]);
    return c[name](...args);
  };
}

const names = /** @type {(keyof typeof declarations)[]} */ (Object.keys(declarations));
/** @type {Record<keyof typeof declarations, (...args: any[]) => any>} */
const c = { .../** @type {any} */ (Object.fromEntries(names.map((n) => [n, bindLater(n)]))) };

/** For a call's output, the size of what that points to, and its error. */
const output = Buffer.alloc(8);
const outputSize = Buffer.alloc(8);
const failure = Buffer.alloc(8);

/**
 * A uint64 below 2^53, as handles, addresses and tags are.
 * @param {Buffer} buffer
 */
const numberIn = (buffer, offset = 0) =>
  buffer.readUInt32LE(offset) + buffer.readUInt32LE(offset + 4) * 2 ** 32;

/**
 * The library's own memory, for as long as the library keeps it.
 * @param {number} address
 * @param {number} size
 */
const newView = (address, size) => (size > 0 ? layer.view(address, size) : Buffer.alloc(0));

const MOST_VIEWS = 16;
/** @type {Map<number, Buffer>} By address. */
const recentViews = new Map();

/**
 * As newView, for memory that is used at once. V8 counts each new view as an allocation of its size,
 * and answers a few large ones with a full collection. The library reuses its memory, so views can
 * be reused too.
 * @param {number} address
 * @param {number} size
 */
function view(address, size) {
  let bytes = recentViews.get(address);
  if (!bytes || bytes.length < size) {
    if (recentViews.size >= MOST_VIEWS) recentViews.clear();
    bytes = newView(address, size);
    recentViews.set(address, bytes);
  }
  return bytes.subarray(0, size);
}

/** The memory that a call left in `output` and `outputSize`. */
const viewOfOutput = () => view(numberIn(output), numberIn(outputSize));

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
 * The handle or number that a call left in `output`.
 * @param {number} status
 */
function numberFrom(status) {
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

/** A handle that is freed once: on request, or else when its worker thread ends. */
class Owned {
  #free;
  #callOff;

  /**
   * @param {number} handle
   * @param {keyof typeof declarations} free
   */
  constructor(handle, free) {
    /** 0 once freed, which the library takes for NULL. */
    this.handle = handle;
    this.#free = free;
    this.#callOff = isMainThread ? undefined : library.atThreadEnd(free, handle);
  }

  free() {
    if (this.handle === 0) return;
    this.#callOff?.();
    c[this.#free](this.handle);
    this.handle = 0;
  }
}

/** Below this, a call costs more than tp_copy saves. */
const WORTH_A_CALL = 256 << 10;

/**
 * @param {Uint8Array} target
 * @param {number} offset
 * @param {Uint8Array} bytes
 */
function copyInto(target, offset, bytes) {
  if (bytes.length < WORTH_A_CALL) target.set(bytes, offset);
  else c.tp_copy(target.subarray(offset), bytes, bytes.length);
}

module.exports = {
  c,
  TP,
  libraryPath,
  output,
  outputSize,
  failure,
  numberIn,
  newView,
  view,
  viewOfOutput,
  takeError,
  check,
  numberFrom,
  textFrom,
  Owned,
  copyInto,
};
