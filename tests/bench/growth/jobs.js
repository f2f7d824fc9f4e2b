// Usage: jobs.js JOB COUNT. Prints the job's seconds, on a warm pool.
const assert = require('node:assert/strict');
const { Pool } = require('polypool');

const WORK = require.resolve('../node/work.js');

const jobs = {
  async tasks(pool, length) {
    const sums = await Promise.all(Array.from({ length }, (_, a) => pool.run(WORK, { a, b: 2 })));
    assert.ok(sums.every((sum, a) => sum === a + 2));
  },

  async records(pool, length) {
    const rows = Array.from({ length }, (_, id) => ({ id, name: `user ${id}` }));
    const echo = await pool.run(WORK, rows);
    assert.ok(rows.every((row, id) => row.name === echo[id].name));
  },
};

async function main(name, count) {
  const pool = new Pool({ coreWorkers: 2 });
  await jobs[name](pool, 5000);
  const start = performance.now();
  await jobs[name](pool, Number(count));
  console.log((performance.now() - start) / 1000);
  await pool.close();
}

main(...process.argv.slice(2));
