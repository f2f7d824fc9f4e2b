'use strict';

const assert = require('node:assert/strict');
const { Readable } = require('node:stream');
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

const WAITING = {
  map: (pool, gate) => pool.map(JS, [gate.path], { name: 'hold' }),
  stream: (pool, gate) => pool.stream(JS, gate.path, { name: 'hold' }),
};

for (const [title, start] of Object.entries(WAITING)) {
  test(`${title} can be left while it waits`, async ({ newPool, newGate }) => {
    const [pool, gate] = [newPool(), newGate()];
    const results = start(pool, gate);
    const waiting = results.next();
    await gate.reached();
    await results.return();
    assert.deepEqual(await waiting, { value: undefined, done: true });
    assert.deepEqual(pool.stats().failed, { TP_CANCELLED: 1 });
  });

  test(`${title} is cancelled when its Readable fails`, async ({ newPool, newGate }) => {
    const [pool, gate] = [newPool(), newGate()];
    const readable = Readable.from(start(pool, gate));
    const reading = readable.toArray();
    const closed = new Promise((resolve) => readable.on('close', resolve));
    await gate.reached();
    readable.destroy(new Error('the client left'));
    await assert.rejects(reading, /the client left/);
    await closed;
    assert.deepEqual(pool.stats().failed, { TP_CANCELLED: 1 });
  });
}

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

test('map keeps each of many items, of any size, in order', async ({ newPool }) => {
  const items = Array.from({ length: 20_000 }, (_, n) =>
    n % 5000 === 7 ? Buffer.alloc(1 << 20, n) : n,
  );
  const pool = newPool();
  assert.deepEqual(await collect(pool.map(JS, items)), items);
  assert.deepEqual(await collect(pool.map(JS, [Promise.resolve(1), 2])), [1, 2]);
  assert.deepEqual(await collect(pool.map(JS, [])), []);
});

test('in the middle of a batch, a crash or a timeout costs one item', async ({
  newPool,
  write,
}) => {
  const script = write(
    'a.js',
    `module.exports = ([runs, n]) => {
      runs[n]++;
      if (n === 3000) process.kill(process.pid, 'SIGKILL');
      while (n === 4000);
      return n;
    }`,
  );
  const pool = newPool({ coreWorkers: 2, grace: 0 });
  const runs = pool.share(new Uint8Array(5000), { writable: true });
  const items = Array.from(runs.value, (_, n) => [runs, n]);
  const outcomes = await collect(pool.map(script, items, { settle: true, timeout: 1000 }));
  assert.deepEqual(
    outcomes
      .filter(({ index, value }) => value !== index)
      .map(({ index, error }) => [index, error.code]),
    [
      [3000, 'TP_WORKER_DIED'],
      [4000, 'TP_TIMEOUT'],
    ],
  );
  assert.deepEqual([outcomes.length, new Set(runs.value)], [5000, new Set([1])]);
});

test('map ends at an abort, a failing input, a throwing callback or a closed pool', async ({
  newPool,
}) => {
  function* endless() {
    for (;;) yield 1;
  }
  function* broken() {
    yield 1;
    throw new Error('input');
  }
  const [pool, controller, seen] = [newPool(), new AbortController(), []];
  const each = async (items, body) => {
    for await (const item of items) body(item);
  };
  await assert.rejects(
    each(pool.map(JS, endless(), { signal: controller.signal, settle: true }), () =>
      controller.abort(),
    ),
    { name: 'AbortError' },
  );
  await assert.rejects(
    each(pool.map(JS, broken()), (item) => seen.push(item)),
    /input/,
  );
  assert.deepEqual(seen, [1]);
  await assert.rejects(
    collect(pool.map(JS, endless(), { name: 'report', onProgress: () => assert.fail('mine') })),
    /mine/,
  );
  await assert.rejects(
    each(pool.map(JS, endless(), { settle: true }), () => void pool.close()),
    { code: 'TP_CLOSED' },
  );
});

test('map under each policy of a full pool', async ({ newPool }) => {
  const items = Array.from({ length: 200 }, (_, n) => n);
  for (const discardPolicy of ['wait', 'caller_run']) {
    const pool = newPool({ coreWorkers: 1, maxWork: 2, discardPolicy });
    assert.deepEqual(await collect(pool.map(JS, items, { window: 50 })), items);
  }
  const refusing = newPool({ coreWorkers: 1, maxWork: 2, discardPolicy: 'abort' });
  assert.deepEqual(await collect(refusing.map(JS, items)), items);
});

test('a map that is abandoned does not keep the process alive', async ({ program }) => {
  const output = await program(`
    function* endless() { for (;;) yield 'one'; }
    new (require('polypool').Pool)().map(process.argv[2], endless()).next().then(({ value }) => console.log(value));`);
  assert.deepEqual(output, ['one']);
});

test('a map that waits for its input ends when its pool has closed', async ({ newPool }) => {
  async function* stalls() {
    yield 1;
    await new Promise(() => {});
  }
  const pool = newPool();
  const results = pool.map(LUA, stalls());
  await results.next();
  await Promise.all([assert.rejects(results.next(), { code: 'TP_CLOSED' }), pool.close()]);
});
