// What every contender runs. One entry, so that no pool pays for choosing a function by name.
function burn(rounds) {
  let x = 1;
  for (let i = 0; i < rounds; i++) x = (Math.imul(x, 1103515245) + 12345) | 0;
  return x;
}

module.exports = (arg) =>
  typeof arg === 'number' ? burn(arg) : arg.a === undefined ? arg : arg.a + arg.b;
