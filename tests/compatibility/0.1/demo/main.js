// Finds the longest passage that each source file of this repository repeats. The files are dealt
// out to three scripts, one in each language, through one pool.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { Pool } = require('polypool');

const root = path.join(__dirname, '..', '..');
const scripts = ['js', 'py', 'lua'].map((extension) => path.join(__dirname, `repeat.${extension}`));
const longestRepeat = require('./repeat.js');

const files = fs
  .readdirSync(path.join(root, 'core'), { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.cpp'))
  .sort()
  .map((name) => ({ name, bytes: fs.readFileSync(path.join(root, 'core', name)) }));

/**
 * @param {string} title
 * @param {import('polypool').PoolOptions} options
 */
async function timed(title, options) {
  const pool = new Pool({ ...options, preload: scripts });
  await pool.ready();
  const start = performance.now();
  const lengths = await Promise.all(files.map(({ bytes }, i) => pool.run(scripts[i % 3], bytes)));
  const seconds = (performance.now() - start) / 1000;
  console.log(`${title.padEnd(10)} ${seconds.toFixed(2)} s  ${pool.stats().slots} at a time`);
  await pool.close();
  return { seconds, lengths };
}

async function main() {
  console.log(
    `The longest repeated passage in ${files.length} files, in JavaScript, Python and Lua\n`,
  );
  const serial = await timed('serial', { preset: 'single' });
  const pooled = await timed('pool', {});

  const expected = files.map(({ bytes }) => longestRepeat(bytes));
  assert.deepEqual([serial.lengths, pooled.lengths], [expected, expected]);
  const most = Math.max(...expected);
  console.log(
    `\nThe pool was ${(serial.seconds / pooled.seconds).toFixed(1)} times as fast, and all answers agree.`,
  );
  console.log(`core/${files[expected.indexOf(most)].name} repeats the most: ${most} bytes.`);
}

void main();
