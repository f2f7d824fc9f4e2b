'use strict';
// The names and numbers that programs written for nodejs-threadpool use, spelling included.

const constants = {
  DISCARD_POLICY: { ABORT: 1, CALLER_RUN: 2, OLDEST_DISCARD: 3, DISCARD: 4, NOT_DISCARD: 5 },
  THREAD_STATE: { IDLE: 0, BUSY: 1, DEAD: 2 },
  WORK_STATE: { PENDDING: 0, RUNNING: 1, END: 2, CANCELED: 3 },
};

/** Defaults, which a pool reads when it is first used. */
const config = {
  CORE_THREADS: 10,
  MAX_THREADS: 50,
  MAX_WORK: Infinity,
  MAX_IDLE_TIME: 10 * 60 * 1000,
  POLL_INTERVAL_TIME: 10,
};

module.exports = { constants, config };
