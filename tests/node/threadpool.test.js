'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { threadPool, constants } = require('polypool/threadpool');
const { test, JS } = require('./support.js');

const { DISCARD_POLICY, WORK_STATE } = constants;
const HOLD = '(gate) => require("fs").promises.readFile(gate).then(() => "let go")';
const result = async (submitting) => (await once(await submitting, 'done'))[0];

async function withPool(pool, body) {
  try {
    await body(pool);
  } finally {
    await pool.stop();
  }
}

test('runs a file or a source, in threads unless told otherwise', async () => {
  assert.deepEqual(await result(threadPool.defaultThreadPool.submit(JS)), {});
  assert.equal(
    await result(
      threadPool.defaultCpuThreadPool.submit('async function ({ a }) { return a + 1; }', { a: 1 }),
    ),
    2,
  );
  assert.equal(
    await result(threadPool.defaultSingleThreadPool.submit('() => process.pid')),
    process.pid,
  );
  await withPool(
    new threadPool.FixedThreadPool({ isolation: 'process', pollIntervalTime: 5 }),
    async (pool) => {
      assert.notEqual(await result(pool.submit('() => process.pid')), process.pid);
    },
  );
});

test('an error is a string, and needs no listener', () =>
  withPool(new threadPool.SingleThreadPool(), async (pool) => {
    const unheard = await pool.submit('() => { throw new Error("unheard"); }');
    for (const [task, expected] of [
      ['() => { throw new TypeError("boom"); }', /^TypeError: boom$/],
      ['/absent.js', /absent\.js/],
    ]) {
      const work = await pool.submit(task);
      assert.match(await new Promise((resolve) => work.on('error', resolve)), expected);
    }
    assert.equal(unheard.state, WORK_STATE.END);
  }));

test('states, cancel and timeouts', ({ newGate }) =>
  withPool(new threadPool.SingleThreadPool(), async (pool) => {
    const gate = newGate();
    const [running, queued, timed] = [
      await pool.submit(HOLD, gate.path),
      await pool.submit(JS),
      await pool.submit(JS),
    ];
    await gate.reached();
    assert.deepEqual([running.state, queued.state], [WORK_STATE.RUNNING, WORK_STATE.PENDDING]);
    assert.notEqual(running.workId, queued.workId);
    running.setTimeout(1);
    running.clearTimeout();
    timed.setTimeout(5);
    assert.deepEqual(
      [queued.cancel(), queued.cancel(), queued.state],
      [true, false, WORK_STATE.CANCELED],
    );
    await Promise.all([once(queued, 'cancel'), once(timed, 'timeout'), once(timed, 'cancel')]);
    assert.deepEqual(await Promise.all([result(running), gate.open()]), ['let go', undefined]);
    assert.equal(running.cancel(), false);
  }));

test('each discard policy', async ({ newGate }) => {
  const whenFull = (discardPolicy, check) =>
    withPool(new threadPool.SingleThreadPool({ maxWork: 2, discardPolicy }), async (pool) => {
      const gate = newGate();
      await pool.submit(HOLD, gate.path);
      await gate.reached();
      await check(pool, await pool.submit(JS));
      await gate.open();
    });
  await whenFull(DISCARD_POLICY.ABORT, (pool) =>
    assert.rejects(pool.submit(JS), { message: 'queue overflow' }),
  );
  await whenFull(DISCARD_POLICY.DISCARD, (pool) =>
    assert.rejects(pool.submit(JS), { message: 'discard' }),
  );
  await whenFull(DISCARD_POLICY.OLDEST_DISCARD, (pool, older) =>
    Promise.all([once(older, 'cancel'), pool.submit(JS)]),
  );
  await whenFull(DISCARD_POLICY.NOT_DISCARD, async (pool) =>
    assert.equal((await pool.submit(JS)).state, WORK_STATE.PENDDING),
  );
  await whenFull(DISCARD_POLICY.CALLER_RUN, async (pool) => {
    assert.equal(await result(pool.submit('() => require("worker_threads").isMainThread')), true);
  });
});

for (const [name, make] of [
  [
    'extra threads start beyond maxWork',
    () => new threadPool.ThreadPool({ coreThreads: 1, maxThreads: 2, maxWork: 1 }),
  ],
  [
    'an async pool interleaves',
    () => new threadPool.AsyncThreadPool({ coreThreads: 1, expansion: false }),
  ],
]) {
  test(name, ({ newGate }) =>
    withPool(make(), async (pool) => {
      const gate = newGate();
      await pool.submit(HOLD, gate.path);
      assert.equal(await result(pool.submit(JS, 1)), 1);
      await gate.open();
    }),
  );
}

test('unref lets the process end with work pending', async ({ program }) => {
  const output = await program(`
    const pool = new (require('polypool/threadpool').threadPool.ThreadPool)();
    pool.submit('() => new Promise(() => {})').then((work) => (pool.unref(), console.log(typeof work.workId)));`);
  assert.deepEqual(output, ['number']);
});

test('a shared pool that is full refuses at submit', ({ newGate }) => {
  const options = {
    shared: `full-${process.pid}`,
    maxWork: 1,
    discardPolicy: DISCARD_POLICY.ABORT,
  };
  return withPool(new threadPool.SingleThreadPool(options), async (pool) => {
    const gate = newGate();
    await pool.submit(HOLD, gate.path);
    await gate.reached();
    await assert.rejects(pool.submit(JS), { message: 'queue overflow' });
    await gate.open();
  });
});
