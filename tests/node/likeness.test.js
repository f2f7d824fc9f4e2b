'use strict';
// A worker is like its host.

const assert = require('node:assert/strict');
const path = require('node:path');
const { isWorker, Pool } = require('polypool');
const { test, ISOLATIONS, JS } = require('./support.js');

/** A program that prints what `script` gives in each isolation. */
const hostOf = (script, options = {}) => `
  (async () => {
    for (const isolation of ${JSON.stringify(ISOLATIONS)}) {
      const pool = new (require('polypool').Pool)({ isolation, ...${JSON.stringify(options)} });
      console.log(JSON.stringify(await pool.run(${JSON.stringify(script)})));
      await pool.close();
    }
  })();`;
const lines = ({ stdout }) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const twice = (value) => [value, value];

test("it gets the host's loaders and arguments, unless execArgv replaces them", async ({
  write,
  node,
}) => {
  write('required.cjs', 'globalThis.required = true');
  write('imported.mjs', 'globalThis.imported = true');
  write(
    'a.js',
    'module.exports = () => [globalThis.required, globalThis.imported, process.argv.slice(2)]',
  );
  const flags = [
    '--require',
    './required.cjs',
    '--import=./imported.mjs',
    '--max-old-space-size=300',
  ];
  const inherited = await node([...flags, write('main.js', hostOf('a.js')), 'one', '--two']);
  assert.deepEqual(lines(inherited), twice([true, true, ['one', '--two']]));
  const replaced = write('main.js', hostOf('a.js', { execArgv: ['--require', './required.cjs'] }));
  assert.deepEqual(lines(await node([...flags, replaced])), twice([true, null, []]));
});

test('it does not repeat what the host was told to run', async ({ write, node }) => {
  write('required.cjs', 'globalThis.required = true');
  write('a.js', 'module.exports = () => globalThis.required');
  const asModule = `import { createRequire } from 'module'; const require = createRequire(process.cwd() + '/'); ${hostOf('a.js')}`;
  for (const args of [
    ['-e', hostOf('a.js')],
    [`--eval=${hostOf('a.js')}`],
    ['--max-old-space-size=300', '--input-type', 'module', '-e', asModule],
  ]) {
    assert.deepEqual(lines(await node(['-r', './required.cjs', ...args])), twice(true));
  }
});

test('under tsx, it loads TypeScript', async ({ write, node }) => {
  write('sum.tsx', 'enum N { One = 1 }\nexport default (): number => N.One + 1;');
  const host = write(
    'host.ts',
    "import { run } from 'polypool';\nrun<number>('./sum').then(console.log);",
  );
  assert.equal((await node([require.resolve('tsx/cli'), host])).stdout, '2\n');
});

test('under --inspect, it gets a port of its own', async ({ write, node }) => {
  write('a.js', "module.exports = () => require('inspector').url()");
  const source = `
    const port = (url) => Number(new URL(url).port);
    require('polypool').run('a.js').then((url) => console.log(port(url) !== port(require('inspector').url())));`;
  const server = require('node:net').createServer().listen(0, '127.0.0.1');
  await require('node:events').once(server, 'listening');
  const flag = `--inspect=127.0.0.1:${server.address().port}`;
  await new Promise((resolve) => server.close(resolve));
  assert.equal((await node([flag, write('main.js', source)])).stdout, 'true\n');
});

for (const isolation of ISOLATIONS) {
  test(`${isolation}: env adds variables, and resourceLimits bounds the heap`, async ({
    newPool,
    write,
  }) => {
    const resourceLimits = { maxOldGenerationSizeMb: 40, maxYoungGenerationSizeMb: 6 };
    const pool = newPool({ isolation, env: { COLOUR: 'red', UNSET: undefined }, resourceLimits });
    const env = (name) => pool.run(JS, name, { name: 'env' });
    assert.deepEqual([await env('COLOUR'), await env('PATH')], ['red', process.env.PATH]);
    const heap = write(
      'a.js',
      "module.exports = () => require('v8').getHeapStatistics().heap_size_limit",
    );
    assert.equal(await pool.run(heap), 46 << 20);
  });

  test(`${isolation}: isWorker tells a worker from its host`, async ({ newPool, write }) => {
    const early = write('early.js', "globalThis.early = require('polypool').isWorker");
    const script = write('a.js', "module.exports = () => [early, require('polypool').isWorker]");
    const pool = newPool({ isolation, execArgv: ['--require', early] });
    assert.deepEqual([isWorker, ...(await pool.run(script))], [false, true, true]);
  });
}

test('wrong resourceLimits are refused by name', () => {
  for (const resourceLimits of [5, { maxOldGenerationSizeMb: '9' }, { heap: 1 }])
    assert.throws(() => new Pool({ resourceLimits }), {
      code: 'TP_INVALID',
      message: /resourceLimits/,
    });
});

test('a path resolves as require resolves it', async ({ newPool, write, directory }) => {
  write('bare.js', 'module.exports = () => 1');
  write('folder/index.js', 'module.exports = () => 2');
  write('package/package.json', '{"main": "lib/entry.cjs"}');
  write('package/lib/entry.cjs', 'module.exports = () => 3');
  const pool = newPool({ preload: [path.join(directory, 'bare')] });
  await pool.ready();
  const run = (name) => pool.run(path.join(directory, name));
  assert.deepEqual(await Promise.all(['bare', 'folder', 'package'].map(run)), [1, 2, 3]);
  await assert.rejects(run('absent'), { code: 'TP_LOAD_FAILED', message: /absent/ });
});

test('a relative path follows the working directory', async ({ write, program }) => {
  for (const name of ['one', 'two']) write(`${name}/a.js`, `module.exports = () => '${name}'`);
  const output = await program(`
    const pool = new (require('polypool').Pool)();
    const runIn = (name) => { process.chdir(__dirname + '/' + name); return pool.run('a.js'); };
    Promise.all(['one', 'two'].map(runIn)).then((all) => console.log(...all));`);
  assert.deepEqual(output, ['one', 'two']);
});

test('a file that branches on isMainThread is stopped, and told of isWorker', async ({
  program,
}) => {
  for (const start of ['go()', 'setTimeout(go, 1)', 'go().catch(() => {})']) {
    const output = await program(`
      const { isWorker, run } = require('polypool');
      const go = () => run(__filename).catch((error) => {
        if (isWorker) throw error;
        console.log(error.code, /isWorker/.test(error.message));
      });
      if (require('worker_threads').isMainThread) ${start};
      else module.exports = () => 1;`);
    assert.deepEqual(output, ['TP_LOAD_FAILED', 'true']);
  }
});

test('on a terminal, stdout is a terminal stream', async ({ write, command }) => {
  write(
    'a.js',
    `module.exports = () => {
      process.stdout.clearLine(0);
      process.stdout.cursorTo(0);
      return [process.stdout.getColorDepth() > 0, process.stderr.getWindowSize().length];
    }`,
  );
  const inTerminal = 'import pty, sys; pty.spawn(sys.argv[1:], stdin_read=lambda fd: b"")';
  const host = write('main.js', hostOf('a.js'));
  const { stdout } = await command('python3', ['-c', inTerminal, process.execPath, host]);
  assert.equal(stdout, '\x1b[2K\x1b[1G[true,2]\r\n'.repeat(2));
});

test('long lines from two workers never tear', async ({ write, node }) => {
  write(
    'a.js',
    'module.exports = (c) => { for (let i = 0; i < 200; i++) console.log(c.repeat(20_000)); }',
  );
  const source = `
    const pool = new (require('polypool').Pool)({ coreWorkers: 2, preload: ['a.js'] });
    pool.ready().then(() => Promise.all(['a', 'b'].map((c) => pool.run('a.js', c))));`;
  const printed = (await node(['-e', source])).stdout.trim().split('\n');
  assert.equal(printed.filter((line) => /^(a{20000}|b{20000})$/.test(line)).length, 400);
});
