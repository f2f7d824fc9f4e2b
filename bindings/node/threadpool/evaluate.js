'use strict';
// The script behind a task that was submitted as a function's source.

const { createRequire } = require('node:module');
const { join } = require('node:path');
const { compileFunction } = require('node:vm');
const { process } = require('../globals.js');

/** @param {{source: string, arg: unknown}} task */
module.exports = ({ source, arg }) =>
  compileFunction(`return (${source}\n)`, ['require'])(
    createRequire(join(process.cwd(), 'task.js')),
  )(arg);
