'use strict';
// Between two JavaScript ends. tests/system/test_values.py has the values that cross languages.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test, eventually, JS, PYTHON, LUA } = require('./support.js');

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
    [JS, nested(100_000), /^arg: it is nested too deeply/],
    [JS, { file: new Blob(['x']) }, /^arg\.file: a Blob can only be sent with isolation/],
    [JS, [new SharedArrayBuffer(1)], /^arg\[0\]: a SharedArrayBuffer/],
    [JS, new Map([['k', Promise.resolve()]]), /^arg\.k: Promise cannot be sent/],
    [JS, { url: new URL('file:///a') }, /^arg\.url: URL cannot be sent/],
    [LUA, nested(501), /500 levels/],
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

test('each buffer owns exactly its bytes, at any depth', async ({ newPool, write }) => {
  const pool = newPool();
  const backing = new Uint8Array(64).map((_, index) => index).buffer;
  const views = [
    Buffer.from('abc'),
    new Float64Array(backing, 8, 2),
    new Uint8Array(backing, 3, 1),
  ];
  const spare = (view) => view.buffer.byteLength - view.byteLength;
  for (const script of [JS, PYTHON]) {
    for (const view of views) assert.equal(spare(await pool.run(script, view)), 0);
    const { inner } = await pool.run(script, { inner: [views] });
    assert.deepEqual([inner[0], inner[0].map(spare)], [views, [0, 0, 0]]);
  }
  const inTask = write('a.js', `module.exports = (map) => [...map.get(1)].map(${spare})`);
  assert.deepEqual(await pool.run(inTask, new Map([[1, new Set(views)]])), [0, 0, 0]);
});

test('no key is special, and no value changes a later one', async ({ newPool }) => {
  const pool = newPool({ coreWorkers: 1 });
  const rows = (key) => Array.from({ length: 40 }, (_, id) => ({ [key]: [id], id }));
  for (const script of [JS, PYTHON]) {
    for (const key of ['__keys__', '__proto__', 'constructor', 'é', '\ufeff', '7', 'plain'])
      assert.deepEqual(await pool.run(script, rows(key)), rows(key));
  }
});

test('text of any length keeps every character', async ({ newPool }) => {
  const pool = newPool();
  const lengths = [0, 1, 22, 23, 30, 31, 32, 255, 8190, 8191, 70_000, 300_000];
  const texts = ['x', '\ufeff', 'é', '😀'].flatMap((first) =>
    lengths.map((n) => first + 'y'.repeat(n)),
  );
  for (const script of [JS, PYTHON]) assert.deepEqual(await pool.run(script, texts), texts);
});

test('a timestamp is cut to milliseconds', async ({ newPool, write }) => {
  const script = write(
    'a.lua',
    "return function(s) return require('polypool').timestamp(s, 999999999) end",
  );
  const pool = newPool();
  for (const seconds of [7, -7, 2 ** 33, 2 ** 35])
    assert.equal((await pool.run(script, seconds)).getTime(), seconds * 1000 + 999);
  await assert.rejects(pool.run(script, 2 ** 50), { code: 'TP_BAD_VALUE', message: /range/ });
});

test('a syntax tree 1,500 deep arrives', async ({ newPool }) => {
  class Node {}
  let tree = null;
  for (let i = 0; i < 1500; i++) tree = Object.assign(new Node(), { left: tree, at: [i] });
  let depth = 0;
  for (let node = await newPool().run(JS, tree); node; node = node.left) depth++;
  assert.equal(depth, 1500);
});

test('objects are numbered past the size of one Map', () => {
  const { ObjectNumbers } = require('../../bindings/node/values/numbering.js');
  const [numbers, objects] = [new ObjectNumbers(3), Array.from({ length: 10 }, () => ({}))];
  for (const object of objects) assert.equal(numbers.see(object), undefined);
  assert.deepEqual(
    objects.map((object) => numbers.see(object)),
    [...objects.keys()],
  );
});

test('random values arrive as structuredClone gives them', async ({ newPool }) => {
  let seed = 1;
  const below = (n) => (seed = (seed * 48271) % 2147483647) % n;
  const pick = (items) => items[below(items.length)];
  const some = (make) => Array.from({ length: below(6) }, make);
  class Point {}
  function random(depth, earlier) {
    const inner = () => random(depth - 1, earlier);
    const fields = () =>
      Object.fromEntries(some(() => [pick(['a', 'b', 'ü', '0', '\ud800']), inner()]));
    const leaves = [
      () => pick([-33, -32, 127, 128, 65535, 65536, 2 ** 31, -(2 ** 31), 0.5, -0, NaN]),
      () => pick([undefined, null, true, false, -(7n ** 40n), 0n, 'é', '\udc00', 'x'.repeat(9000)]),
      () => pick([new Date(below(1e9)), /a/y, Object(1n), new String('s'), new ArrayBuffer(3)]),
      () => pick([new Int16Array([-1, 2]), new DataView(new ArrayBuffer(2)), new Uint8Array(9000)]),
      () => pick(earlier),
    ];
    const containers = [
      fields,
      () => Object.assign(new Point(), fields()),
      () => some(inner),
      () => Object.assign(some(inner), { length: 7 }, fields()),
      () => new Map(some(() => [below(9), inner()])),
      () => new Set([inner()]),
    ];
    const value = pick(depth > 0 && below(4) > 0 ? containers : leaves)();
    earlier.push(value);
    return value;
  }
  const pool = newPool();
  for (let round = 0; round < 300; round++) {
    const value = random(4, [{}]);
    assert.deepEqual(await pool.run(JS, value), structuredClone(value));
  }
});

test('a getter may submit a task while its value is being sent', async ({ newPool }) => {
  const pool = newPool();
  let inner;
  const outer = {
    before: 'x'.repeat(20_000),
    get during() {
      inner = pool.run(JS, ['y'.repeat(20_000)], { key: 'k' });
      return 2;
    },
  };
  assert.deepEqual(await pool.run(JS, outer), { before: outer.before, during: 2 });
  assert.deepEqual(await inner, ['y'.repeat(20_000)]);
});

test('errors inside errors keep their fields, and lose only functions', async ({
  newPool,
  write,
}) => {
  const script = write(
    'a.js',
    `module.exports = (size) => {
      const attempt = (port) => Object.assign(new Error('refused'), { code: 'ECONNREFUSED', port });
      const error = new Error('failed', { cause: new AggregateError([attempt(1), attempt(2)]) });
      const request = { url: '/', abort() {}, weak: new WeakMap() };
      request.self = request;
      throw Object.assign(error, { request, original: attempt(3), toJSON() {}, body: 'x'.repeat(size) });
    }`,
  );
  const pool = newPool();
  for (const size of [1, 2 << 20]) {
    const error = await pool.run(script, size).catch((thrown) => thrown);
    assert.ok(error.cause instanceof AggregateError);
    assert.deepEqual(
      [...error.cause.errors, error.original].map((e) => e.port),
      [1, 2, 3],
    );
    assert.deepEqual([error.request.url, 'abort' in error.request], ['/', false]);
    assert.equal(error.request.self, error.request);
    assert.deepEqual(Object.keys(error), ['request', 'original', ...(size === 1 ? ['body'] : [])]);
  }
});

test('a view of a SharedArrayBuffer is copied to a process, with one warning', async ({ node }) => {
  const source = `
    const { run } = require('polypool');
    const view = new Int32Array(new SharedArrayBuffer(4)).fill(7);
    Promise.all([1, 2].map(() => run(process.argv[1], view))).then((all) => console.log(all.join()));`;
  const { stdout, stderr } = await node(['-e', source, JS]);
  assert.equal(stdout, '7,7\n');
  assert.equal(stderr.match(/PolypoolWarning: .*pool\.share/g).length, 1);
});

test('the size limit holds before anything is copied', async ({ node }) => {
  const source = `
    const pool = new (require('polypool').Pool)({ maxValueSize: 1 << 20 });
    const big = Buffer.alloc(10e6, 1);
    const before = process.resourceUsage().maxRSS;
    pool.run(process.argv[1], Array.from({ length: 50 }, (_, i) => big.subarray(i)))
      .catch((error) => console.log(error.code, process.resourceUsage().maxRSS - before < 9000));`;
  assert.equal((await node(['-e', source, JS])).stdout, 'TP_BAD_VALUE true\n');
});

test('an idle worker gives back the memory of a large value', async ({ newPool }) => {
  const pool = newPool({ coreWorkers: 1 });
  const pid = await pool.run(JS, null, { name: 'pid' });
  const resident = () => fs.readFileSync(`/proc/${pid}/statm`, 'utf8').split(' ')[1] * 4096;
  const before = resident();
  for (const large of ['x'.repeat(64 << 20), Buffer.alloc(64 << 20, 1)]) {
    assert.equal((await pool.run(JS, large)).length, large.length);
    await eventually(() => resident() < before + (24 << 20));
  }
});

test('keys that are one key in Lua are refused', async ({ newPool }) => {
  const pool = newPool();
  for (const language of ['lua', 'luajit']) {
    for (const keys of [
      [1n, 1],
      [null, undefined],
    ]) {
      const map = new Map(keys.map((key) => [key, false]));
      await assert.rejects(pool.run(LUA, map, { language }), {
        code: 'TP_BAD_VALUE',
        message: /another key is equal/,
      });
    }
  }
});
