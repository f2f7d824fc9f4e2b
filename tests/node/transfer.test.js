'use strict';
// What only threads can be sent. piscina.test.js compares the plain cases with Piscina.

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { test, collect, JS, LUA } = require('./support.js');

const THREADS = { isolation: 'thread', coreWorkers: 1 };

test('a transferred buffer leaves at once, and its views stay views of it', async ({
  newPool,
  write,
}) => {
  const script = write(
    'a.js',
    'module.exports = ({ a, b }) => [a.buffer === b.buffer, b.byteOffset, Buffer.isBuffer(b), b[0]]',
  );
  const { buffer } = new Uint8Array([1, 2, 3, 4]);
  const arg = { a: new Uint8Array(buffer), b: Buffer.from(buffer, 2) };
  const result = newPool(THREADS).run(script, arg, { transfer: [buffer] });
  assert.equal(buffer.byteLength, 0);
  assert.deepEqual(await result, [true, 2, true, 3]);
});

test('results, items and the items of a map share memory too', async ({ newPool, write }) => {
  const pool = newPool({ ...THREADS, coreWorkers: 2 });
  const script = write(
    'a.js',
    `exports.add = (counter) => { Atomics.add(counter, 0, 1); return counter; };
    exports.items = function* (counter) { yield counter; yield counter; };
    exports.port = () => { const { port1, port2 } = new MessageChannel(); port1.postMessage('hello'); return { port2 }; };`,
  );
  const counter = new Int32Array(new SharedArrayBuffer(4));
  const echoes = [
    ...(await collect(pool.map(script, Array(50).fill(counter), { name: 'add' }))),
    ...(await collect(pool.stream(script, counter, { name: 'items' }))),
  ];
  counter[0]++;
  assert.deepEqual(
    echoes.map((echo) => echo[0]),
    Array(52).fill(51),
  );
  const { port2 } = await pool.run(script, null, { name: 'port' });
  assert.deepEqual(await once(port2, 'message'), ['hello']);
  port2.close();
});

test('a refused task keeps its buffer, and a cancelled one closes its port', async ({
  newPool,
  newGate,
}) => {
  const pool = newPool({ ...THREADS, maxWork: 2, discardPolicy: 'abort' });
  pool.run(LUA, newGate().path, { name: 'hold' }).catch(() => {});
  const [{ port1, port2 }, controller, buffer] = [
    new MessageChannel(),
    new AbortController(),
    new ArrayBuffer(8),
  ];
  const queued = pool.run(JS, port2, { transfer: [port2], signal: controller.signal });
  await assert.rejects(pool.run(JS, buffer, { transfer: [buffer] }), { code: 'TP_OVERLOADED' });
  assert.equal(buffer.byteLength, 8);
  controller.abort();
  await Promise.all([once(port1, 'close'), assert.rejects(queued, { name: 'AbortError' })]);
});

test('a retry gets shared memory again, but not what was moved', async ({ newPool, write }) => {
  const pool = newPool({ ...THREADS, retries: 1 });
  const script = write(
    'a.js',
    'module.exports = ([tries]) => ++tries[0] === 1 ? process.exit(1) : tries[0]',
  );
  const tries = () => new Int32Array(new SharedArrayBuffer(4));
  assert.equal(await pool.run(script, [tries()]), 2);
  const buffer = new ArrayBuffer(8);
  await assert.rejects(pool.run(script, [tries(), buffer], { transfer: [buffer] }), {
    code: 'TP_BAD_VALUE',
    message: /earlier attempt/,
  });
});

test('a task that runs in the caller gets what it transfers', async ({ newPool, newGate }) => {
  const pool = newPool({ ...THREADS, maxWork: 1, discardPolicy: 'caller_run' });
  pool.run(LUA, newGate().path, { name: 'hold' }).catch(() => {});
  const [moved, shared] = [new Uint8Array([7]), new Int8Array(new SharedArrayBuffer(1))];
  const echo = await pool.run(JS, { moved, shared }, { transfer: [moved.buffer] });
  shared[0] = 9;
  assert.deepEqual([moved.length, echo.moved[0], echo.shared[0]], [0, 7, 9]);
});

test('a wrong transfer is refused, and the pool goes on', async ({ newPool }) => {
  const [threads, processes, buffer] = [newPool(THREADS), newPool(), new ArrayBuffer(8)];
  const { port1 } = new MessageChannel();
  for (const [task, code, message] of [
    [() => processes.run(JS, buffer, { transfer: [buffer] }), 'TP_INVALID', /isolation: 'thread'/],
    [() => threads.run(LUA, 1, { transfer: [buffer] }), 'TP_INVALID', /JavaScript/],
    [() => threads.run(JS, 1, { transfer: buffer }), 'TP_INVALID', /array/],
    [() => threads.run(JS, 1, { transfer: [{}] }), 'TP_BAD_VALUE', /^transfer: /],
    [() => threads.run(JS, { port1 }), 'TP_BAD_VALUE', /^arg\.port1: .*listed in transfer/],
    [() => collect(threads.map(JS, [1], { transfer: [buffer] })), 'TP_INVALID', /map/],
  ]) {
    await assert.rejects(task, { code, message });
  }
  assert.deepEqual([buffer.byteLength, await threads.run(JS, 1)], [8, 1]);
});
