'use strict';
// Whatever a program or a task does, the host and the other tasks stay sound.

const assert = require('node:assert/strict');
const { EventEmitter, getEventListeners, once } = require('node:events');
const fs = require('node:fs');
const { Worker } = require('node:worker_threads');
const { test, collect, eventually, ISOLATIONS, JS, LUA } = require('./support.js');

test('a signal has one listener while it has tasks, and none after', async ({ newPool }) => {
  const [pool, { signal }] = [newPool(), new AbortController()];
  const tasks = [
    ...Array.from({ length: 20 }, (_, n) => pool.run(JS, n, { name: 'picky', signal })),
    collect(pool.map(JS, [1, 2], { signal })),
    collect(pool.stream(JS, 2, { name: 'numbers', signal })),
  ];
  assert.equal(getEventListeners(signal, 'abort').length, 1);
  await Promise.allSettled(tasks);
  assert.equal(getEventListeners(signal, 'abort').length, 0);
});

test('an EventEmitter serves as a signal', async ({ newPool, newGate }) => {
  const [pool, gate, signal] = [newPool(), newGate(), new EventEmitter()];
  const task = pool.run(JS, gate.path, { name: 'until_cancelled', signal });
  await gate.reached();
  signal.emit('abort');
  await assert.rejects(task, { name: 'AbortError' });
  assert.equal(signal.listenerCount('abort'), 0);
  assert.equal(await pool.run(JS, 1, { signal }), 1);
});

test('fake timers in the host hang nothing, even from before the package loads', async ({
  program,
}) => {
  const output = await program(`
    require('node:test').mock.timers.enable();
    process.nextTick = queueMicrotask = () => {};
    (async () => {
      for (const isolation of ['process', 'thread']) {
        const pool = new (require('polypool').Pool)({ isolation });
        for await (const n of pool.map(process.argv[2], [await pool.run(process.argv[2], 1)])) console.log(n);
        await pool.close();
      }
    })();`);
  assert.deepEqual(output, ['1', '1']);
});

for (const isolation of ISOLATIONS) {
  test(`${isolation}: a task may replace every global`, async ({ newPool, write }) => {
    const script = write(
      'a.js',
      `const [everything, names] = [globalThis, Object.getOwnPropertyNames(globalThis)];
      const { deleteProperty } = Reflect;
      const error = new RangeError('still');
      exports.wreck = () => {
        require('node:test').mock.timers.enable();
        for (const name of names) if (name !== 'globalThis') deleteProperty(everything, name);
      };
      exports.echo = async (arg) => arg;
      exports.fail = () => { throw error; };`,
    );
    const pool = newPool({ isolation, coreWorkers: 1 });
    await Promise.allSettled(['echo', 'fail'].map((name) => pool.run(script, 1, { name })));
    await pool.run(script, null, { name: 'wreck' });
    const value = [new Map([[1n, new Date(5)]]), new Float32Array(1e5), Buffer.from('x')];
    assert.deepEqual(await pool.run(script, value, { name: 'echo' }), value);
    await assert.rejects(pool.run(script, null, { name: 'fail' }), RangeError);
  });

  test(`${isolation}: what a finished task leaves uncaught fails no other`, async ({
    write,
    node,
  }) => {
    write(
      'a.js',
      `let release;
      exports.reject = () => void new Promise((resolve) => (release = resolve)).then(() => { throw new Error('stray'); });
      exports.throw = () => { const timer = setInterval(() => { if (!release) { clearInterval(timer); throw new Error('stray'); } }); release = () => {}; };
      exports.next = async () => { release = void release(); await require('timers/promises').setTimeout(20); return 'fine'; };
      exports.own = () => new Promise(() => void Promise.reject(new Error('mine')));`,
    );
    const { stdout, stderr } = await node([
      '-e',
      `(async () => {
        const pool = new (require('polypool').Pool)({ isolation: '${isolation}', coreWorkers: 1 });
        for (const name of ['reject', 'throw']) {
          await pool.run('a.js', null, { name });
          console.log(await pool.run('a.js', null, { name: 'next' }));
        }
        await pool.run('a.js', null, { name: 'own' }).catch((e) => console.log(e.code, e.cause.message));
      })()`,
    ]);
    assert.equal(stdout, 'fine\nfine\nTP_WORKER_DIED mine\n');
    assert.equal(stderr.match(/After its task had ended: Error: stray/g).length, 2);
  });

  test(`${isolation}: a stopped task's neighbours finish`, async ({ newPool, newGate, write }) => {
    const pool = newPool({ isolation, coreWorkers: 1, concurrency: 2, grace: 100 });
    const script = write(
      'a.js',
      `module.exports = (gate) => { polypool.currentTask().progress(); return gate ? require('fs').promises.readFile(gate, 'utf8') : new Promise(() => {}); }`,
    );
    const [gate, controller] = [newGate(), new AbortController()];
    const neighbour = pool.run(script, gate.path);
    await gate.reached();
    const options = { signal: controller.signal, onProgress: () => controller.abort() };
    await assert.rejects(pool.run(script, null, options), { name: 'AbortError' });
    await assert.rejects(pool.run(JS, 1, { queueTimeout: 600 }), { code: 'TP_TIMEOUT' });
    await gate.open();
    assert.equal(await neighbour, '');
  });
}

// ffi-napi cannot reach the hooks that Node runs for a terminated thread.
const ending = process.env.POLYPOOL_FFI === 'ffi-napi' ? 'exits' : 'is terminated';
for (const isolation of ISOLATIONS) {
  test(`${isolation}: a thread that ${ending} takes its pool with it`, async () => {
    const held = () => ['fd', 'task'].map((kind) => fs.readdirSync(`/proc/self/${kind}`).length);
    const source = `
      const { parentPort, workerData: scripts } = require('worker_threads');
      const pool = new (require('polypool').Pool)({ isolation: '${isolation}' });
      const table = pool.share(Buffer.alloc(1 << 20));
      parentPort.on('message', () => process.exit());
      Promise.all(scripts.map((script) => pool.run(script, script.endsWith('js') ? table : 0, { name: 'pid' })))
        .then((pids) => parentPort.postMessage(pids, table.value && []));`;
    async function liveAndEnd() {
      const thread = new Worker(source, { eval: true, workerData: [JS, LUA] });
      const [pids] = await once(thread, 'message');
      if (ending === 'exits') thread.postMessage('');
      else thread.terminate();
      await once(thread, 'exit');
      assert.deepEqual(
        pids.filter((pid) => pid !== process.pid && fs.existsSync(`/proc/${pid}`)),
        [],
      );
    }
    await liveAndEnd();
    const before = held();
    await liveAndEnd();
    await eventually(() => held().every((count, kind) => count <= before[kind]));
  });
}

test('an endless map of unsendable items lets timers run', async ({ newPool }) => {
  function* endless() {
    for (;;) yield Symbol();
  }
  const pool = newPool();
  for (const script of [JS, '/absent.js']) {
    const signal = AbortSignal.timeout(20);
    for await (const { error } of pool.map(script, endless(), { settle: true })) {
      assert.equal(error.code, script === JS ? 'TP_BAD_VALUE' : 'TP_LOAD_FAILED');
      if (signal.aborted) break;
    }
  }
});

test('stats gives the last figures after close', async ({ newPool }) => {
  const pool = newPool();
  await pool.run(LUA, 1);
  await pool.close();
  assert.deepEqual([pool.stats().completed, pool.stats().pids], [1, []]);
});

test('Bun and Deno are refused at once, by name', async ({ node }) => {
  for (const name of ['Bun', 'Deno']) {
    const source = `process.versions.${name.toLowerCase()} = '1.0.0'; require('polypool');`;
    await assert.rejects(node(['-e', source]), new RegExp(`cannot run in ${name}`));
  }
});

test('a thread that is stopped inside the addon does not take the host along', async (tools) => {
  const ffi = require.resolve('../../bindings/node/ffi/index.js');
  const script = tools.write(
    'binds.js',
    `module.exports = () => {
      for (;;) {
        const { c, newView } = require(${JSON.stringify(ffi)});
        delete require.cache[${JSON.stringify(ffi)}];
        c.tp_version();
        newView(4096, 8);
      }
    };`,
  );
  const words = await tools.program(`
    const pool = new (require('polypool').Pool)({ isolation: 'thread', maxWorkers: 2, grace: 0 });
    const stopped = () => pool.run(${JSON.stringify(script)}, 0, { timeout: 20 }).catch((error) => error.code);
    Promise.all(Array.from({ length: 30 }, stopped)).then((codes) => console.log(...new Set(codes)));`);
  assert.deepEqual(words, ['TP_TIMEOUT']);
});
