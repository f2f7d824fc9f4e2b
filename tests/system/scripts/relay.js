// Sends each value to `echo` of another relay, alone and then in a map.
const { run, globalPool } = require('polypool');

module.exports = async ({ script, values }) => {
  const alone = await Promise.all(values.map((value) => run(script, value, { name: 'echo' })));
  const mapped = [];
  for await (const value of globalPool().map(script, values, { name: 'echo' })) mapped.push(value);
  return [alone, mapped];
};

module.exports.echo = (value) => value;
