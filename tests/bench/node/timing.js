const percentile = (times, fraction) =>
  times.sort((a, b) => a - b)[Math.floor(times.length * fraction)];

/** The time of each call, in ms, after a third as long again, and a call, to warm up. */
async function timeEach(ms, call, check = () => {}) {
  async function repeat(duration, atLeast) {
    const times = [];
    const end = performance.now() + duration;
    while (performance.now() < end || times.length < atLeast) {
      const start = performance.now();
      const result = await call(times.length);
      times.push(performance.now() - start);
      check(result);
    }
    return times;
  }
  await repeat(ms / 3, 1);
  return repeat(ms, 3);
}

const medianTime = async (ms, call, check) => percentile(await timeEach(ms, call, check), 0.5);

module.exports = { percentile, timeEach, medianTime };
