'use strict';
// Carries out the orders on its stdin, all at once, and reports each one's end. See host.py.

const { setMaxListeners } = require('node:events');
const { existsSync } = require('node:fs');
const { createInterface } = require('node:readline');
const { setTimeout: sleep } = require('node:timers/promises');
const { Pool } = require('polypool');

/** @type {Map<string, Pool>} */
const pools = new Map();
/** @type {Map<number, AbortController>} */
const controllers = new Map();

/** @param {any} error */
const describe = ({ code = 'TP_SCRIPT_ERROR', pid, message }) => ({ code, pid, message });

/** @type {Record<string, (pool: Pool, order: any, add: Function) => unknown>} */
const calls = {
  open: (_, { pool, options }) => pools.set(pool, new Pool(options)),
  close: (pool) => pool.close({ timeout: 0 }),
  reload: (pool) => pool.reload(),
  stats(pool, _, add) {
    const { queued, running, sharedValues } = pool.stats();
    add([queued, running, sharedValues]);
  },
  async broadcast(pool, { script, items, options }, add) {
    add(await pool.broadcast(script, items[0], options));
  },
  async each(pool, { script, items, options }, add) {
    const tasks = items.map((item) => pool.run(script, item, options).catch(describe));
    for (const task of tasks) add(await task);
  },
  async map(pool, { script, items, options, take }, add) {
    for await (const got of pool.map(script, items, options)) {
      const value = got.error ? describe(got.error) : got.value;
      if ((options.settle ? add(value, got.index) : add(got)) === take) break;
    }
  },
  async stream(pool, { script, items, options, take, gate }, add) {
    for await (const value of pool.stream(script, items[0], options)) {
      if (add(value) === take) break;
      while (gate && !existsSync(gate)) await sleep(2);
    }
  },
};

/** @param {any} order */
async function carryOut(order) {
  const report = { id: order.id, values: [], positions: [], progress: [], lines: [] };
  const add = (value, position = report.values.length) => {
    report.positions.push(position);
    return report.values.push(value);
  };
  const pool = pools.get(order.pool);
  if (order.is_doomed) {
    controllers.set(order.id, new AbortController());
    order.options.signal = controllers.get(order.id).signal;
    setMaxListeners(0, order.options.signal);
  }
  if (order.listens) {
    order.options.onProgress = (message) => report.progress.push(message);
    order.options.onOutput = ({ text }) => report.lines.push(text);
  }
  let shared;
  try {
    if (order.share) {
      const { text, size, writable } = order.share;
      shared = pool.share({ text, bytes: Buffer.alloc(size) }, { writable });
      for (const item of order.items) item.shared = shared;
    }
    await calls[order.call](pool, order, add);
  } catch (error) {
    report.failure = describe(error);
  }
  shared?.close();
  controllers.delete(order.id);
  console.log(JSON.stringify(report));
}

createInterface({ input: process.stdin }).on('line', (line) => {
  const order = JSON.parse(line);
  if (order.call === 'cancel') controllers.get(order.id)?.abort();
  else carryOut(order);
});
