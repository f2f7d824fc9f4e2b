'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test, collect, eventually, collectGarbage, JS, PYTHON, LUA } = require('./support.js');

const KINDS = {
  process: {},
  thread: { isolation: 'thread' },
  'shared pool': { shared: `share-test-${process.pid}` },
};

const BUMP = 'module.exports = ({ data }) => ++data[0]';

for (const [kind, options] of Object.entries(KINDS)) {
  test(`${kind}: a task gets the value itself, wherever the handle stands`, async ({ newPool }) => {
    const pool = newPool(options);
    const value = { rows: [{ id: 1 }], bytes: Buffer.from('abc'), floats: new Float32Array([1.5]) };
    const [table, text] = [pool.share(value), pool.share('text')];
    assert.deepEqual(await pool.run(JS, table), value);
    assert.deepEqual(await pool.run(JS, [{ table, text }, table]), [
      { table: value, text: 'text' },
      value,
    ]);
    const rows = (third) => [...'xxxxxxxxxxxx', third, 'x', 'x', ''].map((name) => ({ name }));
    assert.deepEqual(await pool.run(JS, rows(text)), rows('text'));
    class Holder {}
    const odd = (inner) => [
      new Map([[inner, new Set([inner])]]),
      Object.assign(new Holder(), { inner }),
    ];
    assert.deepEqual(await pool.run(JS, odd(text)), structuredClone(odd('text')));
    assert.deepEqual(await collect(pool.map(JS, [text, 1, [text]])), ['text', 1, ['text']]);
    assert.deepEqual(table.value, value);
  });

  test(`${kind}: what a task writes to a read-only share reaches nobody`, async ({
    newPool,
    write,
  }) => {
    const pool = newPool(options);
    const table = pool.share({ data: new Int32Array(1 << 16), list: [1] });
    const bump = write('a.js', BUMP);
    assert.deepEqual(await collect(pool.map(bump, Array(20).fill(table))), Array(20).fill(1));
    assert.equal(table.value.data[0]++, 0);
    assert.equal(await pool.run(bump, table), 1);
    await assert.rejects(
      pool.run(write('b.js', 'module.exports = ({ list }) => list.push(2)'), table),
      TypeError,
    );
  });

  test(`${kind}: the host and tasks write to a writable share`, async ({ newPool, write }) => {
    const pool = newPool(options);
    const image = pool.share({ data: new Int32Array(4) }, { writable: true });
    image.value.data[0] = 10;
    assert.equal(await pool.run(write('a.js', BUMP), image), 11);
    assert.equal(image.value.data[0], 11);
  });
}

test('tasks that overlap do not see what the other writes', async ({ newPool, write }) => {
  const pool = newPool({ coreWorkers: 1, concurrency: 2 });
  const script = write(
    'a.js',
    `let release;
    module.exports = async ([data, n]) => {
      data[0] += n;
      if (release) release(); else await new Promise((resolve) => (release = resolve));
      return data[0];
    }`,
  );
  const data = pool.share(new Uint8Array(1));
  assert.deepEqual(await Promise.all([1, 2].map((n) => pool.run(script, [data, n]))), [1, 2]);
});

test('a value is read once for each worker, and its buffers are not copied', async ({
  newPool,
  write,
}) => {
  const pool = newPool({ coreWorkers: 1 });
  const script = write(
    'a.js',
    `let last;
    module.exports = (table) => [last === (last = table), table.big[0], process.memoryUsage.rss()]`,
  );
  const [, , before] = await pool.run(script, { big: [] });
  const table = pool.share({ big: Buffer.alloc(64 << 20, 7) });
  await pool.run(script, table);
  const [isSame, first, after] = await pool.run(script, table);
  assert.deepEqual([isSame, first, after - before < 16 << 20], [true, 7, true]);
});

test('the memory goes when the handle is closed or collected, and its tasks have ended', async ({
  newPool,
  newGate,
}) => {
  const [pool, gate] = [newPool({ coreWorkers: 1 }), newGate()];
  const pid = await pool.run(JS, null, { name: 'pid' });
  const mappings = () =>
    fs.readFileSync(`/proc/${pid}/maps`, 'utf8').match(/polypool.* \(deleted\)/g).length;
  const before = mappings();
  const held = pool.run(JS, gate.path, { name: 'hold' });
  const table = pool.share(Buffer.alloc(100, 7));
  const queued = pool.run(JS, table);
  table[Symbol.dispose]();
  assert.equal(pool.stats().sharedValues, 1);
  await Promise.all([held, gate.open()]);
  assert.deepEqual(await queued, Buffer.alloc(100, 7));
  await eventually(() => pool.stats().sharedValues === 0 && mappings() === before);

  await pool.run(JS, pool.share(Buffer.alloc(100)));
  await eventually(() => {
    collectGarbage();
    return pool.stats().sharedValues === 0 && mappings() === before;
  });
});

test('a buffer outlives its handle and its pool, in the host and in a worker', async ({
  newPool,
  write,
}) => {
  const pool = newPool({ coreWorkers: 1, execArgv: ['--expose-gc'] });
  const script = write(
    'a.js',
    'let kept; module.exports = (data) => { kept ??= data.subarray(1); gc(); return kept[0]; }',
  );
  const share = pool.share(new Uint8Array([1, 2]), { writable: true });
  const part = share.value.subarray(1);
  await pool.run(script, share);
  share.close();
  await eventually(() => pool.stats().sharedValues === 0);
  for (let round = 0; round < 3; round++) assert.equal(await pool.run(script), 2);
  await pool.close();
  collectGarbage();
  await new Promise(setImmediate);
  assert.equal(part[0], 2);
});

test('a share survives a crash, a retry and running in the caller', async ({
  newPool,
  newGate,
  directory,
}) => {
  const pool = newPool({ coreWorkers: 1, maxWork: 1, discardPolicy: 'caller_run', retries: 1 });
  const marker = pool.share(`${directory}/marker`);
  assert.equal(await pool.run(JS, marker, { name: 'exit_once' }), 'second try');
  pool.run(LUA, newGate().path, { name: 'hold' }).catch(() => {});
  assert.deepEqual(await pool.run(JS, [pool.share(Buffer.from('x'))]), [Buffer.from('x')]);
});

test('each misuse has a clear error', async ({ newPool }) => {
  const [pool, other] = [newPool(), newPool()];
  const [closed, foreign, onlyJs] = [pool.share(1), other.share(1), pool.share({ set: new Set() })];
  closed.close();
  closed.close();
  await assert.rejects(pool.run(JS, { closed }), {
    code: 'TP_INVALID',
    message: /^arg\.closed: .*closed/,
  });
  await assert.rejects(pool.run(JS, foreign, { key: 1 }), { code: 'TP_INVALID', message: /pool/ });

  const outcomes = await collect(pool.map(JS, [1, closed, foreign, 2], { settle: true }));
  assert.deepEqual(
    outcomes.map(({ value, error }) => value ?? error.code),
    [1, 'TP_INVALID', 'TP_INVALID', 2],
  );
  assert.throws(() => closed.value, { code: 'TP_INVALID', message: /closed/ });
  assert.throws(() => pool.share({ f() {} }), { code: 'TP_BAD_VALUE', message: /^value\.f: / });
  assert.throws(() => pool.share([onlyJs]), { code: 'TP_BAD_VALUE', message: /task's argument/ });
  assert.throws(() => pool.share([1], { writable: true }), {
    code: 'TP_INVALID',
    message: /Buffer/,
  });
  assert.throws(() => pool.share(1, { writeable: true }), {
    code: 'TP_INVALID',
    message: /writable/,
  });
  assert.deepEqual(await pool.run(JS, onlyJs), { set: new Set() });
  await pool.close();
  assert.throws(() => pool.share(1), { code: 'TP_CLOSED' });
});

test('other languages get a share, or learn why not', async ({ newPool, write }) => {
  const pool = newPool();
  const value = {
    bytes: Buffer.from('abc'),
    matrix: { data: new Float32Array(6).fill(1), shape: [2, 3] },
  };
  assert.deepEqual(await pool.run(PYTHON, [pool.share(value)]), [value]);
  const text = pool.share({ bytes: value.bytes });
  assert.deepEqual(await collect(pool.map(LUA, [text, 1])), [text.value, 1]);
  const image = pool.share(new Int32Array([11]), { writable: true });
  await pool.run(write('a.py', 'def main(image):\n    image[0] *= 2\n'), image);
  assert.equal(image.value[0], 22);
  await assert.rejects(pool.run(PYTHON, pool.share({ set: new Set() })), {
    code: 'TP_BAD_VALUE',
    message: /value\.set: Set/,
  });
});
