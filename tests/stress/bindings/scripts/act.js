'use strict';
// Does what its argument says, and notes each run in the ledger. See plan.py for the acts.

const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');

const directory = process.env.STRESS_DIRECTORY;
const ledger = fs.openSync(`${directory}/ledger`, 'a');
const release = fs.readFileSync(`${directory}/release`, 'utf8');
let setting = 0;

/** @param {number} id */
const note = (id) => fs.writeSync(ledger, `${id} ${process.pid} ${release} ${setting}\n`);

/** @param {any} item */
function answer({ id, pad = '', shared }) {
  note(-id);
  return { id, text: shared ? `${pad}${shared.text}${shared.bytes.length}` : pad };
}

/** @param {any} item */
async function wait(item) {
  const task = polypool.currentTask();
  do await sleep(2);
  while (item.gate && !task.cancelled && !fs.existsSync(item.gate));
  return answer(item);
}

/** @param {any} item */
function perform(item) {
  const { act, id } = item;
  if (act === 'throw') throw new Error(`planned ${id}`);
  if (act === 'crash') process.exit(9);
  if (act === 'unfit') return perform;
  if (act === 'nap' || act === 'hold' || act === 'hang') return wait(item);
  if (act === 'deaf') Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  if (act === 'talk') {
    polypool.currentTask().progress(id);
    console.log(`line ${id}`);
  }
  return answer(item);
}

/** @param {any} item */
exports.act = (item) => {
  const isBare = typeof item === 'number';
  note(isBare ? item : item.id);
  return isBare ? -item : perform(item);
};

/** @param {any} item */
exports.stream = async function* (item) {
  note(item.id);
  for (let index = 0; index < item.count; index++) yield item.id + index;
  yield await perform(item);
};

/** @param {number} value */
exports.set = (value) => (setting = value);
