'use strict';
// Output, context, events, statistics and the trace.

const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { Pool } = require('polypool');
const { test, testEachKind, collect, eventually, JS } = require('./support.js');

const PROCESSES = ['process', 'shared'];

const TALKER = `
  const fs = require('node:fs');
  exports.say = (text) => { console.log(text); console.error('é'); process.stdout.write('end'); };
  exports.echo = (text) => void console.log(text);
  exports.around = async ({ text, gate }) => {
    process.stdout.write(text);
    await fs.promises.readFile(gate);
    console.log(' again', text);
  };
  exports.count = function* () { console.log('counting'); yield 1; };
  exports.native = () => {
    fs.writeSync(1, 'descriptor\\n');
    require('node:child_process').spawnSync('echo', ['child'], { stdio: 'inherit' });
  };
  exports.crash = () => { console.log('last words'); process.exit(1); };
  exports.context = () => polypool.currentTask().context;
  exports.id = () => polypool.currentTask().id;
  exports.contexts = function* () { yield polypool.currentTask().context; };`;

function listen() {
  const lines = [];
  const texts = (stream = 'stdout') =>
    lines.filter((line) => line.stream === stream).map(({ text }) => text);
  return { lines, texts, onOutput: (line) => lines.push(line) };
}

testEachKind("onOutput gets a task's lines before its result", async ({ newPool, write }) => {
  const talker = newPool().module(write('talker.js', TALKER));
  const { lines, texts, onOutput } = listen();
  await talker.say('one\ntwo', { onOutput, context: { request: 7 } });
  assert.deepEqual([texts(), texts('stderr')], [['one', 'two', 'end'], ['é']]);
  assert.deepEqual(
    lines.find(({ text }) => text === 'one'),
    { text: 'one', stream: 'stdout', context: { request: 7 } },
  );
  await assert.rejects(talker.crash(null, { onOutput }), { code: 'TP_WORKER_DIED' });
  assert.deepEqual(lines.at(-1), { text: 'last words', stream: 'stdout', context: {} });
  await assert.rejects(talker.echo('x', { onOutput: () => assert.fail('mine') }), /mine/);
});

testEachKind(
  'onOutput gets what native code and subprocesses print',
  async ({ newPool, write }) => {
    const { texts, onOutput } = listen();
    await newPool({ onOutput }).module(write('talker.js', TALKER)).native();
    assert.deepEqual(texts(), ['descriptor', 'child']);
  },
  PROCESSES,
);

testEachKind("onOutput gets a script's lines as it loads", async ({ newPool, write }) => {
  const script = write('loud.js', 'console.log("loading"); throw new Error("no")');
  for (const concurrency of [1, 2]) {
    const { texts, onOutput } = listen();
    const task = newPool({ concurrency, onOutput }).run(script);
    await assert.rejects(task, { code: 'TP_LOAD_FAILED' });
    assert.deepEqual(texts(), ['loading']);
  }
});

testEachKind('a flood of lines is bounded, and says what it dropped', async (tools) => {
  const script = tools.write(
    'flood.js',
    `module.exports = ([gate, done]) => {
       require('node:fs').readFileSync(gate);
       for (let i = 0; i < 600; i++) console.log('x'.repeat(60_000));
       require('node:fs').writeFileSync(done, '');
     };`,
  );
  const [gate, done] = [tools.newGate(), tools.newGate()];
  const { texts, onOutput } = listen();
  const task = tools.newPool({ onOutput }).run(script, [gate.path, done.path]);
  await gate.open();
  // Blocks the event loop until the task has printed everything.
  execFileSync('cat', [done.path], { timeout: 50_000 });
  await task;
  const dropped = texts('stderr').map((text) => Number(/dropped (\d+) lines/.exec(text)[1]));
  assert.ok(dropped.length > 0);
  assert.equal(
    dropped.reduce((sum, count) => sum + count, texts().length),
    600,
  );
});

testEachKind('interleaved tasks get their own lines', async ({ newPool, newGate, write }) => {
  const { lines, onOutput } = listen();
  const pool = newPool({ coreWorkers: 1, maxWorkers: 1, concurrency: 2, onOutput });
  const talker = pool.module(write('talker.js', TALKER));
  const gates = { a: newGate(), b: newGate() };
  const [a, b] = ['a', 'b'].map((text) =>
    talker.around({ text, gate: gates[text].path }, { context: { text } }),
  );
  await Promise.all([gates.a.reached(), gates.b.reached()]);
  await gates.b.open();
  await b;
  await gates.a.open();
  await a;
  assert.deepEqual(
    lines.map(({ text, context }) => [text, context.text]),
    [
      ['b again b', 'b'],
      ['a again a', 'a'],
    ],
  );
});

testEachKind(
  "a pool's onOutput covers maps, streams and broadcasts",
  async ({ newPool, write }) => {
    const script = write('talker.js', TALKER);
    const { lines, texts, onOutput } = listen();
    const pool = newPool({ coreWorkers: 1, maxWorkers: 1, onOutput });
    const items = Array.from({ length: 200 }, (_, index) => String(index));
    await collect(pool.map(script, items, { name: 'echo' }));
    assert.deepEqual(
      lines.splice(0).map(({ text, index }) => [text, index]),
      items.map((text, index) => [text, index]),
    );

    await collect(pool.stream(script, null, { name: 'count' }));
    await pool.broadcast(script, 'all', { name: 'echo' });
    const own = listen();
    await pool.run(script, 'own', {
      name: 'echo',
      onOutput: own.onOutput,
      key: 1,
      signal: new AbortController().signal,
    });
    assert.deepEqual([texts(), own.texts()], [['counting', 'all'], ['own']]);
  },
);

test('lines that nobody asks for go to stdout', async ({ program, write }) => {
  write('talker.js', TALKER);
  const words = await program(`
    const polypool = require('polypool');
    polypool.configure({ coreWorkers: 1, context: () => ({ id: 4 }), onOutput: ({ text, context }) => console.log('heard', text, context.id) });
    const talker = polypool.globalPool().module('talker.js');
    talker.echo('a').then(() => talker.echo('b', { onOutput: null }));`);
  assert.deepEqual(words, ['heard', 'a', '4', 'b']);
});

testEachKind('a context travels with its task', async ({ newPool, write }) => {
  const script = write('talker.js', TALKER);
  const requests = new AsyncLocalStorage();
  const pool = newPool({ coreWorkers: 1, context: () => requests.getStore() });
  const talker = pool.module(script);
  assert.deepEqual(await talker.context(), {});
  await requests.run({ user: 'ann', tags: [1, 'é'] }, async () => {
    const context = { user: 'bob', more: true };
    const merged = { user: 'bob', tags: [1, 'é'], more: true };
    assert.deepEqual(await pool.run(script, null, { name: 'context' }), requests.getStore());
    assert.deepEqual(await talker.context(null, { context, key: 'k' }), merged);
    assert.deepEqual(await collect(pool.map(script, [1, 2], { name: 'context', context })), [
      merged,
      merged,
    ]);
    assert.deepEqual(await collect(pool.stream(script, 1, { name: 'contexts', context })), [
      merged,
    ]);
    assert.deepEqual(await pool.broadcast(script, 1, { name: 'context', context }), [merged]);
    const seen = [];
    await talker.echo('x', { onOutput: () => seen.push(requests.getStore().user) });
    assert.deepEqual(seen, ['ann']);
  });
  assert.deepEqual(await talker.context(), {});
});

test('a wrong context or callback is refused, and leaves nothing behind', async ({
  newPool,
  write,
}) => {
  const talker = newPool().module(write('talker.js', TALKER));
  const refused = (options, message) =>
    assert.rejects(talker.context(null, options), { code: 'TP_INVALID', message });
  await refused({ context: 'text' }, /must be a plain object, not 'text'/);
  await refused({ context: [] }, /must be a plain object/);
  await refused({ context: { deep: { call() {} } } }, /context\.deep\.call/);
  await refused({ onOutput: true }, /onOutput must be a function/);
  await refused({ output: true }, /did you mean "onOutput"/);
  await assert.rejects(
    talker.context(null, { context: { long: 'x'.repeat(40_000) }, queueTimeout: 0 }),
    /context/,
  );
  assert.deepEqual(await talker.context(Buffer.alloc(1 << 20)), {});

  assert.throws(() => new Pool({ context: {} }), /a pool's context must be a function/);
  await assert.rejects(newPool({ context: async () => ({}) }).run(JS), /not Promise/);
  await assert.rejects(newPool({ context: () => assert.fail('mine') }).run(JS), /mine/);
});

testEachKind('each task is an event, before its result', async ({ newPool, newGate, write }) => {
  const script = write('talker.js', TALKER);
  const pool = newPool({ coreWorkers: 1, maxWorkers: 1 });
  const [tasks, starts] = [[], []];
  const onTask = (task) => tasks.push(task);
  pool.on('task', onTask).on('workerStart', (worker) => starts.push(worker));
  const id = await pool.run(script, null, { name: 'id' });
  const [{ waitMs, runMs, ...first }] = tasks.splice(0);
  const [{ worker, pid, language, loadMs }] = starts;
  assert.deepEqual(first, { id, script, name: 'id', status: 'TP_OK', worker, pid, tries: 1 });
  assert.ok(waitMs > 0 && runMs >= 0 && loadMs >= 0 && language === 'js');

  const items = Array.from({ length: 3000 }, (_, index) => index);
  await collect(pool.map(JS, items, { name: 'picky', settle: true }));
  const statuses = tasks.splice(0).map(({ status }) => status);
  assert.equal(statuses.length, items.length);
  assert.deepEqual(
    statuses.filter((status) => status !== 'TP_OK'),
    ['TP_SCRIPT_ERROR'],
  );

  const gate = newGate();
  const held = pool.run(JS, gate.path, { name: 'hold' });
  await gate.reached();
  await assert.rejects(pool.run(JS, 1, { queueTimeout: 1 }), { code: 'TP_TIMEOUT' });
  assert.deepEqual(
    tasks.splice(0).map((task) => [task.status, task.worker]),
    [['TP_TIMEOUT', 0]],
  );
  pool.off('task', onTask);
  await gate.open();
  await held;
  assert.deepEqual(tasks, []);

  pool.removeAllListeners().once('task', onTask);
  await pool.run(JS);
  await pool.run(JS);
  assert.equal(tasks.length, 1);
});

testEachKind(
  'a worker that dies while idle is an event, and is counted',
  async ({ newPool }) => {
    const pool = newPool({ coreWorkers: 1 });
    const exits = [];
    pool.on('workerExit', (exit) => exits.push(exit));
    const pid = await pool.run(JS, null, { name: 'pid' });
    process.kill(pid, 'SIGKILL');
    await eventually(() => exits.length > 0);
    assert.equal(pool.stats().workerExits.crash, 1);
    const [exit] = exits;
    assert.deepEqual([exit.pid, exit.reason, exit.signal, exit.tasks], [pid, 'crash', 9, 1]);
    assert.equal(typeof exit.exitCode, 'number');
  },
  PROCESSES,
);

test('a listener keeps no program alive, and its error costs no result', async ({ program }) => {
  const words = await program(`
    const pool = new (require('polypool').Pool)();
    process.on('uncaughtException', ({ message }) => console.log(message));
    pool.on('workerExit', () => {}).on('task', () => { throw new Error('thrown'); });
    pool.run(process.argv[2], 'result').then(console.log);`);
  assert.deepEqual(words.sort(), ['result', 'thrown']);
});

testEachKind('statistics have each script, and an interval', async ({ newPool }) => {
  const pool = newPool();
  const counts = (stats) =>
    stats.scripts
      .filter((row) => row.name === 'picky')
      .map((row) => [row.script, row.completed, row.failed]);
  await collect(pool.map(JS, [1, 2, 3], { name: 'picky', settle: true }));
  assert.deepEqual(counts(pool.stats({ interval: true })), [[JS, 2, 1]]);
  await pool.run(JS, 1, { name: 'picky' });
  assert.deepEqual(counts(pool.stats({ interval: true })), [[JS, 1, 0]]);
  const stats = pool.stats();
  assert.deepEqual(counts(stats), [[JS, 3, 1]]);
  assert.ok(stats.scripts[0].wait.sum >= stats.scripts[0].wait.max && stats.elapsed > 0);
  assert.ok(stats.workersStarted > 0 && stats.workerStates[0].for >= 0);
  assert.throws(() => pool.stats({ intervall: true }), { code: 'TP_INVALID' });
});

testEachKind('the trace has each task once the pool has closed', async ({ newPool, directory }) => {
  const trace = path.join(directory, 'trace.json');
  const pool = newPool({ trace });
  await collect(pool.map(JS, [1, 2], { name: 'picky' }));
  await pool.close();
  const written = JSON.parse(fs.readFileSync(trace, 'utf8'));
  const spans = (written.traceEvents ?? written).filter(({ ph }) => ph === 'X');
  assert.ok(spans.filter(({ name }) => name.includes('picky')).length >= 2);
});
