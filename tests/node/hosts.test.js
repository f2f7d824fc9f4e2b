'use strict';
// The package inside different kinds of Node program.

const assert = require('node:assert/strict');
const { test, LUA, JS } = require('./support.js');

test('pending tasks keep the process alive, and an idle pool does not', async ({ program }) => {
  const output = await program(
    `
    import { Pool, run } from 'polypool';
    for (const isolation of ['process', 'thread']) new Pool({ isolation }).run(process.argv[2], 1).then(console.log);
    run(process.argv[2], 1).then(console.log);`,
    'program.mjs',
  );
  assert.deepEqual(output, ['1', '1', '1']);
});

test('inside worker_threads, each gets its own results from one global pool', async ({
  program,
}) => {
  const output = await program(`
    const { Worker, isMainThread, threadId } = require('node:worker_threads');
    const { Pool, run, globalPool } = require('polypool');
    const script = process.argv[2];
    if (isMainThread) {
      for (const _ of [1, 2]) new Worker(__filename, { argv: [script] });
      process.on('exit', () => console.log(globalPool().stats().completed));
    }
    const calls = Array.from({ length: 100 }, () => run(script, threadId));
    Promise.all([...calls, new Pool().run(script, threadId)]).then((ids) => console.log(ids.every((id) => id === threadId)));`);
  assert.deepEqual(output, ['true', 'true', 'true', '300']);
});

test('inside cluster workers', async ({ program }) => {
  const output = await program(`
    const cluster = require('node:cluster');
    if (cluster.isPrimary) cluster.fork();
    else require('polypool').run(process.argv[2], 'ok').then(console.log).then(() => cluster.worker.disconnect());`);
  assert.deepEqual(output, ['ok']);
});

test('a pool that nothing refers to closes', async ({ program }) => {
  const output = await program(`
    require('node:v8').setFlagsFromString('--expose-gc');
    const gc = require('node:vm').runInNewContext('gc');
    new (require('polypool').Pool)().run(process.argv[2], null, { name: 'pid' }).then(async (pid) => {
      while (require('node:fs').existsSync('/proc/' + pid)) await new Promise((next) => setTimeout(next, 5)).then(() => gc());
      console.log('closed');
    });`);
  assert.deepEqual(output, ['closed']);
});

test('under a bundler, the error says to mark it external', async ({ program }) => {
  const bundle = (options) =>
    require('esbuild').buildSync({
      stdin: {
        contents: "require('polypool').run(process.argv[2], 'ok').then(console.log)",
        resolveDir: __dirname,
      },
      alias: options.external ? {} : { polypool: require.resolve('polypool') },
      bundle: true,
      platform: 'node',
      write: false,
      logLevel: 'error',
      ...options,
    }).outputFiles[0].text;
  await assert.rejects(program(bundle({})), /Mark "polypool" as external/);
  await assert.rejects(
    program(bundle({ format: 'esm' }), 'program.mjs'),
    /Mark "polypool" as external/,
  );
  assert.deepEqual(await program(bundle({ external: ['polypool'] })), ['ok']);
});

test('the chosen FFI layer is the one that is loaded', async () => {
  const isLoaded = (name) =>
    Object.keys(require.cache).some((file) => file.includes(`/node_modules/${name}/`));
  const usesKoffi = process.env.POLYPOOL_FFI !== 'ffi-napi';
  assert.deepEqual([isLoaded('koffi'), isLoaded('ffi-napi')], [usesKoffi, !usesKoffi]);
});

test('a package with a library of its own needs no FFI', async ({ node }) => {
  const source = `require('polypool').run(process.argv[1], 1).then(() => {
    const binaries = Object.keys(require.cache).filter((file) => file.endsWith('.node'));
    console.log(...binaries.map((file) => path.basename(file)));
  })`;
  const { stdout } = await node(['-e', source, JS], { POLYPOOL_FFI: '' });
  assert.equal(stdout, 'addon.node\n');
});

test('a package without a library says what to install', async ({ node }) => {
  const source = `require(${JSON.stringify(require.resolve('../../bindings/node'))})`;
  await assert.rejects(node(['-e', source], { LD_LIBRARY_PATH: '' }), /no package of polypool for/);
});

test("the host's own child processes still work", async ({ newPool }) => {
  const { execFile, spawnSync } = require('node:child_process');
  const pool = newPool();
  const exitCode = () =>
    new Promise((resolve) => execFile('sh', ['-c', 'exit 7'], (error) => resolve(error.code)));
  const death = () => pool.run(LUA, 3, { name: 'exit' }).catch((error) => error.exitCode);
  assert.deepEqual(await Promise.all([exitCode(), death(), exitCode(), death()]), [7, 3, 7, 3]);
  assert.equal(spawnSync('true').status, 0);
});

test('what a thread prints is out before its result', async ({ program, write }) => {
  const script = write('print.js', "module.exports = () => console.log('first')");
  const output = await program(`
    new (require('polypool').Pool)({ isolation: 'thread' }).run(${JSON.stringify(script)}).then(() => console.log('second'));`);
  assert.deepEqual(output, ['first', 'second']);
});
