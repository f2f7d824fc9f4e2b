'use strict';
const fs = require('node:fs');

const ledger = fs.openSync(process.env.STRESS_LEDGER, 'a');

module.exports = ([id, hangs, text]) => {
  fs.writeSync(ledger, `${id}\n`);
  if (hangs) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  return [2 * id, text];
};
