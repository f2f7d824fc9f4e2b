'use strict';
// Under Wine, tests in the checkout get the source package. This gives it the Windows build's library.

const path = require('node:path');

require('../bindings/node/tree.js').tree = path.join(
  __dirname,
  '../build/cross/windows-x64/runtime',
);
