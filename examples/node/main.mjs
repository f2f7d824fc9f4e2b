import { Pool } from 'polypool';

/** @param {string} name */
const script = (name) => new URL(`../scripts/${name}`, import.meta.url);

const pool = new Pool();
const [primes, similarity, words] = await Promise.all([
  pool.run(script('primes.js'), { below: 1_000_000 }),
  pool.run(script('similarity.py'), ['kitten', 'sitting']),
  pool.run(script('words.lua'), 'one pool for all', { timeout: 5000 }),
]);
console.log(`${primes} primes, similarity ${similarity}, ${words} words`);
await pool.close();
