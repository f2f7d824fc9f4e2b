// Sends each sample to a script, and prints "ok" if it comes back the same, or the error's code.
const { run } = require('polypool');
const { samples, verify } = require('../../scripts/values.js');

(async () => {
  for (const [name, sample] of Object.entries(samples)) {
    const echo = run(process.argv[2], sample, { name: `echo_${name}` }).then((value) =>
      verify(name, value),
    );
    console.log(
      name,
      await echo.then(
        () => 'ok',
        (error) => error.code ?? 'differs',
      ),
    );
  }
})();
