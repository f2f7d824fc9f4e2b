// Measures of tasks that carry almost nothing.
const fs = require('node:fs');
const { monitorEventLoopDelay } = require('node:perf_hooks');
const { setTimeout: sleep } = require('node:timers/promises');
const { percentile, timeEach } = require('./timing.js');

async function add(pool, a) {
  if ((await pool.run({ a, b: 2 })) !== a + 2) throw new Error('wrong sum');
}

/** Thousands of tasks a second, with 256 in flight. */
async function flood(run, ms) {
  const start = performance.now();
  let count = 0;
  let isOver = false;
  const lane = async () => {
    while (!isOver) {
      const a = count++;
      if ((await run({ a, b: 2 })) !== a + 2) throw new Error('wrong sum');
      if (a % 64 === 0) isOver ||= performance.now() - start > ms;
    }
  };
  await Promise.all(Array.from({ length: 256 }, lane));
  return count / (performance.now() - start);
}

async function warmFlood(pool, run) {
  await add(pool, 1);
  await flood(run, 500);
  return flood(run, 350);
}

async function mapRate(pool, count) {
  const args = Array.from({ length: count }, (_, a) => ({ a, b: 2 }));
  const start = performance.now();
  let given = 0;
  for await (const sum of pool.map(args)) {
    if (sum !== given + 2) throw new Error('wrong sum');
    given++;
  }
  if (given !== count) throw new Error('lost items');
  return count / (performance.now() - start);
}

function cpuMicros(pool) {
  const threads = [process.pid, ...(pool.pids?.() ?? [])].flatMap((pid) =>
    fs.readdirSync(`/proc/${pid}/task`).map((thread) => `/proc/${pid}/task/${thread}/schedstat`),
  );
  return threads.reduce((sum, file) => sum + parseInt(fs.readFileSync(file, 'utf8')) / 1000, 0);
}

module.exports = {
  throughput: async (pool) => ({ throughput: await warmFlood(pool, pool.run) }),

  async options(pool) {
    let serial = 0;
    const withOptions = (arg) => {
      serial++;
      return pool.runWith(arg, { key: `user ${serial}`, timeout: 60000 + serial });
    };
    await warmFlood(pool, pool.run);
    return {
      'with options': await warmFlood(pool, withOptions),
      'without options': await flood(pool.run, 350),
    };
  },

  async events(pool) {
    const without = await warmFlood(pool, pool.run);
    if (!pool.on) return { 'with events': null, 'without events': without };
    let runMs = 0;
    pool.on('task', (task) => (runMs += task.runMs));
    const listening = await warmFlood(pool, pool.run);
    if (!(runMs > 0)) throw new Error('no events');
    return { 'with events': listening, 'without events': without };
  },

  async map(pool) {
    const estimate = await mapRate(pool, 100000);
    return { map: await mapRate(pool, Math.min(1e6, Math.ceil(estimate * 400))) };
  },

  async latency(pool) {
    const times = await timeEach(220, (a) => add(pool, a));
    return { latency: percentile(times, 0.5) * 1000, p99: percentile(times, 0.99) * 1000 };
  },

  async delay(pool) {
    await add(pool, 1);
    await flood(pool.run, 300);
    const histogram = monitorEventLoopDelay({ resolution: 1 });
    histogram.enable();
    const start = performance.now();
    await flood(pool.run, 300);
    // A loop that never turned took no sample.
    if (histogram.count === 0) return { delay: performance.now() - start };
    return { delay: histogram.percentile(99) / 1e6 };
  },

  async trickle(pool) {
    async function pace(count) {
      for (let a = 0; a < count; a++) {
        await sleep(1);
        await add(pool, a);
      }
    }
    await pace(100);
    const before = cpuMicros(pool);
    await pace(300);
    return { trickle: (cpuMicros(pool) - before) / 300 };
  },

  async cold(pool, start) {
    await add(pool, 1);
    return { cold: performance.now() - start };
  },
};
