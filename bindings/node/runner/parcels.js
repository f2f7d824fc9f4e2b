'use strict';
// A worker thread's end of the port that parcels go through. client/parcels.js has the other.

const { receiveMessageOnPort } = require('node:worker_threads');
const { Atomics } = require('../globals.js');

/**
 * @param {import('../client/parcels.js').Line} line
 * @returns {import('../values/parcel.js').Post}
 */
const parcelsOver = ({ port, answered }) => ({
  send: ({ id, items, transfer }) => port.postMessage({ id, items }, [...transfer]),

  // The host cannot know which thread will take a task, so that thread asks.
  receive(id) {
    Atomics.store(answered, 0, 0);
    port.postMessage({ id });
    while (Atomics.load(answered, 0) === 0) Atomics.wait(answered, 0, 0);
    return receiveMessageOnPort(port)?.message;
  },
});

module.exports = { parcelsOver };
