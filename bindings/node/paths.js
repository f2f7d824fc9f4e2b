'use strict';
// Where the C library and its headers are, for a compiler or an FFI.

const { existsSync } = require('node:fs');
const path = require('node:path');
const { LIBRARY_NAME } = require('./ffi/declarations.js');

// The npm package holds the tree. Otherwise the tree holds this file, in lib/polypool/node.
const packaged = path.join(__dirname, '../../runtime');
const tree = existsSync(packaged) ? packaged : path.join(__dirname, '../../..');

exports.library = path.join(tree, 'lib', LIBRARY_NAME);
exports.include = path.join(tree, 'include');
