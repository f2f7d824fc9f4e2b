'use strict';

const { execFileSync, execFile, spawnSync } = require('node:child_process');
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
    const servers = [];
    const write = (name, text) => {
      const file = path.join(directory, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, text);
      return file;
    };
    /** Runs a command in the test's directory, and gives its `stdout` and `stderr`. */
    const command = (file, args, env) =>
      promisify(execFile)(file, args, {
        cwd: directory,
        timeout: 50_000,
        maxBuffer: 64 << 20,
        env: { ...process.env, NODE_TEST_CONTEXT: undefined, ...env },
      });
    const tools = {
      directory,
      write,
      command,
      node: (args, env) => command(process.execPath, args, env),
      newPool(options) {
        const pool = new Pool(options);
        cleanUps.push(() => pool.close({ timeout: 0 }));
        return pool;
      },
      /** The name of a shared pool that is stopped after the test. */
      newSharedName() {
        const name = `${path.basename(directory)}-${servers.length}`;
        servers.push(name);
        return name;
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
        const { stdout } = await tools.node([write(file, source), JS]);
        return stdout.trim().split(/\s+/);
      },
    };
    try {
      await body(tools);
    } finally {
      for (const cleanUp of cleanUps) await cleanUp();
      for (const name of servers) spawnSync('polypool', ['stop', '--shared', name]);
      fs.rmSync(directory, { recursive: true });
    }
  });
}

/** The same test where workers are processes, threads, and those of a shared pool. */
function testEachKind(name, body, kinds = ['process', 'thread', 'shared']) {
  for (const kind of kinds) {
    test(`${kind}: ${name}`, (tools) => {
      const place = () =>
        kind === 'shared' ? { shared: tools.newSharedName() } : { isolation: kind };
      return body({
        ...tools,
        kind,
        newPool: (options) => tools.newPool({ ...place(), ...options }),
      });
    });
  }
}

async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

/** For what gives no sign when it happens. The test's deadline ends the wait. */
async function eventually(isSo) {
  const deadline = Date.now() + 30_000;
  while (!(await isSo())) {
    if (Date.now() > deadline) throw new Error(`never so: ${isSo}`);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}

function collectGarbage() {
  require('node:v8').setFlagsFromString('--expose-gc');
  require('node:vm').runInNewContext('gc')();
}

const ISOLATIONS = ['process', 'thread'];

module.exports = {
  test,
  testEachKind,
  collect,
  eventually,
  collectGarbage,
  ISOLATIONS,
  JS,
  PYTHON,
  LUA,
};
