'use strict';
// Tells a shared pool which files of code this worker loads, so that a client that comes after one
// of them has changed gets other workers.

const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { types } = require('node:util');
const { c } = require('../ffi/index.js');
const { Object, process } = require('../globals.js');
const { noteOnce } = require('./note-once.js');
const { importProvided } = require('./provide.js');

/** @type {any} Node has no public way to see what `require` loads, before version 22. */
const Module = require('node:module');

const PACKAGE = path.join(__dirname, '..', path.sep);
const note = noteOnce((file) => c.tp_note_source(file));
let isTrackingImports = false;

/** The older hooks cost a thread, so they wait until some code may need them. */
function trackImports() {
  if (isTrackingImports) return;
  isTrackingImports = true;
  Module.register(pathToFileURL(path.join(__dirname, 'sources-hook.mjs')));
}

/** Only V8's debugger can list the ES modules that were loaded past every hook. */
function noteLoadedModules() {
  if (!process.features.inspector) return;
  const session = new (require('node:inspector').Session)();
  session.connect();
  session.on('Debugger.scriptParsed', ({ params }) => note(params.url));
  session.post('Debugger.enable');
  session.disconnect();
}

/** For a Node without registerHooks, whose hooks miss all that a required ES module imports. */
function watchCompiles() {
  const compile = Module.prototype._compile;
  let depth = 0;
  let hasMissedSome = false;
  /** @type {(this: NodeJS.Module, source: string, file: string, ...rest: unknown[]) => unknown} */
  Module.prototype._compile = function (source, file, ...rest) {
    if (/\bimport\s*\(/.test(source) && !file.startsWith(PACKAGE)) trackImports();
    let mayBeModule = true;
    depth++;
    try {
      const result = compile.call(this, source, file, ...rest);
      mayBeModule = rest[0] === 'module' || types.isModuleNamespaceObject(this.exports);
      return result;
    } finally {
      depth--;
      hasMissedSome ||= mayBeModule;
      if (hasMissedSome && depth === 0) {
        hasMissedSome = false;
        catchUp();
      }
    }
  };
}

function catchUp() {
  trackImports();
  noteLoadedModules();
  // An imported JSON file is no script, but it is cached here.
  Object.keys(require.cache).forEach(note);
}

function trackSources() {
  const load = Module.prototype.load;
  /** @type {(this: NodeJS.Module, file: string, ...rest: unknown[]) => unknown} */
  Module.prototype.load = function (file, ...rest) {
    note(file);
    return load.call(this, file, ...rest);
  };
  if (Module.registerHooks) {
    isTrackingImports = true;
    Module.registerHooks({
      /** @type {(specifier: string, context: object, next: Function) => unknown} */
      resolve(specifier, context, next) {
        const resolved = next(specifier, context);
        note(resolved.url);
        return resolved;
      },
    });
  } else {
    watchCompiles();
  }

  // What `--require` and `--import` loaded came before all this.
  Object.keys(require.cache).forEach(note);
  if (/--import\b/.test(`${process.execArgv} ${process.env.NODE_OPTIONS}`)) catchUp();
}

/** @param {string} script */
async function importTracked(script) {
  trackImports();
  try {
    return await importProvided(script);
  } finally {
    // A `require` that failed has left some modules half loaded, and those pass no hook.
    if (process.features.require_module && !Module.registerHooks) catchUp();
  }
}

module.exports = { trackSources, importTracked };
