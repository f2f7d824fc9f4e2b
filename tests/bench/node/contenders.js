// Each starts two workers, and gives `run`, which makes one task of one call. A pool with more
// to offer also gives `map` and `handover`.
const { fork, spawn } = require('node:child_process');
const { once } = require('node:events');
const path = require('node:path');
const { createInterface } = require('node:readline');

const file = (name) => path.join(__dirname, name);
const TWO = { minThreads: 2, maxThreads: 2, filename: file('work.js') };

function polypool(script, options) {
  const pool = new (require('polypool').Pool)({ coreWorkers: 2, ...options });
  return {
    run: (arg) => pool.run(script, arg),
    runWith: (arg, taskOptions) => pool.run(script, arg, taskOptions),
    map: (args) => pool.map(script, args),
    // Release 0.1 has no events.
    on: pool.on?.bind(pool),
    pids: () => pool.stats().pids,
    handover(bytes) {
      if (!pool.share) return null;
      const shared = pool.share(bytes, { writable: true });
      const marker = file('mark.js');
      return async () => {
        await pool.run(marker, shared);
        return shared.value;
      };
    },
  };
}

function piscina(options) {
  const pool = new (require('piscina'))({ ...TWO, ...options });
  return {
    run: (arg) => pool.run(arg),
    handover(bytes) {
      const filename = file('piscina-mark.js');
      return async () => {
        const buffer = await pool.run(bytes, { filename, transferList: [bytes.buffer] });
        bytes = new Uint8Array(buffer);
        return bytes;
      };
    },
  };
}

async function tinypool(options) {
  const pool = new (await import('tinypool')).Tinypool({ ...TWO, ...options });
  return { run: (arg) => pool.run(arg) };
}

module.exports = {
  polypool: () => polypool(file('work.js')),
  'polypool threads': () => polypool(file('work.js'), { isolation: 'thread' }),
  'polypool shared': () => polypool(file('work.js'), { shared: 'bench' }),
  'polypool to Python': () => polypool(file('../python/work.py')),

  Piscina: () => piscina(),
  'Piscina pipelined': () => piscina({ concurrentTasksPerWorker: 128 }),
  tinypool: () => tinypool(),
  'tinypool pipelined': () => tinypool({ concurrentTasksPerWorker: 128 }),
  poolifier() {
    const pool = new (require('poolifier').FixedThreadPool)(2, file('poolifier-worker.js'), {
      enableEvents: false,
    });
    return { run: (arg) => pool.execute(arg) };
  },
  workerpool() {
    const pool = require('workerpool').pool(file('workerpool-worker.js'), {
      minWorkers: 2,
      maxWorkers: 2,
    });
    return { run: (arg) => pool.exec('work', [arg]) };
  },

  'by hand'() {
    const children = [0, 1].map(() => fork(file('by-hand-worker.js')));
    async function runAll(args) {
      const middle = args.length / 2;
      children[0].send(args.slice(0, middle));
      children[1].send(args.slice(middle));
      const answers = await Promise.all(children.map((child) => once(child, 'message')));
      return answers.flatMap(([results]) => results);
    }
    return { runAll };
  },

  'JSON lines'() {
    const children = [0, 1].map(() => {
      const { stdin, stdout } = spawn('python3', [file('../python/json_lines.py')], {
        stdio: ['pipe', 'pipe', 'inherit'],
      });
      const waiting = [];
      createInterface({ input: stdout }).on('line', (line) => waiting.shift()(JSON.parse(line)));
      return { stdin, waiting };
    });
    const run = (arg) =>
      new Promise((resolve) => {
        const { stdin, waiting } =
          children[+(children[1].waiting.length < children[0].waiting.length)];
        waiting.push(resolve);
        if (!stdin.writableCorked) {
          stdin.cork();
          process.nextTick(() => stdin.uncork());
        }
        stdin.write(`${JSON.stringify(arg)}\n`);
      });
    return { run };
  },
};
