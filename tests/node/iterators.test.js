'use strict';

const assert = require('node:assert/strict');
const { test, collect, JS, PYTHON, LUA } = require('./support.js');

test('map keeps order, reads lazily, and closes its input when left', async ({ newPool }) => {
  let [read, expected] = [0, 0];
  let onClosed;
  const closed = new Promise((resolve) => (onClosed = resolve));
  async function* endless() {
    try {
      for (;;) yield read++;
    } finally {
      onClosed();
    }
  }
  for await (const value of newPool().map(LUA, endless(), { window: 8 })) {
    assert.equal(value, expected++);
    assert.ok(read <= expected + 8);
    if (value === 300) break;
  }
  await closed;
});

test('map gives results while its input is slow', async ({ newPool }) => {
  async function* stalls() {
    yield 1;
    await new Promise(() => {});
  }
  const results = newPool().map(LUA, stalls());
  assert.equal((await results.next()).value, 1);
  await results.return();
});

test('map stops at the first failure, or settles each item', async ({ newPool }) => {
  const [pool, seen] = [newPool(), []];
  await assert.rejects(async () => {
    for await (const value of pool.map(JS, [1, 2, 3, 4], { name: 'picky' })) seen.push(value);
  }, /not three/);
  assert.deepEqual(seen, [2, 4]);
  const outcomes = await collect(pool.map(LUA, [3, Symbol(), 4], { name: 'picky', settle: true }));
  assert.deepEqual(
    outcomes.map((o) => [o.index, o.error?.code ?? o.value]),
    [
      [0, 'TP_SCRIPT_ERROR'],
      [1, 'TP_BAD_VALUE'],
      [2, 8],
    ],
  );
  await assert.rejects(collect(pool.map(LUA, [1], { settle: true, wrong: 1 })), {
    code: 'TP_INVALID',
  });
  await assert.rejects(collect(pool.map(LUA, 5)), TypeError);
});

test('map out of order, where leaving cancels the rest', async ({ newPool, newGate }) => {
  const [pool, slow, quick] = [newPool({ coreWorkers: 2 }), newGate(), newGate()];
  const results = pool.map(LUA, [slow.path, quick.path], {
    name: 'hold',
    ordered: false,
    settle: true,
  });
  const [first] = await Promise.all([results.next(), quick.open()]);
  assert.equal(first.value.index, 1);
  await results.return();
  assert.deepEqual(pool.stats().failed, { TP_CANCELLED: 1 });
});

for (const script of [JS, PYTHON, LUA]) {
  test(`stream gives items, then the error, and stops when left: ${script.split('.').pop()}`, async ({
    newPool,
  }) => {
    const [pool, seen] = [newPool({ coreWorkers: 1, grace: null }), []];
    await assert.rejects(async () => {
      for await (const item of pool.stream(script, 50, { name: 'numbers' })) seen.push(item);
    }, /out of numbers/);
    assert.deepEqual(
      seen,
      Array.from({ length: 50 }, (_, i) => i + 1),
    );
    for await (const item of pool.stream(script, 1e9, { name: 'numbers' })) if (item === 20) break;
    assert.ok((await pool.run(script, null, { name: 'count' })) <= 20 + 16 + 2);
  });
}
