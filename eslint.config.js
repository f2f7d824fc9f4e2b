'use strict';

const js = require('@eslint/js');
const globals = require('globals');

const replaceable = Object.keys({ ...globals.builtin, ...globals.nodeBuiltin })
  .filter((name) => !['globalThis', 'undefined', 'NaN', 'Infinity'].includes(name))
  .map((name) => ({ name, message: 'A program may replace it. Take it from globals.js.' }));

module.exports = [
  { ignores: ['build/', 'dist/', 'runtime/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, polypool: 'readonly' } },
    rules: { 'no-redeclare': ['error', { builtinGlobals: false }] },
  },
  { files: ['**/*.js', '**/*.cjs'], languageOptions: { sourceType: 'commonjs' } },
  {
    files: ['bindings/node/**', 'tests/node/**', 'tests/scripts/**'].map(
      (folder) => `${folder}/*.js`,
    ),
    rules: { 'no-sequences': ['error', { allowInParentheses: false }] },
  },
  {
    files: ['bindings/node/**/*.js'],
    ignores: ['bindings/node/globals.js', 'bindings/node/supported.js'],
    rules: {
      'no-restricted-globals': ['error', ...replaceable],
      'no-unused-vars': ['error', { varsIgnorePattern: '^_$' }],
    },
  },
];
