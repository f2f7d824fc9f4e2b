'use strict';

const { c } = require('../ffi/index.js');
const { withCallersStack } = require('./callers-stack.js');
const { Nudge } = require('./nudge.js');
const { requireObject } = require('./options.js');
const { TaskOptions } = require('./task-options.js');
const { startTask } = require('./task.js');

/**
 * The items of one task.
 * @param {import('./connection.js').Instance} connection
 * @param {import('./leaving.js').Exit} exit
 * @param {string | URL} script
 * @param {unknown} arg
 * @param {Record<string, any>} [options]
 */
async function* stream(connection, exit, script, arg, options) {
  /** @type {unknown[]} */
  const items = [];
  const nudge = new Nudge();
  /** @type {{error?: unknown} | undefined} */
  let end;
  const streamOptions = new TaskOptions(
    { ...requireObject(options), stream: true },
    connection.callbacks,
  );
  const tag = startTask(connection, script, arg, streamOptions, {
    onItem(item) {
      items.push(item);
      nudge.notify();
    },
    resolve() {
      end = {};
      nudge.notify();
    },
    reject(error) {
      end = { error };
      nudge.notify();
    },
  });
  exit.stopWaiting = () => {
    end ??= {};
    nudge.notify();
  };
  try {
    while (items.length > 0 || !end) {
      if (items.length === 0) {
        await nudge.next();
      } else {
        c.tp_queue_ack(connection.queue.handle, tag, 1);
        yield items.shift();
      }
    }
    if ('error' in end) throw withCallersStack(end.error);
  } finally {
    connection.cancel(tag);
  }
}

module.exports = { stream };
