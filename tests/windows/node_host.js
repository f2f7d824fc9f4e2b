'use strict';
// What only a Node host does. test_hosts.py runs it.

const assert = require('node:assert/strict');
const { once } = require('node:events');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { Worker } = require('node:worker_threads');
const { test, collect, JS, PYTHON, LUA } = require('../node/support.js');

test('streams, maps, large values and timeouts in each language', async ({ newPool, write }) => {
  const pool = newPool({ coreWorkers: 2, grace: 0 });
  const numbers = [...Array(2000).keys()];
  const large = 'é'.repeat(3 << 20);
  for (const script of [JS, PYTHON, LUA]) {
    const items = [];
    await assert.rejects(async () => {
      for await (const item of pool.stream(script, 100, { name: 'numbers' })) items.push(item);
    }, /out of numbers/);
    assert.deepEqual(items, numbers.slice(1, 101));
    assert.deepEqual(await collect(pool.map(script, numbers)), numbers);
    assert.ok((await pool.run(pathToFileURL(script), large)) === large);
    const endless = pool.run(script, write('gate', ''), { name: 'endless', timeout: 50 });
    await assert.rejects(endless, { code: 'TP_TIMEOUT' });
  }
});

test('threads run tasks, and are stopped', async ({ newPool, write }) => {
  const pool = newPool({ isolation: 'thread', coreWorkers: 1, grace: 0 });
  assert.equal(await pool.run(JS, null, { name: 'pid' }), process.pid);
  const endless = pool.run(JS, write('gate', ''), { name: 'endless', timeout: 50 });
  await assert.rejects(endless, { code: 'TP_TIMEOUT' });
  assert.equal(await pool.run(JS, 7), 7);
});

test('a pool works in a worker thread that is then terminated', async ({ write }) => {
  const source = `require('polypool').run(${JSON.stringify(LUA)}, 7)
    .then((value) => require('node:worker_threads').parentPort.postMessage(value));
    setInterval(() => {}, 1000);`;
  const thread = new Worker(write('thread.js', source));
  assert.deepEqual(await once(thread, 'message'), [7]);
  await thread.terminate();
});

test('an ES module imports polypool, and knows that it is a worker', async ({ newPool, write }) => {
  const source = "import { isWorker } from 'polypool'; export default () => isWorker;";
  assert.equal(await newPool().run(write('é #1/module.mjs', source)), true);
});

test('a relative path follows the working directory', async ({ newPool, write }) => {
  const pool = newPool({ coreWorkers: 1 });
  const start = process.cwd();
  for (const folder of ['one', 'two']) {
    process.chdir(
      path.dirname(write(`${folder}/which.lua`, `return function() return "${folder}" end`)),
    );
    const answer = pool.run('which.lua');
    process.chdir(start);
    assert.equal(await answer, folder);
  }
});
