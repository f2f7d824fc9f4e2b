'use strict';
// Where the C library and its headers are, for a compiler or an FFI.

const path = require('node:path');
const { LIBRARY_NAME } = require('./ffi/declarations.js');
const { tree } = require('./tree.js');

exports.library = path.join(tree, 'lib', LIBRARY_NAME);
exports.include = path.join(tree, 'include');
