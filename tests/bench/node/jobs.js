// Measures of tasks that do real work.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { medianTime } = require('./timing.js');
const work = require('./work.js');

const PACKAGES = path.join(__dirname, '../../../node_modules');
/** Rounds of work.js in about a millisecond; the benchmark's driver gives all the same number. */
const ONE_MS = Number(process.env.ROUNDS_PER_MS);

async function timeAll(pool, args, warmUp) {
  const runAll = pool.runAll ?? ((all) => Promise.all(all.map((arg) => pool.run(arg))));
  await runAll(args.slice(0, warmUp));
  const start = performance.now();
  const results = await runAll(args);
  return { ms: performance.now() - start, results };
}

async function cpuBound(pool, args) {
  const expected = new Map([...new Set(args)].map((arg) => [arg, work(arg)]));
  const { ms, results } = await timeAll(pool, args, 50);
  assert.deepEqual(
    results,
    args.map((arg) => expected.get(arg)),
  );
  return ms;
}

/** The 400 smallest modules, above 500 bytes, of some installed packages. */
function sources() {
  const files = ['eslint/lib', 'ajv/lib', 'bullmq/dist', 'ioredis/built', 'semver'].flatMap(
    (folder) =>
      fs
        .readdirSync(path.join(PACKAGES, folder), { recursive: true })
        .filter((name) => name.endsWith('.js'))
        .map((name) => fs.readFileSync(path.join(PACKAGES, folder, name), 'utf8'))
        .filter((text) => text.length > 500),
  );
  assert.ok(files.length >= 400);
  return files.sort((a, b) => a.length - b.length).slice(0, 400);
}

module.exports = {
  even: async (pool) => ({ even: await cpuBound(pool, Array(500).fill(ONE_MS)) }),

  async mixed(pool) {
    const args = Array.from({ length: 500 }, (_, i) => (i % 125 === 60 ? 100 : 1) * ONE_MS);
    return { mixed: await cpuBound(pool, args) };
  },

  calibrate() {
    work(1e8);
    const start = performance.now();
    return work(1e8) && { rounds: Math.round(1e8 / (performance.now() - start)) };
  },

  async minify(pool) {
    const args = sources().map((minify) => ({ minify }));
    const { ms, results } = await timeAll(pool, args, 8);
    for (let i = 0; i < args.length; i += 80) assert.equal(results[i], work(args[i]));
    return { minify: ms };
  },

  async ast(pool) {
    const arg = { parse: fs.readFileSync(require.resolve('acorn'), 'utf8') };
    const expected = JSON.stringify(work(arg));
    const check = (tree) => assert.ok(JSON.stringify(tree) === expected);
    return { ast: await medianTime(500, () => pool.run(arg), check) };
  },
};
