'use strict';

require('./supported.js');
const { Pool, globalPool, configure, run } = require('./client/pool.js');
const { PoolError } = require('./pool-error.js');
const { currentTask, isWorker } = require('./runner/current-task.js');

module.exports = { Pool, PoolError, run, globalPool, configure, currentTask, isWorker };
