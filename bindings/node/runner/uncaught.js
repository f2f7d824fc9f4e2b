'use strict';
// An uncaught error or an unhandled rejection ends a worker, as it ends any Node program. But one
// that a finished task left behind is only printed: the task that is running now is innocent.

const { c, TP } = require('../ffi/index.js');
const { console, process, nextTurn } = require('../globals.js');
const { withLibraryError, partOf } = require('../values/errors.js');
const { currentOwner } = require('./current-task.js');

/** @param {number} worker */
function watchUncaughtErrors(worker) {
  /** @type {{error: unknown} | undefined} Node 18 and 24 report a thread's error twice in a row. */
  let justPrinted;
  process.on('uncaughtExceptionMonitor', (error) => {
    if (process.listenerCount('uncaughtException') > 0) return;
    if (justPrinted && justPrinted.error === error) {
      process.once('uncaughtException', () => {});
      return;
    }
    if (currentOwner()?.isFinished) {
      justPrinted = { error };
      void nextTurn().then(() => (justPrinted = undefined));
      process.once('uncaughtException', () => console.error('After its task had ended:', error));
      return;
    }
    withLibraryError(TP.SCRIPT_ERROR, error, false, (handle) => {
      const record = partOf(handle, TP.PART_RECORD);
      c.tp_worker_last_words(worker, record, record.length);
    });
  });
}

module.exports = { watchUncaughtErrors };
