// The same functions as in tasks.py and tasks.lua. They add to those in tests/scripts.
const fs = require('node:fs');

module.exports = {
  wait(gate) {
    fs.readFileSync(gate);
    return 'released';
  },
  subprocess(gate) {
    const reader = ['-e', 'fs.readFileSync(process.argv[1])', gate];
    // Detached, or Node's own job would end it.
    require('node:child_process').spawn(process.execPath, reader, { detached: true });
    return new Promise(() => {});
  },
  say(text) {
    console.log(text);
    console.error(text);
  },
  likeness: () => [process.argv.slice(2), process.env.ODD, process.cwd()],
};
