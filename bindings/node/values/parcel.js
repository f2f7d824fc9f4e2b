'use strict';
// What only postMessage can carry, such as a port or a SharedArrayBuffer, goes between threads in a
// parcel, beside the bytes of its value.

const { threadId } = require('node:worker_threads');
const { Set } = require('../globals.js');

/**
 * @typedef {object} Post
 * @property {(parcel: Parcel) => void} send
 * @property {(id: string) => unknown[] | undefined} receive Gives a parcel's items.
 */

let parcelCount = 0;

class Parcel {
  id = `${threadId}:${++parcelCount}`;
  /** @type {unknown[]} */
  items = [];

  /** @param {unknown[]} [transfer] */
  constructor(transfer) {
    /** @type {Set<any>} */
    this.transfer = new Set(transfer);
  }
}

/** @typedef {Parcel} Instance */

module.exports = { Parcel };
