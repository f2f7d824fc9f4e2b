'use strict';
// Each entry loads this first. It needs none of Node's modules, which a bundle may be unable to load.

const otherRuntime = (process.versions.bun && 'Bun') || (process.versions.deno && 'Deno');
if (otherRuntime) {
  throw new Error(
    `polypool cannot run in ${otherRuntime}, as it relies on Node's own event loop and libuv. ` +
      'Run this program with node.',
  );
}

if (typeof __filename !== 'string' || typeof module.filename !== 'string') {
  throw new Error(
    'polypool cannot be bundled, as it loads a native library and starts workers from its own ' +
      'files. Mark "polypool" as external in your bundler.',
  );
}
