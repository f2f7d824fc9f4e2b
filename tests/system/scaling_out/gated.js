// Says who runs it, then waits until the file `open` exists.
const { existsSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { setTimeout } = require('node:timers/promises');

module.exports = async ({ folder, n }) => {
  writeFileSync(join(folder, `started-${process.ppid}-${process.pid}`), '');
  while (!existsSync(join(folder, 'open'))) await setTimeout(5);
  return { square: n * n, host: process.ppid };
};
