'use strict';
// Gives scripts the `polypool` module even where their project has not installed it.

const { existsSync } = require('node:fs');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { Object } = require('../globals.js');

/** @type {any} Node has no public way to add to what `require` finds, before version 22. */
const Module = require('node:module');

const INDEX = path.join(__dirname, '..', 'index.js');
let isProvided = false;
let isHooked = false;

function provideModule() {
  if (isProvided) return;
  isProvided = true;
  const resolveFilename = Module._resolveFilename;
  Module._resolveFilename = (/** @type {string} */ request, /** @type {unknown[]} */ ...rest) =>
    request === 'polypool' ? INDEX : resolveFilename.call(Module, request, ...rest);
  Object.defineProperty(globalThis, 'polypool', {
    configurable: true,
    get: () => require(INDEX),
    set(value) {
      Object.defineProperty(globalThis, 'polypool', { value, writable: true });
    },
  });

  // These hooks also cover the ES modules that such a Node loads through `require`.
  if (!Module.registerHooks) return;
  isHooked = true;
  Module.registerHooks({
    /** @type {(specifier: string, context: object, next: Function) => unknown} */
    resolve: (specifier, context, next) =>
      specifier === 'polypool'
        ? { url: pathToFileURL(INDEX).href, shortCircuit: true }
        : next(specifier, context),
  });
}

/**
 * The older hooks cost a thread, so they wait until a script may need them.
 * @param {string} script
 */
function provideToImport(script) {
  /** @type {string[]} */
  const folders = Module._nodeModulePaths(path.dirname(script));
  if (isHooked || folders.some((folder) => existsSync(path.join(folder, 'polypool')))) return;
  isHooked = true;
  Module.register(pathToFileURL(path.join(__dirname, 'resolve-hook.mjs')));
}

/** @param {string} script */
function importProvided(script) {
  provideToImport(script);
  return import(pathToFileURL(script).href);
}

module.exports = { provideModule, importProvided };
