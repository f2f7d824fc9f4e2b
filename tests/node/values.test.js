'use strict';
// Between two JavaScript ends. tests/system/test_values.py has the values that cross languages.

const assert = require('node:assert/strict');
const { test, JS, LUA } = require('./support.js');

const nested = (depth) => Array.from({ length: depth - 1 }).reduce((inner) => [inner], []);

test('keeps all that v8.serialize keeps', async ({ newPool }) => {
  const pool = newPool();
  const holes = [1, 2, 3];
  delete holes[1];
  const samples = [
    undefined,
    -0,
    [0, -0],
    NaN,
    2 ** 53,
    5n,
    -(2n ** 63n),
    2n ** 64n - 1n,
    2n ** 100n,
    'a\ud800',
    '\ufeffx'.repeat(99),
    { '\udc00': 1 },
    { a: undefined },
    JSON.parse('{"__proto__": {"a": 1}}'),
    { constructor: 1, toJSON: 2 },
    holes,
    Object.assign([1], { extra: 2 }),
    new Date(5),
    /x/giu,
    new Map([[{ a: 1 }, new Set([2])]]),
    new Float64Array([1.5]),
    new Uint8Array([1]),
    new ArrayBuffer(3),
    Buffer.from('abc'),
    { inside: Buffer.from('abc') },
    Buffer.alloc(0),
    Array.from({ length: 500 }, (_, id) => ({ id, [`k${id % 90}`]: [id * 1e9, `${id}`] })),
    nested(500),
  ];
  for (const sample of samples) assert.deepEqual(await pool.run(JS, sample), sample);

  const shared = {};
  const loop = { twice: [shared, shared] };
  loop.self = loop;
  const echoed = await pool.run(JS, loop);
  assert.ok(echoed.self === echoed && echoed.twice[0] === echoed.twice[1]);
});

test('a result never aliases a later one', async ({ newPool }) => {
  const pool = newPool();
  for (const size of [100, 1 << 20]) {
    for (const [script, wrap] of [
      [JS, (b) => b],
      [JS, (b) => [b]],
      [LUA, (b) => [b]],
    ]) {
      const first = await pool.run(script, wrap(Buffer.alloc(size, 1)));
      await pool.run(script, wrap(Buffer.alloc(size, 2)));
      assert.deepEqual(first, wrap(Buffer.alloc(size, 1)));
    }
  }
});

test('says where a value cannot cross, and carries on', async ({ newPool }) => {
  const pool = newPool({ maxValueSize: 1 << 20 });
  const loop = { inner: {} };
  loop.inner.back = loop;
  for (const [script, value, message] of [
    [JS, { items: [0, 1, 2, { callback() {} }] }, /^arg\.items\[3\]\.callback: /],
    [JS, { 'odd key': [new WeakMap()] }, /^arg\["odd key"\]\[0\]: /],
    [JS, nested(501), /500 levels/],
    [LUA, nested(100_000), /500 levels/],
    [LUA, loop, /^arg\.inner\.back: a cycle/],
    [LUA, { set: new Set() }, /^arg\.set: Set/],
    [LUA, [2n ** 64n], /^arg\[0\]: the integer/],
    [LUA, 'a\ud800', /surrogate/],
  ]) {
    await assert.rejects(pool.run(script, value), { code: 'TP_BAD_VALUE', message });
  }
  assert.equal(await pool.run(JS, 1), 1);
});

test('a small value that spells out past the default limit is refused', async ({ newPool }) => {
  const pool = newPool();
  const text = Array(1e6).fill('x'.repeat(1e6));
  for (const [script, value] of [
    [LUA, Array.from({ length: 60 }).reduce((half) => [half, { half }], [])],
    [LUA, Array(1e6).fill(Array(250).fill(0.5))],
    [LUA, new Array(2 ** 31)],
    [LUA, text],
    [JS, text],
  ]) {
    await assert.rejects(pool.run(script, value), {
      code: 'TP_BAD_VALUE',
      message: /max_value_size/,
    });
  }
});

test('the shared parts of a large value arrive, and count for depth', async ({ newPool }) => {
  const pool = newPool();
  const [padding, row, deep] = ['x'.repeat(1 << 20), [-0, 'y'.repeat(99)], nested(400)];
  const value = [padding, row, [row], row];
  assert.deepEqual(await pool.run(LUA, value), value);
  const deeper = Array.from({ length: 200 }).reduce((inner) => [inner], deep);
  await assert.rejects(pool.run(LUA, [padding, deep, deeper]), { message: /500 levels/ });
});
