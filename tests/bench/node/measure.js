// Usage: measure.js CONTENDER MEASURE... Prints the figures as JSON.
const assert = require('node:assert/strict');
const { fork } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { monitorEventLoopDelay } = require('node:perf_hooks');
const contenders = require('./contenders.js');
const work = require('./work.js');

const percentile = (times, fraction) =>
  times.sort((a, b) => a - b)[Math.floor(times.length * fraction)];

async function add(pool, a) {
  if ((await pool.run({ a, b: 2 })) !== a + 2) throw new Error('wrong sum');
}

async function flood(pool, ms) {
  const start = performance.now();
  let [count, isOver] = [0, false];
  const lane = async () => {
    while (!isOver) {
      const a = count++;
      if ((await pool.run({ a, b: 2 })) !== a + 2) throw new Error('wrong sum');
      if (a % 64 === 0) isOver ||= performance.now() - start > ms;
    }
  };
  await Promise.all(Array.from({ length: 256 }, lane));
  return count / (performance.now() - start);
}

/** The time of each call, in ms, after a quarter as long again to warm up. */
async function timeEach(ms, call, check = () => {}) {
  const times = [];
  const from = performance.now() + ms / 4;
  while (performance.now() < from + ms || times.length < 7) {
    const start = performance.now();
    const result = await call(times.length);
    if (start > from) times.push(performance.now() - start);
    check(result);
  }
  return times;
}

function cpuMicros(pool) {
  const threads = [process.pid, ...(pool.pids?.() ?? [])].flatMap((pid) =>
    fs.readdirSync(`/proc/${pid}/task`).map((thread) => `/proc/${pid}/task/${thread}/schedstat`),
  );
  return threads.reduce((sum, file) => sum + parseInt(fs.readFileSync(file, 'utf8')) / 1000, 0);
}

async function cpuBound(pool, args) {
  const expected = new Map([...new Set(args)].map((arg) => [arg, work(arg)]));
  const runAll = pool.runAll ?? ((all) => Promise.all(all.map(pool.run)));
  await runAll(args.slice(0, 100));
  const start = performance.now();
  const results = await runAll(args);
  const ms = performance.now() - start;
  assert.deepEqual(
    results,
    args.map((arg) => expected.get(arg)),
  );
  return ms;
}

/** Rounds of work.js in about a millisecond; the benchmark's driver gives all the same number. */
const ONE_MS = Number(process.env.ROUNDS_PER_MS);

const measures = {
  throughput: async (pool) => (await flood(pool, 600), { throughput: await flood(pool, 700) }),
  async latency(pool) {
    const times = await timeEach(500, (a) => add(pool, a));
    return { latency: percentile(times, 0.5) * 1000, p99: percentile(times, 0.99) * 1000 };
  },
  async large(pool) {
    const bytes = require('node:crypto').randomBytes(16 << 20);
    return {
      large: percentile(
        await timeEach(
          500,
          () => pool.run(bytes),
          (echo) => assert.ok(bytes.equals(echo)),
        ),
        0.5,
      ),
    };
  },
  async records(pool) {
    const rows = Array.from({ length: 1000 }, (_, id) => ({
      id,
      name: `user ${id}`,
      score: id / 7,
      active: id % 2 === 0,
    }));
    return {
      records: percentile(
        await timeEach(
          500,
          () => pool.run(rows),
          (echo) => assert.deepEqual(echo, rows),
        ),
        0.5,
      ),
    };
  },
  async delay(pool) {
    const histogram = monitorEventLoopDelay({ resolution: 1 });
    histogram.enable();
    const start = performance.now();
    await flood(pool, 500);
    // A loop that never turned took no sample.
    return {
      delay: histogram.count > 0 ? histogram.percentile(99) / 1e6 : performance.now() - start,
    };
  },
  async trickle(pool) {
    const pace = async (count) => {
      for (let a = 0; a < count; a++)
        await new Promise((next) => setTimeout(next, 1)).then(() => add(pool, a));
    };
    await pace(200);
    const before = cpuMicros(pool);
    await pace(600);
    return { trickle: (cpuMicros(pool) - before) / 600 };
  },
  even: async (pool) => ({ even: await cpuBound(pool, Array(1000).fill(ONE_MS)) }),
  mixed: async (pool) => ({
    mixed: await cpuBound(
      pool,
      Array.from({ length: 1000 }, (_, i) => (i % 100 === 50 ? 100 : 1) * ONE_MS),
    ),
  }),
  cold: async (pool, start) => (await add(pool, 1), { cold: performance.now() - start }),
  calibrate() {
    work(1e8);
    const start = performance.now();
    return work(1e8) && { rounds: Math.round(1e8 / (performance.now() - start)) };
  },
};

function byHand() {
  const children = [0, 1].map(() => fork(`${__dirname}/by-hand-worker.js`));
  const half = (args, i) => args.slice((i * args.length) / 2, ((i + 1) * args.length) / 2);
  const runAll = async (args) =>
    (
      await Promise.all(
        children.map((child, i) => (child.send(half(args, i)), once(child, 'message'))),
      )
    ).flatMap(([results]) => results);
  return { runAll };
}

(async () => {
  const [name, ...wanted] = process.argv.slice(2);
  const start = performance.now();
  const pool = await (name === 'by hand' ? byHand : contenders[name])();
  const figures = {};
  for (const measure of wanted) Object.assign(figures, await measures[measure](pool, start));
  console.log(JSON.stringify(figures));
  process.exit();
})();
