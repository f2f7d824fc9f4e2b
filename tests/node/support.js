'use strict';

const { execFileSync, execFile } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const nodeTest = require('node:test');
const { promisify } = require('node:util');
const { Pool } = require('polypool');

const [JS, PYTHON, LUA] = ['js', 'py', 'lua'].map((extension) =>
  path.join(__dirname, '..', 'scripts', `tasks.${extension}`),
);

/** A test with a deadline, and with tools that clean up after it. */
function test(name, body) {
  nodeTest(name, { timeout: 60_000 }, async () => {
    const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'polypool-test-'));
    const cleanUps = [];
    const write = (file, text) => (
      fs.writeFileSync(path.join(directory, file), text),
      path.join(directory, file)
    );
    const tools = {
      directory,
      write,
      newPool(options) {
        const pool = new Pool(options);
        cleanUps.push(() => pool.close({ timeout: 0 }));
        return pool;
      },
      /** A FIFO that a task opens and reads. See tests/scripts/tasks.js. */
      newGate() {
        const fifo = path.join(directory, `gate-${cleanUps.length}`);
        execFileSync('mkfifo', [fifo]);
        let end;
        cleanUps.unshift(async () => (await end)?.close());
        const reached = () => (end ??= fs.promises.open(fifo, 'w'));
        return { path: fifo, reached, open: async () => (await reached()).close() };
      },
      /** Runs a program to its end, and gives the words that it printed. */
      async program(source, file = 'program.js') {
        const { stdout } = await promisify(execFile)(process.execPath, [write(file, source), JS], {
          timeout: 50_000,
          env: { ...process.env, NODE_TEST_CONTEXT: undefined },
        });
        return stdout.trim().split(/\s+/);
      },
    };
    try {
      await body(tools);
    } finally {
      for (const cleanUp of cleanUps) await cleanUp();
      fs.rmSync(directory, { recursive: true });
    }
  });
}

async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

module.exports = { test, collect, JS, PYTHON, LUA };
