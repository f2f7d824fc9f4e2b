// Usage: main.js CONTENDER MEASURE... Prints the figures as JSON.
const contenders = require('./contenders.js');

const measures = { ...require('./small.js'), ...require('./large.js'), ...require('./jobs.js') };

async function main(name, ...wanted) {
  const start = performance.now();
  const pool = await contenders[name]();
  const figures = {};
  for (const measure of wanted) Object.assign(figures, await measures[measure](pool, start));
  console.log(JSON.stringify(figures));
  process.exit();
}

main(...process.argv.slice(2));
