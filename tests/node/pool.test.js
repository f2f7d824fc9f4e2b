'use strict';

const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { pathToFileURL } = require('node:url');
const { Pool, PoolError, run, globalPool, configure } = require('polypool');
const { test, JS, PYTHON, LUA } = require('./support.js');

for (const isolation of ['process', 'thread']) {
  test(`${isolation}: runs each language where it belongs`, async ({ newPool }) => {
    const pool = newPool({ isolation });
    const pids = await Promise.all(
      [pathToFileURL(JS), PYTHON, pathToFileURL(LUA).href].map((script) =>
        pool.run(script, null, { name: 'pid' }),
      ),
    );
    assert.deepEqual(
      pids.map((pid) => pid === process.pid),
      [isolation === 'thread', false, false],
    );
  });

  test(`${isolation}: a thrown error comes back as itself`, async ({ newPool, write }) => {
    const pool = newPool({ isolation });
    const error = await pool.run(JS, 'boom', { name: 'fail' }).catch((error) => error);
    assert.ok(error instanceof RangeError);
    assert.deepEqual([error.message, error.detail], ['boom', 7]);
    assert.match(error.stack, /tasks\.js:\d+/);
    const script = write(
      'a.js',
      `class Custom extends TypeError {}
      module.exports = async (raw) => { throw raw ?? Object.assign(new Custom('x', { cause: new Error('y') }), { at: new Set([1]) }); }`,
    );
    await assert.rejects(
      pool.run(script),
      (e) =>
        e instanceof TypeError && e.name === 'Custom' && e.cause.message === 'y' && e.at.has(1),
    );
    assert.deepEqual(await pool.run(script, { code: 1 }).catch((thrown) => thrown), { code: 1 });
  });

  test(`${isolation}: an exit or an endless loop costs one task`, async ({ newPool, newGate }) => {
    const pool = newPool({ isolation, coreWorkers: 1, grace: 0 });
    await assert.rejects(pool.run(JS, 3, { name: 'exit' }), {
      code: 'TP_WORKER_DIED',
      message: /code 3/,
    });
    const [gate, controller] = [newGate(), new AbortController()];
    const endless = pool.run(JS, gate.path, { name: 'endless', signal: controller.signal });
    await gate.reached();
    controller.abort('enough');
    await assert.rejects(endless, { name: 'AbortError', code: 'TP_CANCELLED', cause: 'enough' });
    assert.equal(await pool.run(JS, 1), 1);
  });

  test(`${isolation}: overlapping tasks each have their own signal`, async ({ newPool, write }) => {
    const pool = newPool({ isolation, coreWorkers: 1, concurrency: 4, grace: null });
    const script = write(
      'a.js',
      `const { currentTask } = require('polypool'); const seen = [];
      module.exports = async (id) => {
        if (!id) return seen;
        await null;
        const aborted = require('events').once(currentTask().signal, 'abort');
        currentTask().progress(id);
        await aborted;
        seen.push(id);
      }`,
    );
    const tasks = ['a', 'b'].map((id) => {
      const controller = new AbortController();
      let result;
      const started = new Promise(
        (onProgress) => (result = pool.run(script, id, { signal: controller.signal, onProgress })),
      );
      return {
        started,
        stop() {
          controller.abort();
          return assert.rejects(result, { name: 'AbortError' });
        },
      };
    });
    assert.deepEqual(await Promise.all(tasks.map((task) => task.started)), ['a', 'b']);
    await tasks[1].stop();
    assert.deepEqual(await pool.run(script), ['b']);
    await tasks[0].stop();
  });
}

test('a thread stuck in native code fails on time, and keeps its slot', async ({
  newPool,
  newGate,
}) => {
  const [pool, gate] = [newPool({ isolation: 'thread', coreWorkers: 1, grace: 0 }), newGate()];
  const controller = new AbortController();
  const stuck = pool.run(JS, gate.path, { name: 'subprocess', signal: controller.signal });
  await gate.reached();
  controller.abort();
  await assert.rejects(stuck, { name: 'AbortError' });
  await assert.rejects(pool.run(JS, 1, { queueTimeout: 50 }), { code: 'TP_TIMEOUT' });
  await gate.open();
  assert.equal(await pool.run(JS, 1), 1);
});

test("another language's error is a PoolError with a cause", async ({ newPool }) => {
  const error = await newPool()
    .run(PYTHON, 'boom', { name: 'fail' })
    .catch((error) => error);
  assert.ok(error instanceof PoolError);
  assert.deepEqual(
    [error.code, error.cause.name, error.cause.detail],
    ['TP_SCRIPT_ERROR', 'ValueError', 7],
  );
  assert.match(error.cause.stack, /tasks\.py", line/);
});

test('mistakes are refused by name', async ({ newPool }) => {
  assert.throws(() => new Pool({ core_workers: 1 }), {
    code: 'TP_INVALID',
    message: /"coreWorkers"/,
  });
  assert.throws(() => new Pool({ isolation: 'thread', shared: 'x' }), { code: 'TP_INVALID' });
  const pool = newPool();
  for (const options of [{ timeout: NaN }, { timout: 1 }, { signal: {} }, { onProgress: 1 }, 5]) {
    await assert.rejects(pool.run(LUA, 1, options), { code: 'TP_INVALID' });
  }
  await assert.rejects(
    pool.run(() => 1),
    { code: 'TP_INVALID', message: /must be a path/ },
  );
  await assert.rejects(pool.run(LUA, 1, { signal: AbortSignal.abort() }), { name: 'AbortError' });
  assert.equal(await pool.run(LUA, 1, { timeout: Infinity, name: undefined }), 1);
});

test('waiting for room never blocks the event loop', async ({ newPool, newGate }) => {
  const [pool, gate] = [newPool({ coreWorkers: 1, maxWork: 1, discardPolicy: 'wait' }), newGate()];
  const all = [pool.run(LUA, gate.path, { name: 'hold' }), pool.run(LUA, 1), pool.run(LUA, 2)];
  await gate.open();
  assert.deepEqual((await Promise.all(all)).slice(1), [1, 2]);
});

test('a full pool refuses, or lets the caller run JavaScript', async ({ newPool, newGate }) => {
  const full = (discardPolicy) => {
    const pool = newPool({ coreWorkers: 1, maxWork: 1, discardPolicy });
    pool.run(LUA, newGate().path, { name: 'hold' }).catch(() => {});
    return pool;
  };
  await assert.rejects(full('abort').run(JS), { code: 'TP_OVERLOADED' });
  assert.equal(await full('caller_run').run(JS, null, { name: 'pid' }), process.pid);
});

test('AsyncLocalStorage is kept for results and progress', async ({ newPool }) => {
  const [pool, storage] = [newPool(), new AsyncLocalStorage()];
  const request = (id) =>
    storage.run(id, async () => {
      const seen = [];
      await pool.run(LUA, 1, { name: 'report', onProgress: () => seen.push(storage.getStore()) });
      return [...seen, storage.getStore()].join('');
    });
  assert.deepEqual(await Promise.all([request('a'), request('b')]), ['aa', 'bb']);
});

test('a progress callback that throws fails its task alone', async ({ newPool }) => {
  const pool = newPool();
  await assert.rejects(
    pool.run(LUA, 3, { name: 'report', onProgress: () => assert.fail('mine') }),
    /mine/,
  );
  assert.equal(await pool.run(LUA, 1), 1);
});

test('disposing drains, then refuses', async () => {
  const pool = new Pool({ preload: [pathToFileURL(LUA)], coreWorkers: 1 });
  await pool.ready();
  assert.deepEqual(pool.stats().workers, { lua: 1 });
  const last = pool.run(JS, 1);
  await pool[Symbol.asyncDispose]();
  assert.equal(await last, 1);
  await assert.rejects(pool.run(JS), { code: 'TP_CLOSED' });
  await pool.close();
});

test('the global pool is configured before its first use, and never closes', async () => {
  configure({ coreWorkers: 3 });
  assert.equal(await run(LUA, 1), 1);
  assert.equal(globalPool().stats().slots, 3);
  assert.throws(() => configure({}), { code: 'TP_INVALID' });
  await assert.rejects(globalPool().close(), { code: 'TP_INVALID' });
});

test('room waits until the pool is below maxWork', async ({ newPool, newGate }) => {
  const [pool, gate] = [newPool({ coreWorkers: 1, maxWork: 2, discardPolicy: 'abort' }), newGate()];
  await pool.room();
  const tasks = [pool.run(LUA, gate.path, { name: 'hold' }), pool.run(LUA, 0)];
  const room = pool.room().then(() => 'room');
  assert.equal(await Promise.race([room, gate.reached().then(() => 'full')]), 'full');
  await gate.open();
  for (let n = 0; n < 100; n++) {
    await pool.room();
    tasks.push(pool.run(LUA, n));
  }
  assert.equal((await Promise.all(tasks)).at(-1), 99);
  await pool.close();
  await assert.rejects(pool.room(), { code: 'TP_CLOSED' });
});

test('each task has its own key, priority and deadlines', async ({ newPool, newGate }) => {
  const [pool, gate, order] = [newPool({ coreWorkers: 1, timeout: 1, grace: 0 }), newGate(), []];
  const held = pool.run(LUA, gate.path, { name: 'hold', timeout: null });
  await gate.reached();
  const tasks = [0, 2, 1].map((priority) =>
    pool
      .run(LUA, priority, { priority, key: `é${priority}`.repeat(400), timeout: 9000 + priority })
      .then((n) => order.push(n)),
  );
  await assert.rejects(pool.run(LUA, 1, { queueTimeout: 20, key: 7n }), { code: 'TP_TIMEOUT' });
  await Promise.all([gate.open(), held, ...tasks]);
  assert.deepEqual(order, [2, 1, 0]);
  for (const [name, wrong] of [
    ['key', 1.5],
    ['key', {}],
    ['priority', 2 ** 40],
    ['priority', '1'],
    ['queueTimeout', -1],
    ['retries', 101],
  ])
    await assert.rejects(pool.run(LUA, 1, { [name]: wrong }), {
      code: 'TP_INVALID',
      message: new RegExp(name),
    });
});

test('a task in the caller gets a copy, its setup, its progress and its own errors', async ({
  newPool,
  newGate,
}) => {
  const pool = newPool({ coreWorkers: 1, maxWork: 1, discardPolicy: 'caller_run', workerData: 5 });
  pool.run(LUA, newGate().path, { name: 'hold' }).catch(() => {});
  const [arg, seen] = [{ list: [1] }, []];
  const echo = await pool.run(JS, arg);
  assert.ok(echo !== arg && echo.list[0] === 1);
  assert.equal(await pool.run(JS, null, { name: 'setup_data' }), 5);
  await pool.run(JS, 2, { name: 'report', onProgress: (step) => seen.push(step) });
  assert.deepEqual(seen, [1, 2]);
  await assert.rejects(pool.run(JS, 'boom', { name: 'fail' }), RangeError);
  await assert.rejects(pool.run(JS, 1, { name: 'absent' }), { code: 'TP_LOAD_FAILED' });
});

test('a task in the caller outlives closing, which does not wait for it', async ({
  newPool,
  newGate,
}) => {
  const [pool, gate] = [
    newPool({ coreWorkers: 1, maxWork: 1, discardPolicy: 'caller_run' }),
    newGate(),
  ];
  pool.run(LUA, newGate().path, { name: 'hold' }).catch(() => {});
  const inCaller = pool.run(JS, gate.path, { name: 'hold_async' });
  await gate.reached();
  await pool.close({ timeout: 0 });
  await gate.open();
  assert.equal(await inCaller, process.pid);
});

test('a callback from before a task began can still reach it', async ({ newPool, write }) => {
  const script = write(
    'a.js',
    `let waiting;
    setInterval(() => { waiting?.(polypool.currentTask().progress('seen')); waiting = undefined; }, 1);
    module.exports = () => new Promise((resolve) => (waiting = resolve));`,
  );
  const seen = [];
  await newPool().run(script, null, { onProgress: (message) => seen.push(message) });
  assert.deepEqual(seen, ['seen']);
});

test("an unknown option is answered in Node's own names", async ({ newPool }) => {
  const pool = newPool();
  for (const [options, message] of [
    [{ signl: AbortSignal.abort() }, /"signl"; did you mean "signal"/],
    [{ progress() {} }, /"progress"; did you mean "onProgress"/],
    [{ transferList: [new ArrayBuffer(1)] }, /did you mean "transfer"/],
    [{ timout: 1, onProgress() {} }, /did you mean "timeout"/],
    [{ callback() {} }, /^unknown option "callback"$/],
    [{ colour: 1 }, /there are timeout, .*key, .*signal, onProgress, onOutput, transfer$/],
  ]) {
    await assert.rejects(pool.run(LUA, 1, options), { code: 'TP_INVALID', message });
  }
  assert.throws(() => new Pool({ resource_limits: {} }), /did you mean "resourceLimits"/);
});
