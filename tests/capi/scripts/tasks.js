'use strict';
const { execFileSync } = require('node:child_process');

exports.main = (arg) => arg;
exports.add = ([a, b]) => a + b;
exports.fail = (message) => {
  throw Object.assign(new RangeError(message, { cause: new Error('the root') }), { limit: 7 });
};
exports.exit = (code) => process.exit(code);
exports.spin = () => {
  for (;;);
};
exports.child = (word) => execFileSync('echo', ['-n', word], { encoding: 'utf8' });
exports.shout = (word) => console.log(word) ?? console.error(word) ?? word;
exports.nest = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 0);
exports.fill = (size) => 'x'.repeat(size);
