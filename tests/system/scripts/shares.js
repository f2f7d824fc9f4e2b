// The same functions as in shares.py and shares.lua.
const fs = require('node:fs');

module.exports = {
  describe({ id, inside: [{ name, bytes }] }) {
    return [id, name, bytes.length, bytes[0], bytes.at(-1)].join(' ');
  },
  scribble({ bytes }) {
    bytes[0] = 99;
  },
  increment({ bytes, index }) {
    bytes[index] += 1;
  },
  hold({ bytes, gate }) {
    fs.readFileSync(gate);
    return bytes.at(-1);
  },
};
