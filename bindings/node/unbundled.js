'use strict';
// Each entry loads this first. It needs none of Node's modules, which a bundle may be unable to load.

if (typeof __filename !== 'string' || typeof module.filename !== 'string') {
  throw new Error(
    'polypool cannot be bundled, as it loads a native library and starts workers from its own ' +
      'files. Mark "polypool" as external in your bundler.',
  );
}
