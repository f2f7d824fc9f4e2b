// Runs a script again whenever a file in its folder changes. Usage: node main.mjs SCRIPT
import { watch } from 'node:fs';
import { dirname } from 'node:path';
import { Pool } from 'polypool';

const script = process.argv[2];
// With `preload`, a reload tries the new code first, and keeps the old workers if it does not load.
const pool = new Pool({ preload: [script] });

async function reloadAndRun() {
  try {
    await pool.reload();
  } catch (error) {
    console.log('still on the old code');
    console.error(error);
  }
  await run();
}

const run = () => pool.run(script).then(console.log, console.error);

// An editor's save is several changes.
/** @type {NodeJS.Timeout | undefined} */
let pause;
watch(dirname(script), () => {
  clearTimeout(pause);
  pause = setTimeout(reloadAndRun, 50);
});
await run();
