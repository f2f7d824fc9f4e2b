'use strict';
// What an error from a timeout or a crash tells its caller.

const assert = require('node:assert/strict');
const { run } = require('polypool');
const { test, testEachKind, collect, JS } = require('./support.js');

const { signal } = new AbortController();
const CALLS = {
  run: (pool, arg, options) => pool.run(JS, arg, options),
  'run with a signal': (pool, arg, options) => pool.run(JS, arg, { ...options, signal }),
  'the global run': (pool, arg, options) => run(JS, arg, options),
  'Promise.all': (pool, arg, options) => Promise.all([pool.run(JS, arg, options)]),
  module: (pool, arg, { name, ...options }) => pool.module(JS)[name](arg, options),
  async broadcast(pool, arg, options) {
    await pool.run(JS);
    await pool.broadcast(JS, arg, options);
  },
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

testEachKind(
  'a timeout and a crash name their task and worker',
  async ({ newPool, newGate }) => {
    const pool = newPool({ coreWorkers: 1 });
    const pid = await pool.run(JS, null, { name: 'pid' });
    const late = pool.run(JS, newGate().path, { name: 'hold', timeout: 200, grace: 0 });
    await assert.rejects(late, {
      code: 'TP_TIMEOUT',
      script: JS,
      function: 'hold',
      worker: 1,
      pid,
      tries: 1,
    });
    await assert.rejects(pool.run(JS, 3, { name: 'exit', retries: 1 }), {
      code: 'TP_WORKER_DIED',
      message: /tasks\.js/,
      function: 'exit',
      tries: 2,
      exitCode: 3,
    });
  },
  ['process', 'shared'],
);
