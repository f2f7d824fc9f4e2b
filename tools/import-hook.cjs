'use strict';
// For `./dev exec`: `import` ignores NODE_PATH, so this shows it the built package. The hook costs
// a thread, so a program whose entry is CommonJS goes without.

const { existsSync, readFileSync } = require('node:fs');
const path = require('node:path');
const { isMainThread } = require('node:worker_threads');

/** @param {string} directory @returns {boolean} */
function isInModulePackage(directory) {
  const manifest = path.join(directory, 'package.json');
  if (existsSync(manifest)) return /"type"\s*:\s*"module"/.test(readFileSync(manifest, 'utf8'));
  return directory !== '/' && isInModulePackage(path.dirname(directory));
}

const entry = process.argv[1];
const isModule = entry
  ? entry.endsWith('.mjs') || isInModulePackage(path.dirname(path.resolve(entry)))
  : process.execArgv.some((flag) => /^--input-type|import/.test(flag));

if (isMainThread && isModule) {
  const hook = path.join(__dirname, 'import-hook.mjs');
  require('node:module').register(require('node:url').pathToFileURL(hook));
}
