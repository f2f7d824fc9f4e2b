'use strict';

const { Promise } = require('../globals.js');
const { invalid } = require('../pool-error.js');
const { Settlement } = require('./callers-stack.js');
const { requireObject } = require('./options.js');
const { TaskOptions } = require('./task-options.js');
const { startTask } = require('./task.js');

/**
 * One task on each worker.
 * @param {import('./connection.js').Instance} connection
 * @param {string | URL} script
 * @param {unknown} arg
 * @param {Record<string, any>} [given]
 * @returns {Promise<unknown[]>}
 */
function broadcast(connection, script, arg, given) {
  return new Promise((resolve, reject) => {
    const { replay = false, ...rest } = requireObject(given) ?? {};
    if (typeof replay !== 'boolean') throw invalid('replay must be true or false');
    const options = new TaskOptions(rest, connection.callbacks);
    if (options.transfer) throw invalid('transfer is an option of one task, not of a broadcast');
    options.ofScript = { ...options.ofScript, broadcast: true, ...(replay && { replay }) };
    /** @type {unknown[]} */
    const replies = [];
    const settlement = new Settlement(resolve, reject);
    const tag = startTask(connection, script, arg, options, {
      onItem: (reply) => replies.push(reply),
      resolve() {
        if (replay) connection.parcels?.dropReplaysBefore(tag, handle);
        resolve(replies);
      },
      reject: (error) => settlement.reject(error),
    });
    const { handle } = connection.scripts.find(script, options.ofScript);
  });
}

module.exports = { broadcast };
