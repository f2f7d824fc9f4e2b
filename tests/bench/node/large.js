// Measures of large values.
const assert = require('node:assert/strict');
const { randomBytes, randomFillSync } = require('node:crypto');
const { medianTime } = require('./timing.js');

const SIZE = 16 << 20;
const WARM_UP_CALLS = 12;

const bytesOf = (view) => Buffer.from(view.buffer, view.byteOffset, view.byteLength);

async function echo(pool, value, isSame) {
  // Until the collector has run, each call touches fresh memory. What that costs on a virtual
  // machine depends on what the contender before has left behind.
  for (let call = 0; call < WARM_UP_CALLS; call++) await pool.run(value);
  return medianTime(
    250,
    () => pool.run(value),
    (result) => assert.ok(isSame(result)),
  );
}

const echoView = (pool, view) => echo(pool, view, (back) => bytesOf(view).equals(bytesOf(back)));

module.exports = {
  buffer: async (pool) => ({ Buffer: await echoView(pool, randomBytes(SIZE)) }),

  async typed(pool) {
    const numbers = randomFillSync(new Int32Array(SIZE / 4));
    return { 'typed array': await echoView(pool, numbers) };
  },

  async string(pool) {
    const text = randomBytes(25e6).toString('hex');
    return { string: await echo(pool, text, (result) => result === text) };
  },

  async records(pool) {
    const rows = Array.from({ length: 1000 }, (_, id) => ({
      id,
      name: `user ${id}`,
      score: id / 7,
      active: id % 2 === 0,
    }));
    const check = (result) => assert.deepEqual(result, rows);
    return { records: await medianTime(300, () => pool.run(rows), check) };
  },

  async handover(pool) {
    const roundTrip = pool.handover(new Uint8Array(SIZE));
    if (!roundTrip) return { handover: null };
    let marks = 0;
    const check = (bytes) => {
      marks++;
      assert.equal(bytes[SIZE - 1], marks % 256);
    };
    return { handover: (await medianTime(400, roundTrip, check)) * 1000 };
  },
};
