'use strict';
// A JavaScript worker, in a process or a thread. It never sleeps in C, so the timers and I/O of
// its scripts keep running: it polls from setImmediate, and when idle waits on a socket.

Object.defineProperty(globalThis, Symbol.for('polypool.runner'), { value: true });

const { workerData } = require('node:worker_threads');
const {
  c,
  TP,
  output,
  failure,
  read,
  numberIn,
  handleFrom,
  socketFrom,
} = require('../ffi/index.js');
const { Scripts } = require('../scripts.js');
const { encodeError } = require('../values/error-records.js');
const { decodePortable } = require('../values/portable.js');
const { Jobs } = require('./jobs.js');
const { provideModule, provideToImport } = require('./provide.js');
const { printSynchronously } = require('./stdio.js');

/** How long tasks may follow each other before the event loop gets a turn. */
const SLICE_MS = 1;

const worker = handleFrom(c.tp_worker_open(workerData?.polypoolTicket ?? 0, output, failure));

function readConfig() {
  const size = Buffer.alloc(8);
  c.tp_worker_config(worker, output, size);
  return decodePortable(read(output, numberIn(size)));
}

const scripts = new Scripts(readConfig().worker_data, provideToImport);
const jobs = new Jobs(worker, scripts, schedule);
let isScheduled = false;
let isLeaving = false;

function schedule() {
  if (isScheduled) return;
  isScheduled = true;
  setImmediate(() => {
    isScheduled = false;
    turn();
  });
}

function turn() {
  const until = performance.now() + SLICE_MS;
  while (!isScheduled && !isLeaving) {
    const next = c.tp_worker_next(worker, TP.SPIN);
    if (next === TP.NEXT_NOTHING) return;
    if (next === TP.NEXT_EXIT) return leave();
    const goesOn = next === TP.NEXT_JOB ? jobs.start() : jobs.notice();
    if (!goesOn || performance.now() > until) schedule();
  }
}

function leave() {
  isLeaving = true;
  void scripts.tearDown().then(() => process.exit(0));
}

process.on('uncaughtExceptionMonitor', (error) => {
  if (process.listenerCount('uncaughtException') > 0) return;
  const record = encodeError(error, false);
  c.tp_worker_last_words(worker, record, record.length);
});
printSynchronously();
provideModule();
socketFrom(c.tp_worker_descriptor(worker, output, failure), turn).on('close', leave);
turn();
