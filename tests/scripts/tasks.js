// The same functions as in tasks.py and tasks.lua. A gate is a FIFO: opening it tells the test that
// the task has started, and reading it waits until the test lets go.
const fs = require('node:fs');
const { currentTask } = require('polypool');

let calls = 0;
let setUpWith;
const kept = [];
const touch = (gate) => fs.closeSync(fs.openSync(gate, 'r'));

module.exports = Object.assign((arg) => arg, {
  __setup__(data) {
    if (data?.refuse) throw new Error('setup refused');
    setUpWith = data;
  },
  __teardown__() {
    if (setUpWith?.farewell) fs.appendFileSync(setUpWith.farewell, 'js\n');
  },
  setup_data: () => setUpWith,
  add: ({ a, b }) => a + b,
  pid: () => process.pid,
  count: () => ++calls,
  env: (name) => process.env[name],
  cwd: () => process.cwd(),
  hold(gate) {
    fs.readFileSync(gate);
    return process.pid;
  },
  async hold_async(gate) {
    await fs.promises.readFile(gate);
    return process.pid;
  },
  endless(gate) {
    touch(gate);
    for (;;);
  },
  until_cancelled(gate) {
    touch(gate);
    while (!currentTask().cancelled);
  },
  subprocess(gate) {
    require('node:child_process').spawnSync('cat', [gate]);
  },
  fail(message) {
    throw Object.assign(new RangeError(message), { detail: 7 });
  },
  picky: (n) => (n === 3 ? module.exports.fail('not three') : n * 2),
  exit: (code) => process.exit(code),
  segfault: () => process.kill(process.pid, 'SIGSEGV'),
  exit_once(marker) {
    if (fs.existsSync(marker)) return 'second try';
    fs.writeFileSync(marker, '');
    process.exit(1);
  },
  chatter(lines) {
    for (let i = 0; i < lines; i++) console.log('x'.repeat(99));
    process.stderr.write('no newline');
    return fs.readFileSync(0, 'utf8');
  },
  unsendable: () => ({ items: [{ callback() {} }] }),
  report(steps) {
    for (let i = 1; i <= steps; i++) currentTask().progress(i);
    return 'done';
  },
  *numbers(last) {
    for (calls = 1; calls <= last; calls++) yield calls;
    throw new RangeError('out of numbers');
  },
  hoard(megabytes) {
    for (let i = 0; i < megabytes; i++) kept.push(Buffer.alloc(1 << 20, 1));
    return process.pid;
  },
});
