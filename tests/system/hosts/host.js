// Runs each line "SCRIPT <tab> NAME <tab> JSON" of stdin on the global pool, and prints its outcome.
const { run } = require('polypool');

(async () => {
  for await (const line of require('node:readline').createInterface({ input: process.stdin })) {
    const [script, name, arg] = line.split('\t');
    const outcome = await run(script, JSON.parse(arg), { name }).then(
      (value) => `TP_OK ${JSON.stringify(value)}`,
      (error) => `${error.code ?? 'TP_SCRIPT_ERROR'} ${error.message}`,
    );
    console.log(outcome);
  }
})();
