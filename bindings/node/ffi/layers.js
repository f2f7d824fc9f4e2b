'use strict';

/**
 * @typedef {object} Layer
 * @property {(library: string, table: Record<string, string[]>) => Record<string, any>} bind
 * @property {(pointer: Buffer, size: number) => Buffer} read The memory that an output points to.
 * @property {(pointer: Buffer) => string} readText
 */

// Not literals, or a bundler would fail on their native files before unbundled.js could say why.
const [KOFFI, FFI_NAPI] = ['koffi', 'ffi-napi'];

/** @type {Record<string, () => Layer>} */
module.exports = {
  koffi() {
    /** @type {typeof import('koffi')} */
    const koffi = require(KOFFI);
    /** @param {string} type */
    const typeOf = (type) => ({ buffer: 'void *', string: 'const char *' })[type] ?? type;
    return {
      bind(path, table) {
        const library = koffi.load(path);
        /** @type {Record<string, any>} */
        const functions = {};
        for (const [name, [result, ...parameters]] of Object.entries(table)) {
          functions[name] = library.func(name, typeOf(result), parameters.map(typeOf));
        }
        return { ...functions };
      },
      read: (pointer, size) =>
        Buffer.from(koffi.decode(pointer.readBigUInt64LE(), koffi.array('uint8', size))),
      readText: (pointer) => koffi.decode(pointer, 'const char *'),
    };
  },

  'ffi-napi'() {
    const ffi = require(FFI_NAPI);
    const ref = require('node:module').createRequire(require.resolve(FFI_NAPI))('ref-napi');
    /** @param {string} type */
    const typeOf = (type) => (type === 'buffer' ? 'pointer' : type);
    return {
      bind(path, table) {
        // Not ffi.Library, which changes the name of a file that does not end in ".so".
        const library = new ffi.DynamicLibrary(path, ffi.DynamicLibrary.FLAGS.RTLD_NOW);
        return Object.fromEntries(
          Object.entries(table).map(([name, [result, ...parameters]]) => [
            name,
            ffi.ForeignFunction(library.get(name), typeOf(result), parameters.map(typeOf)),
          ]),
        );
      },
      read: (pointer, size) => Buffer.from(ref.readPointer(pointer, 0, size)),
      readText: (pointer) => ref.get(pointer, 0, 'string'),
    };
  },
};
