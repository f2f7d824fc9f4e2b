// Usage: map.js SCRIPT COUNT WORKER_DATA TIMEOUT RETRIES. Maps the numbers below COUNT on the global
// pool, and prints each one's value or its error's code.
const { configure, globalPool } = require('polypool');

async function main(script, count, data, timeout, retries) {
  configure({ coreWorkers: 2, workerData: JSON.parse(data) });
  const options = { settle: true, timeout: timeout * 1000, retries: Number(retries) };
  const numbers = Array(Number(count)).keys();
  for await (const { value, error } of globalPool().map(script, [...numbers], options)) {
    console.log(String(error ? (error.code ?? 'TP_SCRIPT_ERROR') : value));
  }
}

main(...process.argv.slice(2));
