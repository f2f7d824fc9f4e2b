'use strict';
// The ways to call C: our own addon, and two FFIs.

const { Buffer, Set, process } = require('../globals.js');

/**
 * @typedef {object} Library
 * @property {(name: string, signature: string[]) => (...args: any[]) => any} bind
 * @property {(free: string, handle: number) => () => void} atThreadEnd Has this thread's end call
 *   the function `free` with a handle, latest first. It gives the way to call that off.
 *
 * @typedef {object} Layer
 * @property {(path: string) => Library} open
 * @property {(address: number, size: number) => Buffer} view The memory itself, not a copy.
 * @property {(pointer: Buffer) => string} readText The text that an output points to.
 */

// Not literals, or a bundler would fail on their native files before supported.js could say why.
const [KOFFI, FFI_NAPI] = ['koffi', 'ffi-napi'];

/**
 * @param {string} file
 * @returns {Layer}
 */
function addonLayer(file) {
  const { bind, addHook, removeHook, view, readText } = require(file);
  return {
    open: (path) => ({
      bind: (name) => bind(path, name),
      atThreadEnd(free, handle) {
        addHook(path, free, handle);
        return () => removeHook(path, free, handle);
      },
    }),
    view,
    readText,
  };
}

/** @returns {Layer} */
function koffiLayer() {
  /** @type {typeof import('koffi')} */
  const koffi = require(KOFFI);
  /** @param {string} type */
  const typeOf = (type) => ({ buffer: 'void *', string: 'const char *' })[type] ?? type;

  /** @type {((...args: unknown[]) => number)[] | undefined} */
  let hookCalls;
  const bindHookCalls = () =>
    ['add', 'remove'].map((verb) =>
      koffi.load(null).func(`napi_${verb}_env_cleanup_hook`, 'int', ['void *', 'void *', 'uint64']),
    );

  return {
    open(path) {
      const library = koffi.load(path);
      return {
        bind: (name, [result, ...parameters]) =>
          library.func(name, typeOf(result), parameters.map(typeOf)),
        // A terminated thread runs no more JavaScript, so Node must call the library itself.
        atThreadEnd(free, handle) {
          const [add, remove] = (hookCalls ??= bindHookCalls());
          const hook = [koffi.node.env, library.symbol(free), handle];
          add(...hook);
          return () => remove(...hook);
        },
      };
    },
    view: (address, size) => Buffer.from(koffi.view(address, size)),
    readText: (pointer) => koffi.decode(pointer, 'const char *'),
  };
}

/** @returns {Layer} */
function ffiNapiLayer() {
  const ffi = require(FFI_NAPI);
  const ref = require('node:module').createRequire(require.resolve(FFI_NAPI))('ref-napi');
  /** @param {string} type */
  const typeOf = (type) => (type === 'buffer' ? 'pointer' : type);

  // This layer cannot reach Node's cleanup hooks, and a terminated thread emits no 'exit'.
  /** @type {Set<() => void>} */
  const hooks = new Set();
  process.on('exit', () => [...hooks].reverse().forEach((hook) => hook()));

  return {
    open(path) {
      // Not ffi.Library, which changes the name of a file that does not end in ".so".
      const library = new ffi.DynamicLibrary(path, ffi.DynamicLibrary.FLAGS.RTLD_NOW);
      /** @type {Library['bind']} */
      const bind = (name, [result, ...parameters]) =>
        ffi.ForeignFunction(library.get(name), typeOf(result), parameters.map(typeOf));
      return {
        bind,
        atThreadEnd(free, handle) {
          const hook = () => bind(free, ['void', 'uint64'])(handle);
          hooks.add(hook);
          return () => hooks.delete(hook);
        },
      };
    },
    view: (address, size) => ref.readPointer(ref.alloc('uint64', address), 0, size),
    readText: (pointer) => ref.get(pointer, 0, 'string'),
  };
}

module.exports = { addonLayer, koffiLayer, ffiNapiLayer };
