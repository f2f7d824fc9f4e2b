// What every contender runs. One entry, so that no pool pays for choosing a function by name.
function burn(rounds) {
  let x = 1;
  for (let i = 0; i < rounds; i++) x = (Math.imul(x, 1103515245) + 12345) | 0;
  return x;
}

module.exports = (arg) => {
  if (typeof arg === 'number') return burn(arg);
  if (arg.a !== undefined) return arg.a + arg.b;
  if (arg.minify !== undefined) return require('terser').minify_sync(arg.minify).code;
  if (arg.parse !== undefined) return require('acorn').parse(arg.parse, { ecmaVersion: 'latest' });
  return arg;
};
