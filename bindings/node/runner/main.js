'use strict';
// A JavaScript worker, in a process or a thread. It never sleeps in C, so the timers and I/O of
// its scripts keep running: it polls in each turn of the event loop, and when idle waits on a socket.

const { workerData } = require('node:worker_threads');
const { c, TP, output, failure, numberFrom } = require('../ffi/index.js');
const { socketFrom } = require('../ffi/socket.js');
const { process, nextTurn, uptime } = require('../globals.js');
const { provideModule, importProvided } = require('./provide.js');
const { Scripts } = require('./scripts.js');
const { printSynchronously } = require('./stdio.js');
const { Steps, configOf } = require('./steps.js');
const { Sweeper } = require('./sweeper.js');
const { watchUncaughtErrors } = require('./uncaught.js');

/** How many seconds tasks may follow each other before the event loop gets a turn. */
const SLICE = 0.001;

/** @type {{ticket: number, line: import('../client/parcels.js').Line} | undefined} */
const thread = workerData?.polypool;
const worker = numberFrom(c.tp_worker_open(thread?.ticket ?? 0, output, failure));
const config = configOf(worker);
const exit = process.exit.bind(process);
const sources = config.tracks_sources ? require('./sources.js') : undefined;
const scripts = new Scripts(config.worker_data, sources?.importTracked ?? importProvided);
const sweeper = new Sweeper();
const steps = new Steps(worker, {
  scripts,
  runsOneAtATime: c.tp_worker_concurrency(worker) === 1,
  parcels: thread && require('./parcels.js').parcelsOver(thread.line),
  onSettled: schedule,
  onLargeValue: (size) => sweeper.expect(size),
  onForget: () => sweeper.expect(),
});
let isScheduled = false;
let isLeaving = false;

function schedule() {
  if (isScheduled) return;
  isScheduled = true;
  void nextTurn().then(() => {
    isScheduled = false;
    turn();
  });
}

function turn() {
  const until = uptime() + SLICE;
  while (!isScheduled && !isLeaving) {
    const step = steps.take();
    if (step === TP.STEP_NOTHING) return;
    if (step === TP.STEP_EXIT) return leave();
    if (steps.needsTurn || uptime() > until) schedule();
  }
}

function leave() {
  isLeaving = true;
  void scripts.tearDown().then(() => exit(0));
}

// argv[1] stays this file, so that a script which compares it with itself is not the main program.
process.argv.push(...(config.host?.args ?? []));
watchUncaughtErrors(worker);
printSynchronously();
provideModule();
sources?.trackSources();
socketFrom(c.tp_worker_descriptor(worker, output, failure), turn).on('close', leave);
turn();
