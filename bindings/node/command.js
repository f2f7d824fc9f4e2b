#!/usr/bin/env node
'use strict';
// The `polypool` command, where npm cannot link to the real one, as that differs between systems.

const { spawn } = require('node:child_process');
const path = require('node:path');
const { process } = require('./globals.js');
const { tree } = require('./tree.js');

const command = spawn(path.join(tree, 'bin', 'polypool'), process.argv.slice(2), {
  stdio: 'inherit',
});
// A terminal gives Ctrl-C to the command too, which decides.
process.on('SIGINT', () => {});
process.on('SIGTERM', () => command.kill());
command.on('exit', (code, signal) => {
  process.exitCode = code ?? 1;
  if (!signal) return;
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
