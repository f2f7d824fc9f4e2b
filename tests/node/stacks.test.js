'use strict';
// What an error from a timeout or a crash tells its caller.

const assert = require('node:assert/strict');
const { run } = require('polypool');
const { test, collect, JS } = require('./support.js');

const { signal } = new AbortController();
const CALLS = {
  run: (pool, arg, options) => pool.run(JS, arg, options),
  'run with a signal': (pool, arg, options) => pool.run(JS, arg, { ...options, signal }),
  'the global run': (pool, arg, options) => run(JS, arg, options),
  'Promise.all': (pool, arg, options) => Promise.all([pool.run(JS, arg, options)]),
  module: (pool, arg, { name, ...options }) => pool.module(JS)[name](arg, options),
  map: (pool, arg, options) => collect(pool.map(JS, [arg], options)),
  stream: (pool, arg, options) => collect(pool.stream(JS, arg, options)),
};

for (const [title, call] of Object.entries(CALLS)) {
  test(`${title}: a timeout and a crash have the caller's stack`, async ({ newPool, newGate }) => {
    const pool = newPool();
    async function loadPage(arg, options) {
      await call(pool, arg, options);
    }
    async function handleRequest(arg, options) {
      await loadPage(arg, options);
    }
    const stack = /^PoolError: [^]*async loadPage .*stacks\.test\.js.*\n.*async handleRequest/;
    await assert.rejects(handleRequest(3, { name: 'exit' }), { code: 'TP_WORKER_DIED', stack });
    const late = handleRequest(newGate().path, { name: 'hold', timeout: 1, grace: 0 });
    await assert.rejects(late, { code: 'TP_TIMEOUT', stack });
  });
}
