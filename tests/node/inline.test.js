'use strict';
// isolation: 'inline', which runs JavaScript in the caller.

const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const { Session } = require('node:inspector');
const path = require('node:path');
const { test, collect, JS, PYTHON } = require('./support.js');

const INLINE = { isolation: 'inline' };

test('JavaScript runs in the caller, and other languages in workers', async ({ newPool }) => {
  const pool = newPool(INLINE);
  const tasks = pool.module(JS);
  assert.equal(await tasks.pid(), process.pid);
  assert.deepEqual(await collect(pool.map(JS, [1, 2], { name: 'pid' })), [
    process.pid,
    process.pid,
  ]);
  assert.deepEqual(await pool.broadcast(JS, null, { name: 'pid' }), [process.pid]);
  assert.equal(await tasks.add(pool.share({ a: 1, b: 2 }), { key: 'k' }), 3);
  await assert.rejects(tasks.fail('no'), { name: 'RangeError', detail: 7 });
  const messages = [];
  await tasks.report(2, { onProgress: (message) => messages.push(message) });
  assert.deepEqual(messages, [1, 2]);
  assert.deepEqual(pool.stats().pids, []);
  assert.notEqual(await pool.module(PYTHON).pid(), process.pid);
});

test('values are copied, and a script has what a worker gives it', async ({
  newPool,
  write,
  directory,
}) => {
  const script = write(
    'task.js',
    `let setUps = 0;
     let farewell;
     exports.__setup__ = (data) => { setUps++; farewell = data; };
     exports.__teardown__ = () => require('node:fs').writeFileSync(farewell, 'bye');
     exports.default = (list) => [list.push(0), setUps, polypool.currentTask().context];`,
  );
  const workerData = path.join(directory, 'farewell');
  const pool = newPool({ ...INLINE, workerData });
  const list = [];
  assert.deepEqual(await pool.run(script, list), [1, 1, {}]);
  assert.deepEqual(await pool.run(script, list, { context: { a: 1 } }), [1, 1, { a: 1 }]);
  assert.deepEqual(list, []);

  const warned = once(process, 'warning');
  await pool.reload();
  assert.match((await warned)[0].message, /cannot replace the scripts that have run in the caller/);
  await pool.close();
  assert.equal(fs.readFileSync(workerData, 'utf8'), 'bye');
});

test('tasks of one key, and the items of a map, run in turn', async ({ newPool, write }) => {
  const script = write(
    'task.js',
    `const log = [];
     exports.log = () => log.splice(0).join('');
     exports.default = async (letter) => {
       log.push(letter);
       await new Promise(setImmediate);
       if (letter === 'x') throw new RangeError();
       log.push(letter);
     };`,
  );
  const pool = newPool(INLINE);
  const tasks = pool.module(script);
  const controller = new AbortController();
  const first = tasks.default('a', { key: 1 });
  const aborted = tasks.default('b', { key: 1, signal: controller.signal });
  const last = tasks.default('c', { key: 1 });
  controller.abort();
  await assert.rejects(aborted, { name: 'AbortError' });
  await Promise.all([first, last]);
  assert.equal(await tasks.log(), 'aacc');
  await assert.rejects(collect(pool.map(script, [...'abxcd'])), RangeError);
  assert.equal(await tasks.log(), 'aabbx');
});

test("the caller's debugger stops at `debugger`, and reads the argument", async ({
  newPool,
  write,
}) => {
  const script = write('task.mjs', 'export default function double(n) { debugger; return 2 * n; }');
  const session = new Session();
  const stops = [];
  session.connect();
  session.on('Debugger.paused', ({ params }) => {
    const [{ callFrameId, functionName }] = params.callFrames;
    session.post(
      'Debugger.evaluateOnCallFrame',
      { callFrameId, expression: 'n' },
      (_, { result }) => stops.push([functionName, result.value]),
    );
  });
  session.post('Debugger.enable');
  try {
    assert.equal(await newPool(INLINE).run(script, 21), 42);
  } finally {
    session.disconnect();
  }
  assert.deepEqual(stops, [['double', 21]]);
});

test('closing waits for the tasks, and then tears down', async ({ newPool, write }) => {
  const script = write(
    'task.js',
    `exports.default = () => new Promise((resolve) => setTimeout(resolve, 50)).then(() => steps.push('task'));
     exports.__teardown__ = () => steps.push('teardown');`,
  );
  globalThis.steps = [];
  const pool = newPool({ isolation: 'inline' });
  pool.run(script);
  await pool.close();
  assert.deepEqual(globalThis.steps, ['task', 'teardown']);
});

test('closing cancels the tasks that are left after its timeout', async (tools) => {
  const [pool, gate] = [tools.newPool({ isolation: 'inline' }), tools.newGate()];
  const hold = () => pool.run(JS, gate.path, { name: 'hold_async', key: 'k' });
  const codes = Promise.all([hold(), hold()].map((task) => task.catch((error) => error.code)));
  await gate.reached();
  await pool.close({ timeout: 5n });
  assert.deepEqual(await codes, ['TP_CANCELLED', 'TP_CANCELLED']);
});

test('a task can close its own pool', async ({ newPool, write }) => {
  globalThis.ownPool = newPool({ isolation: 'inline' });
  const script = write('task.js', 'module.exports = () => ownPool.close().then(() => 7)');
  assert.equal(await globalThis.ownPool.run(script), 7);
});
