'use strict';
// Finds the tree that has the library, the command and the runners.

const { existsSync } = require('node:fs');
const path = require('node:path');
const { process } = require('./globals.js');

/** @param {string} system */
function treeInPackageFor(system) {
  const name = `polypool-${system}-${process.arch}`;
  const trees = (require.resolve.paths(name) ?? []).map((at) => path.join(at, name, 'runtime'));
  return trees.find((tree) => existsSync(tree));
}

function treeForLinux() {
  const [glibc, musl] = ['linux', 'musl'].map(treeInPackageFor);
  if (!glibc || !musl) return glibc ?? musl;
  // Not every package manager heeds `libc`.
  return existsSync('/etc/alpine-release') ? musl : glibc;
}

function treeForThisSystem() {
  if (process.platform === 'linux') return treeForLinux();
  return treeInPackageFor(process.platform === 'win32' ? 'windows' : 'macos');
}

function findTree() {
  const around = path.join(__dirname, '../../..');
  if (path.basename(path.dirname(__dirname)) !== 'bindings') return around; // in lib/polypool/node
  const packaged = path.join(__dirname, '../../runtime');
  return existsSync(packaged) ? packaged : (treeForThisSystem() ?? packaged);
}

exports.tree = findTree();
