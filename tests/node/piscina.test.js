'use strict';
// Each small program runs on Piscina, and on polypool in both isolations. They must agree, except
// where docs/migrating.md says why not. A case's `differs` quotes that page, and gives what we do.

const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const crypto = require('node:crypto');
const { EventEmitter, once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const Piscina = require('piscina');
const { Pool } = require('polypool');
const { test, ISOLATIONS } = require('./support.js');

const MANUAL = fs
  .readFileSync(path.join(__dirname, '../../docs/migrating.md'), 'utf8')
  .replace(/\s+/g, ' ');

function onPiscina(filename, options) {
  const pool = new Piscina({
    filename,
    minThreads: 1,
    maxThreads: 1,
    idleTimeout: 60_000,
    ...options,
  });
  // A replacement thread may still be loading when the test removes its file.
  pool.on('error', () => {});
  return {
    run: (arg, task) => pool.run(arg, task),
    close: () => pool.close(),
    destroy: () => pool.destroy(),
  };
}

/** The same, moved as the manual says. */
function onPolypool(isolation, filename, { concurrentTasksPerWorker, maxQueue, ...options } = {}) {
  const bounds = maxQueue === undefined ? {} : { maxWork: maxQueue + 1, discardPolicy: 'abort' };
  const pool = new Pool({
    isolation,
    maxWorkers: 1,
    concurrency: concurrentTasksPerWorker,
    ...bounds,
    ...options,
  });
  return {
    run: (arg, { transferList, ...task } = {}) =>
      pool.run(filename, arg, { transfer: transferList, ...task }),
    close: () => pool.close(),
    destroy: () => pool.close({ timeout: 0 }),
  };
}

const ECHO = 'module.exports = (arg) => arg';
const NEVER = 'module.exports = (arg) => arg ?? new Promise(() => setInterval(() => {}, 1000))';
const ADD_WASM = Buffer.from(
  '0061736d0100000001070160027f7f017f030201000707010361646400000a09010700200020016a0b',
  'hex',
);

const thrown = (task) =>
  task.then(
    () => assert.fail('it did not fail'),
    (error) => error,
  );
const orRefused = (task) => task.catch(() => 'refused');
const threadsOnly = { says: 'Only threads can be sent', process: 'refused' };
const inBoth = (says, ours) => ({ says, process: ours, thread: ours });

const cases = {
  'a sync function': {
    worker: 'module.exports = ({ a, b }) => a + b',
    host: (pool) => pool.run({ a: 4, b: 6 }),
  },
  'an ES module, with named exports': {
    file: 'worker.mjs',
    asUrl: true,
    worker: 'await null; export default async () => 1; export const other = () => 2;',
    host: async (pool) => [await pool.run(), await pool.run(null, { name: 'other' })],
  },
  'a promise of the function': {
    worker: 'module.exports = new Promise((resolve) => setTimeout(resolve, 5, () => 3))',
    host: (pool) => pool.run(),
  },
  'state between tasks': {
    worker: 'let count = 0; module.exports = () => ++count',
    host: async (pool) => [await pool.run(), await pool.run()],
  },
  'structured values': {
    worker: ECHO,
    host(pool) {
      const loop = {
        sparse: Object.assign([], { 3: 1 }),
        point: new (class Point {
          x = 1;
        })(),
      };
      loop.self = loop;
      return pool.run([
        loop,
        new Map([[1n, new Set([/a/g])]]),
        new Date(5),
        -0,
        undefined,
        new RangeError('r'),
      ]);
    },
  },
  "a typed array's buffer": {
    worker: 'module.exports = () => ({ array: new Uint16Array([1, 2]) })',
    host: async (pool) => new Uint8Array((await pool.run()).array.buffer),
  },
  'a Buffer': {
    worker: 'module.exports = (arg) => arg.constructor.name',
    host: (pool) => pool.run(Buffer.from('x')),
    differs: inBoth('A Buffer stays a Buffer', 'Buffer'),
  },
  'a view of part of a buffer': {
    worker: 'module.exports = (view) => view.buffer.byteLength',
    host: (pool) => pool.run(new Uint8Array(8).subarray(6)),
    differs: inBoth('a view brings only its own bytes', 2),
  },
  'a function in the argument': { worker: ECHO, host: (pool) => orRefused(pool.run({ f() {} })) },
  'a thrown error': {
    worker: "module.exports = () => { throw new TypeError('boom', { cause: 5 }); }",
    async host(pool) {
      const error = await thrown(pool.run());
      return [
        error instanceof TypeError,
        error.message,
        error.cause,
        /worker\.js:1/.test(error.stack),
      ];
    },
  },
  'a thrown value': {
    worker: 'module.exports = async () => { throw { status: 404 }; }',
    host: (pool) => thrown(pool.run()),
  },
  "an error's fields": {
    worker: "module.exports = () => require('fs').readFileSync('/absent')",
    host: async (pool) => (await thrown(pool.run())).code,
    differs: inBoth('An error keeps its name and fields', 'ENOENT'),
  },
  'a worker that exits': {
    worker: 'module.exports = (code) => (code ? process.exit(code) : "alive")',
    host: async (pool) => [/code:? 3/.test((await thrown(pool.run(3))).message), await pool.run(0)],
  },
  'an uncaught error': {
    worker:
      "module.exports = () => new Promise(() => setTimeout(() => { throw new Error('late'); }))",
    host: async (pool) => (await thrown(pool.run())).code,
    differs: inBoth('`TP_WORKER_DIED`', 'TP_WORKER_DIED'),
  },
  'an AbortSignal': {
    worker: NEVER,
    async host(pool) {
      await pool.run(0);
      const error = await thrown(pool.run(null, { signal: AbortSignal.timeout(100) }));
      return [error.name, error.cause.name, await pool.run(1)];
    },
  },
  'an EventEmitter as a signal': {
    worker: NEVER,
    async host(pool) {
      await pool.run(0);
      const signal = new EventEmitter();
      const task = pool.run(null, { signal });
      signal.emit('abort');
      return (await thrown(task)).name;
    },
  },
  'tasks that overlap': {
    options: { concurrentTasksPerWorker: 2 },
    worker:
      'let release; module.exports = (n) => (release ? release(n) : new Promise((r) => (release = r)))',
    host: (pool) => Promise.all([pool.run(1), pool.run(2)]),
  },
  'a full queue': {
    options: { maxQueue: 1 },
    worker: NEVER,
    async host(pool) {
      await pool.run(0);
      const tasks = [null, 1, 2].map((n) => pool.run(n).catch(() => `refused ${n}`));
      return Promise.race(tasks);
    },
  },
  'closing waits': {
    worker: ECHO,
    async host(pool) {
      await pool.run(0);
      return Promise.all([pool.run(1), pool.close()]);
    },
  },
  'destroying fails what is left': {
    worker: NEVER,
    async host(pool) {
      await pool.run(0);
      return Promise.all([orRefused(pool.run()), pool.destroy()]);
    },
  },
  AsyncLocalStorage: {
    worker: ECHO,
    host(pool) {
      const storage = new AsyncLocalStorage();
      return storage.run('mine', () => pool.run().then(() => storage.getStore()));
    },
  },
  execArgv: {
    options: { execArgv: ['--conditions=special'] },
    worker: 'module.exports = () => process.execArgv',
    host: (pool) => pool.run(),
  },
  env: {
    options: { env: { COLOUR: 'red' } },
    worker: "module.exports = () => [process.env.COLOUR, 'PATH' in process.env]",
    host: (pool) => pool.run(),
    differs: inBoth("adds to the host's variables", ['red', true]),
  },
  resourceLimits: {
    options: { resourceLimits: { maxOldGenerationSizeMb: 64, maxYoungGenerationSizeMb: 12 } },
    worker: "module.exports = () => require('v8').getHeapStatistics().heap_size_limit",
    host: (pool) => pool.run(),
  },
  'a transferred buffer': {
    worker: 'module.exports = (bytes) => bytes[0]',
    async host(pool) {
      const bytes = new Uint8Array([7]);
      return orRefused(
        pool.run(bytes, { transferList: [bytes.buffer] }).then((first) => [first, bytes.length]),
      );
    },
    differs: threadsOnly,
  },
  'a MessagePort': {
    worker: "module.exports = ({ port }) => { port.postMessage('hello'); port.close(); }",
    host(pool) {
      const { port1, port2: port } = new MessageChannel();
      return orRefused(
        pool.run({ port }, { transferList: [port] }).then(() => once(port1, 'message')),
      );
    },
    differs: threadsOnly,
  },
  'a SharedArrayBuffer': {
    worker: 'module.exports = (memory) => void new Int32Array(memory).fill(9)',
    host(pool) {
      const memory = new SharedArrayBuffer(4);
      return orRefused(pool.run(memory).then(() => new Int32Array(memory)[0]));
    },
    differs: threadsOnly,
  },
  'a WebAssembly.Module': {
    worker: 'module.exports = (code) => new WebAssembly.Instance(code).exports.add(2, 3)',
    host: (pool) => orRefused(pool.run(new WebAssembly.Module(ADD_WASM))),
    differs: threadsOnly,
  },
  'a KeyObject and a Blob': {
    worker: ECHO,
    async host(pool) {
      const echo = pool.run([crypto.createSecretKey(Buffer.from('key')), new Blob(['text'])]);
      return orRefused(echo.then(async ([key, blob]) => [String(key.export()), await blob.text()]));
    },
    differs: threadsOnly,
  },
  'a transferred web stream': {
    worker: 'module.exports = async (stream) => (await stream.getReader().read()).value',
    host(pool) {
      const stream = new ReadableStream({
        start: (controller) => {
          controller.enqueue('chunk');
          controller.close();
        },
      });
      return orRefused(pool.run(stream, { transferList: [stream] }));
    },
    differs: threadsOnly,
  },
};

async function outcomeOn(pool, host) {
  try {
    return await host(pool);
  } finally {
    await pool.destroy();
  }
}

for (const [name, { file = 'worker.js', asUrl, worker, options, host, differs }] of Object.entries(
  cases,
)) {
  test(`as on Piscina: ${name}`, async ({ write }) => {
    const filename = asUrl ? pathToFileURL(write(file, worker)).href : write(file, worker);
    const theirs = await outcomeOn(onPiscina(filename, options), host);
    for (const isolation of ISOLATIONS) {
      const ours = await outcomeOn(onPolypool(isolation, filename, options), host);
      if (differs && isolation in differs) {
        assert.deepEqual(ours, differs[isolation]);
        assert.notDeepEqual(ours, theirs);
        assert.ok(MANUAL.includes(differs.says), `the manual must say: ${differs.says}`);
      } else {
        assert.deepEqual(ours, theirs, isolation);
      }
    }
  });
}

test("the manual names each of Piscina's options and properties", async () => {
  const declarations = fs.readFileSync(
    require.resolve('piscina').replace(/main\.js$/, 'index.d.ts'),
    'utf8',
  );
  const options = [...declarations.matchAll(/^ {4}(\w+)\?:/gm)].map((match) => match[1]);
  const members = [...declarations.matchAll(/^ {4}(?:static )?(?:get )?(\w+)\(/gm)].map(
    (match) => match[1],
  );
  assert.ok(options.length > 20 && members.length > 20);
  const names = [...options, ...members].filter(
    (name) => !['constructor', 'Piscina'].includes(name),
  );
  assert.deepEqual(
    names.filter(
      (name) =>
        !new RegExp(`\`[^\`]*\\b${name}\\b[^\`]*\``).test(MANUAL.split('## From ProcessPool')[0]),
    ),
    [],
  );
});
