'use strict';

require('./unbundled.js');
const { currentTask } = require('./current-task.js');
const { PoolError } = require('./pool-error.js');
const { Pool, globalPool, configure, run } = require('./pool.js');

module.exports = { Pool, PoolError, run, globalPool, configure, currentTask };
