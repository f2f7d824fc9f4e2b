// An item of a map, as in items.py and items.lua. It notes its number in the file `log`, then does
// what the `plan` has for that number.
const fs = require('node:fs');

let log, plan;

function sleep(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

const runsOf = (n) => fs.readFileSync(log, 'utf8').match(new RegExp(`^${n}$`, 'gm')).length;

module.exports = (n) => {
  fs.appendFileSync(log, `${n}\n`);
  const action = plan[`item ${n}`];
  if (action === 'die' || (action === 'die once' && runsOf(n) === 1)) {
    process.kill(process.pid, 'SIGKILL');
  }
  if (action === 'throw') throw new Error('planned');
  if (action === 'dawdle') sleep(100);
  if (action === 'hang') sleep(Infinity);
  if (action?.startsWith('/')) fs.readFileSync(action);
  return 2 * n;
};

module.exports.__setup__ = (data) => {
  ({ log, plan } = data);
};
