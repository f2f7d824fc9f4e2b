'use strict';
// What a long-running program needs: broadcast, reload, current code, and limits on workers.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test, testEachKind, collect, eventually, JS, PYTHON } = require('./support.js');

const PROCESSES = ['process', 'shared'];
const TWO = { coreWorkers: 2, maxWorkers: 2, minWorkers: 2 };

const SETTINGS = `
  const { threadId } = require('node:worker_threads');
  let setting = 'unset';
  let sets = 0;
  exports.who = () => process.pid + ':' + threadId;
  exports.set = (value) => { setting = value; sets++; return exports.who(); };
  exports.get = () => setting;
  exports.sets = () => sets;
  exports.first = () => setting[0];
  exports.fail = () => { throw new RangeError('no'); };
  exports.exit = () => process.exit(1);`;

async function warmPool({ newPool, write }, options) {
  const script = write('settings.js', SETTINGS);
  const pool = newPool({ ...TWO, preload: [script], ...options });
  await pool.ready();
  const everywhere = (name, arg, more) => pool.broadcast(script, arg, { name, ...more });
  return { pool, script, everywhere };
}

testEachKind('a broadcast runs once on each worker', async (tools) => {
  const { pool, everywhere } = await warmPool(tools);
  assert.equal(new Set(await everywhere('set', new Map([[1, 2]]))).size, 2);
  assert.deepEqual(await everywhere('get'), [new Map([[1, 2]]), new Map([[1, 2]])]);
  assert.deepEqual(await everywhere('sets'), [1, 1]);
  await assert.rejects(everywhere('fail'), RangeError);
  assert.deepEqual(await pool.broadcast(PYTHON, 1), []);
  await pool.reload();
  assert.deepEqual(await everywhere('get'), ['unset', 'unset']);
});

testEachKind('the latest replay outlasts a crash and a reload', async (tools) => {
  const { pool, script, everywhere } = await warmPool(tools);
  await everywhere('set', 'old', { replay: true });
  const share = pool.share({ rate: 7 });
  await everywhere('set', share, { replay: true });
  share.close();
  await assert.rejects(pool.run(script, null, { name: 'exit' }), { code: 'TP_WORKER_DIED' });
  await eventually(async () => (await everywhere('get')).length === 2);
  assert.deepEqual(await everywhere('get'), [{ rate: 7 }, { rate: 7 }]);
  await pool.reload();
  assert.deepEqual(await everywhere('get'), [{ rate: 7 }, { rate: 7 }]);
  assert.deepEqual(await everywhere('sets'), [1, 1]);
});

test('later threads get the SharedArrayBuffer of a replay', async (tools) => {
  const { pool, everywhere } = await warmPool(tools, { isolation: 'thread' });
  const memory = new Int32Array(new SharedArrayBuffer(4));
  await everywhere('set', new Int32Array(new SharedArrayBuffer(4)), { replay: true });
  await everywhere('set', memory, { replay: true });
  await everywhere('sets', null, { replay: true });
  await pool.reload();
  memory[0] = 5;
  assert.deepEqual(await everywhere('first'), [5, 5]);
});

testEachKind('a signal stops a broadcast', async ({ newPool, newGate }) => {
  const pool = newPool({ coreWorkers: 1 });
  await pool.run(JS);
  const [gate, controller] = [newGate(), new AbortController()];
  const all = pool.broadcast(JS, gate.path, { name: 'until_cancelled', signal: controller.signal });
  await gate.reached();
  controller.abort();
  await assert.rejects(all, { name: 'AbortError' });
});

test('wrong uses of broadcast and reload are refused', async ({ newPool }) => {
  const pool = newPool();
  const refused = (call, message) => assert.rejects(call, { code: 'TP_INVALID', message });
  await refused(pool.broadcast(JS, 1, { key: 'a' }), /key/);
  await refused(pool.broadcast(JS, 1, { replay: 'yes' }), /replay must be true or false/);
  await refused(pool.broadcast(JS, 1, { transfer: [new ArrayBuffer(1)] }), /not of a broadcast/);
  await refused(pool.run(JS, 1, { replay: true }), /an option of pool.broadcast/);
  await refused(pool.run(JS, 1, { broadcast: true }), /use pool.broadcast/);
  await refused(pool.run(JS, 1, { workerLimit: 0 }), /workerLimit/);
  await pool.close();
  await assert.rejects(pool.broadcast(JS), { code: 'TP_CLOSED' });
  await assert.rejects(pool.reload(), { code: 'TP_CLOSED' });
});

testEachKind(
  'a reload lets tasks finish, and keeps the old code if the new is broken',
  async ({ newPool, newGate, write }) => {
    write('version.mjs', 'export default 1');
    const script = write(
      'task.mjs',
      `import { readFileSync } from 'node:fs';
     import version from './version.mjs';
     export default (gate) => { if (gate) readFileSync(gate); return version; };`,
    );
    const pool = newPool({ ...TWO, preload: [script] });
    await pool.ready();
    const gate = newGate();
    const running = pool.run(script, gate.path);
    await gate.reached();
    write('version.mjs', 'export default 2');
    const reloaded = pool.reload();
    await gate.open();
    await reloaded;
    assert.equal(await running, 1);
    const versions = async () => new Set(await collect(pool.map(script, Array(50).fill(null))));
    assert.deepEqual(await versions(), new Set([2]));

    write('version.mjs', 'export default not JavaScript');
    await assert.rejects(pool.reload(), { code: 'TP_LOAD_FAILED' });
    assert.deepEqual(await versions(), new Set([2]));
  },
);

testEachKind(
  'closing ends a reload that a broadcast waits for',
  async (tools) => {
    const { newPool, newGate, write } = tools;
    const script = write('task.js', SETTINGS);
    const pool = newPool({ coreWorkers: 1, preload: [script] });
    await pool.ready();
    const gate = newGate();
    write('task.js', `require('node:fs').readFileSync(${JSON.stringify(gate.path)}); ${SETTINGS}`);
    const reloaded = assert.rejects(pool.reload(), { code: 'TP_CLOSED' });
    await gate.reached();
    const settings = pool.broadcast(script, null, { name: 'get' });
    const closed = pool.close();
    await gate.open();
    await Promise.all([reloaded, closed]);
    assert.deepEqual(await settings, ['unset']);
  },
  ['process', 'thread'],
);

testEachKind('a reload follows a link that a deploy has repointed', async (tools) => {
  const { newPool, write, directory } = tools;
  const current = `${directory}/current`;
  const release = (version) => {
    write(`${version}/index.js`, `module.exports = () => ${version}`);
    fs.rmSync(current, { force: true });
    fs.symlinkSync(String(version), current);
  };
  const pool = newPool({ coreWorkers: 1 });
  const scripts = [`${current}/index.js`, `${current}/index`, current];
  const versions = () => Promise.all(scripts.map((script) => pool.run(script)));
  release(1);
  assert.deepEqual(await versions(), [1, 1, 1]);
  release(2);
  await pool.reload();
  assert.deepEqual(await versions(), [2, 2, 2]);
});

test("the global pool's scripts are torn down at exit", async ({ program, write }) => {
  write('task.js', 'exports.default = () => {}; exports.__teardown__ = () => console.log("bye")');
  assert.deepEqual(await program(`require('polypool').run('task.js')`), ['bye']);
});

const CAN_REQUIRE_MODULES = process.features.require_module;
/** The script, then the file that changes, then any others. */
const IMPORTS = {
  require: {
    'a.js': 'const v = require("./v.js"); module.exports = () => v',
    'v.js': 'module.exports = #',
  },
  'require, in a task': { 'a.js': 'module.exports = () => require("./v.json")', 'v.json': '#' },
  'import, two deep': {
    'a.mjs': 'import v from "./b.mjs"; export default () => v',
    'v.mjs': 'export default #',
    'b.mjs': 'export { default } from "./v.mjs"',
  },
  'import, beside that of polypool': {
    'a.mjs': 'import v from "./b.mjs"; import "polypool"; export default () => v',
    'v.mjs': 'export default #',
    'b.mjs': 'export { default } from "./v.mjs"',
  },
  'import, with top-level await': {
    'a.mjs': 'import v from "./v.mjs"; await 0; export default () => v',
    'v.mjs': 'export default #',
  },
  'import, in a task of CommonJS': {
    'a.js': 'module.exports = async () => (await import("./v.mjs")).default',
    'v.mjs': 'export default #',
  },
  'import, in a task of a module': {
    'a.mjs': 'export default async () => (await import("./v.mjs")).default',
    'v.mjs': 'export default #',
  },
  ...(CAN_REQUIRE_MODULES && {
    'require of a module, in a task': {
      'a.js': 'module.exports = () => require("./b.mjs").default',
      'v.mjs': 'export default #',
      'b.mjs': 'export { default } from "./v.mjs"',
    },
  }),
};

for (const [title, files] of Object.entries(IMPORTS)) {
  test(`a new client gets current code: ${title}`, async ({ newPool, newSharedName, write }) => {
    const [script] = Object.entries(files).map(([name, text]) => write(name, text.replace('#', 1)));
    const shared = newSharedName();
    const old = newPool({ shared, coreWorkers: 1 });
    assert.equal(await old.run(script), 1);
    const { pids } = old.stats();
    assert.equal(await newPool({ shared }).run(script), 1);
    assert.deepEqual(old.stats().pids, pids);

    const [name, text] = Object.entries(files)[1];
    write(name, text.replace('#', 22));
    assert.equal(await newPool({ shared }).run(script), 22);
    assert.ok([1, 22].includes(await old.run(script)));
  });
}

for (const [flag, name] of [
  ['--require', 'early.js'],
  ['--import', 'early.mjs'],
]) {
  test(`a new client gets current code: ${flag}`, async ({ newPool, newSharedName, write }) => {
    const script = write('a.js', 'module.exports = () => globalThis.version');
    const execArgv = [flag, write(name, 'globalThis.version = 1')];
    const options = { shared: newSharedName(), execArgv };
    assert.equal(await newPool(options).run(script), 1);
    write(name, 'globalThis.version = 22');
    assert.equal(await newPool(options).run(script), 22);
  });
}

testEachKind(
  'workerLimit keeps a script on one worker, and holds up no other',
  async ({ newPool, newGate, write }) => {
    const model = write(
      'model.js',
      `${SETTINGS}
    exports.hold = (gate) => { require('node:fs').readFileSync(gate); return exports.who(); };`,
    );
    const pool = newPool({ coreWorkers: 2, maxWorkers: 2 });
    const gate = newGate();
    const held = pool.run(model, gate.path, { name: 'hold', workerLimit: 1 });
    await gate.reached();
    const waiting = collect(pool.map(model, [1, 2, 3], { name: 'who', workerLimit: 1 }));
    assert.equal(await pool.run(JS, 'other'), 'other');
    await gate.open();
    assert.deepEqual(await waiting, Array(3).fill(await held));
  },
);

testEachKind('startTimeout ends a load that never does', async ({ newPool, write }) => {
  const pool = newPool({ startTimeout: 500 });
  const script = write('stuck.js', 'for (;;);');
  await assert.rejects(pool.run(script), { code: 'TP_LOAD_FAILED', message: /start_?timeout/i });
});

testEachKind(
  'with drainOnSigterm, a worker finishes its task and then leaves',
  async ({ newPool, newGate }) => {
    const pool = newPool({ coreWorkers: 1, drainOnSigterm: true });
    for (const name of ['hold', 'hold_async']) {
      const pid = await pool.run(JS, null, { name: 'pid' });
      const gate = newGate();
      const task = pool.run(JS, gate.path, { name });
      await gate.reached();
      const exits = [];
      pool.once('workerExit', (exit) => exits.push(exit));
      process.kill(pid, 'SIGTERM');
      await gate.open();
      assert.equal(await task, pid);
      await eventually(() => exits.length > 0);
      assert.deepEqual([exits[0].pid, exits[0].reason], [pid, 'sigterm']);
      assert.ok(!pool.stats().pids.includes(pid));
    }
  },
  PROCESSES,
);

testEachKind(
  'Python workers can be forked from a template',
  async ({ newPool, write }) => {
    const script = write(
      'has.py',
      `import os, sys
loaded_in = os.getpid()
def main(name): return [name in sys.modules, loaded_in != os.getpid()]`,
    );
    const pool = newPool({
      startMethod: 'forkserver',
      preloadModules: ['colorsys'],
      preload: [script],
    });
    assert.deepEqual(await pool.run(script, 'colorsys'), [true, true]);
  },
  PROCESSES,
);

testEachKind('after a replay, a full pool runs no task in its caller', async (tools) => {
  const pool = tools.newPool({ coreWorkers: 1, maxWork: 1, discardPolicy: 'caller_run' });
  const script = tools.write(
    'rate.js',
    'let rate = 1; exports.set = (value) => (rate = value); exports.get = () => rate;',
  );
  await pool.broadcast(script, 5, { name: 'set', replay: true });
  const gate = tools.newGate();
  const held = pool.run(JS, gate.path, { name: 'hold' });
  await gate.reached();
  const rate = pool.run(script, null, { name: 'get' });
  await gate.open();
  await held;
  assert.equal(await rate, 5);
});
