const fs = require('node:fs');

module.exports = () => process.pid;

// Once the worker is idle.
module.exports.block_in_a_timer = (gate) => {
  setTimeout(() => fs.readFileSync(gate), 20);
  return process.pid;
};
