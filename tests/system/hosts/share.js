// Usage: share.js SCRIPT SIZE. Uses shared values on the global pool, and prints what it sees.
// It keeps them until its stdin gives a line, and lives until its stdin ends.
const { globalPool } = require('polypool');

async function main(script, size) {
  const pool = globalPool();
  const bytes = Buffer.alloc(size, 1);
  bytes[size - 1] = 2;
  const table = pool.share({ name: 'table', bytes });
  const describe = (id) => pool.run(script, { id, inside: [table] }, { name: 'describe' });
  console.log(await describe(7));
  await pool.run(script, table, { name: 'scribble' });
  console.log(await describe(8));

  const counts = pool.share(Buffer.alloc(100), { writable: true });
  counts.value[0] = 40;
  const items = Array.from({ length: 100 }, (_, index) => ({ bytes: counts, index }));
  for await (const nothing of pool.map(script, items, { name: 'increment' })) void nothing;
  console.log([...counts.value].join(' '));

  const lines = require('node:readline').createInterface({ input: process.stdin });
  await require('node:events').once(lines, 'line');
  table.close();
  counts.close();
  console.log(await describe(9).catch((error) => error.message));
}

main(process.argv[2], Number(process.argv[3]));
