'use strict';
// pool.module, and what the type checker makes of a user's calls.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { inspect } = require('node:util');
const { test, JS, PYTHON } = require('./support.js');

const ROOT = path.join(__dirname, '..', '..');

test("a module's methods run its script's functions", async ({ newPool, newGate }) => {
  const pool = newPool();
  const tasks = await pool.module(pathToFileURL(JS));
  const { add } = tasks;
  assert.equal(await add({ a: 1, b: 2 }), 3);
  assert.equal(await tasks.default('echo'), 'echo');
  assert.equal(await pool.module(PYTHON).add({ a: 3, b: 4 }), 7);
  await assert.rejects(tasks.hold(newGate().path, { timeout: 1 }), { code: 'TP_TIMEOUT' });
  await assert.rejects(tasks.absent(), { code: 'TP_LOAD_FAILED', message: /"absent"/ });
  await assert.rejects(tasks.add(null, 'soon'), /options must be an object/);
  assert.throws(() => pool.module(7), /a script must be a path/);
  assert.deepEqual([JSON.stringify(tasks), `${tasks}`], ['{}', '[object Object]']);
  assert.match(inspect(tasks), /add/);
});

const SCRIPT = `
  export const VERSION = 3;
  export function __setup__(data: unknown) {}
  export async function resize(job: { pixels: Uint8Array; width: number }) { return job.width; }
  export const version = () => 'v' + polypool.currentTask()?.cancelled;
  export const greet = (name?: string) => 'hello ' + name;
  export const parse = (text: string) => JSON.parse(text);
  export const add = (a: number, b: number) => a + b;
  export function* count(last: number) { yield last; }`;

const PRELUDE = `
  import { Pool } from 'polypool';
  const pool = new Pool();
  const images = pool.module<typeof import('./images.mjs')>('images.mjs');
  const square = pool.module<typeof import('./square.cjs')>('square.cjs');
  const pixels = new Uint8Array(4);`;

const RIGHT = [
  'const width: number = await images.resize({ pixels, width: 2 }, { timeout: 500 })',
  'await images.resize({ pixels: pool.share(pixels), width: 2 })',
  'await images.resize(pool.share({ pixels, width: 2 }))',
  'const texts: string[] = [await images.version(), await images.greet(), await images.greet("you")]',
  'await images.version(undefined, { priority: 1 })',
  'await images.parse("1")',
  'const nine: number = await square.default(3)',
  'await pool.module("any.py").anything(1)',
  'pool.on("task", ({ runMs, status }) => status === "TP_OK" && runMs.toFixed())',
  'pool.once("workerExit", ({ reason }) => reason === "crash")',
  'const all: number[] = await pool.broadcast<number>("a.js", 1, { replay: true })',
  'pool.run("a.js", 1, { workerLimit: 1, context: { a: 1 }, onOutput: ({ text }) => text.trim() })',
  'new Pool({ isolation: "inline", context: () => ({ a: 1 }) }).stats({ interval: true }).scripts[0].run.max',
];

const WRONG = [
  'images.rezise({ pixels, width: 2 })',
  'images.resize({ pixels, width: "2" })',
  'images.resize({ pixels })',
  'images.resize({ pixels: pool.share("text"), width: 2 })',
  'images.resize()',
  'const text: string = await images.resize({ pixels, width: 2 })',
  'const unawaited: string = images.version()',
  'images.resize({ pixels, width: 2 }, { timout: 1 })',
  'images.version({ timeout: 1 })',
  'images.greet(1)',
  'images.VERSION',
  'images.__setup__(1)',
  'images.add(1)',
  'images.count(1)',
  'square.default("3")',
  'polypool.currentTask()?.canceled',
  'pool.on("worker_exit", () => {})',
  'pool.on("task", ({ reason }) => reason)',
  'pool.run("a.js", 1, { replay: true })',
  'pool.broadcast("a.js", 1, { key: 1 })',
  'new Pool({ context: { a: 1 } })',
];

test('tsc accepts right calls, and refuses each wrong one', async ({ write, node, directory }) => {
  write('images.mts', SCRIPT);
  write('square.cjs', '/** @param {number} n */\nmodule.exports = (n) => n * n;');
  const lines = [...PRELUDE.split('\n'), ...RIGHT, ...WRONG];
  write('main.mts', lines.join(';\n'));
  const compilerOptions = {
    strict: true,
    noEmit: true,
    allowJs: true,
    module: 'nodenext',
    target: 'es2022',
    lib: ['esnext'],
    types: ['node'],
    typeRoots: [path.join(ROOT, 'node_modules', '@types')],
  };
  write('tsconfig.json', JSON.stringify({ compilerOptions, files: ['main.mts'] }));
  fs.mkdirSync(path.join(directory, 'node_modules'));
  fs.symlinkSync(ROOT, path.join(directory, 'node_modules', 'polypool'));

  const tsc = path.join(ROOT, 'node_modules', '.bin', 'tsc');
  const { stdout } = await node([tsc, '--pretty', 'false']).catch((failure) => failure);
  const refused = [...stdout.matchAll(/^(\S+)\((\d+),\d+\): error.*/gm)].map(([all, file, line]) =>
    file === 'main.mts' ? lines[line - 1] : all,
  );
  assert.deepEqual([...new Set(refused)], WRONG, stdout);
});
