'use strict';
// The host's end of the ports that parcels go through. runner/parcels.js has the other.

const { MessageChannel, MessagePort, receiveMessageOnPort } = require('node:worker_threads');
const {
  Atomics,
  Int32Array,
  Map,
  Set,
  SharedArrayBuffer,
  structuredClone,
} = require('../globals.js');
const { PoolError } = require('../pool-error.js');

/**
 * @typedef {import('../values/parcel.js').Instance} Parcel
 * @typedef {import('node:worker_threads').MessagePort} Port
 * @typedef {{port: Port, answered: Int32Array}} Line What a worker thread gets.
 */

/** @param {unknown[]} items Those that nobody will get. The other end of a port learns of it. */
function discard(items) {
  for (const item of items) {
    if (item instanceof MessagePort) item.close();
  }
}

/**
 * Takes what a parcel transfers from its owner at once, as postMessage would.
 * @param {Parcel} parcel
 */
function detached({ items, transfer }) {
  try {
    return structuredClone({ items, transfer: [...transfer] }, { transfer: [...transfer] });
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    throw new PoolError('TP_BAD_VALUE', `transfer: ${message}`, { cause: error });
  }
}

class Parcels {
  /** @type {Map<string, {items: unknown[], transfer: any[]}>} Those of arguments, by id. */
  #held = new Map();
  /** @type {Map<unknown, string>} Their ids, by task. */
  #ids = new Map();
  /** @type {Map<number, number>} The script of each replay that has one, by its tag. */
  #replays = new Map();
  /** @type {Map<string, unknown[]>} Those of results, by id. */
  #arrived = new Map();
  /** @type {Set<() => void>} For each thread, reads all that it has posted. */
  #readers = new Set();

  get isHolding() {
    return this.#ids.size > 0;
  }

  /**
   * @param {unknown} task
   * @param {Parcel} parcel
   */
  hold(task, parcel) {
    this.#held.set(parcel.id, detached(parcel));
    this.#ids.set(task, parcel.id);
  }

  /**
   * It outlives its task, as threads that start later ask for it.
   * @param {number} tag
   * @param {number} script
   * @param {Parcel} parcel
   */
  holdReplay(tag, script, parcel) {
    this.hold(`replay ${tag}`, parcel);
    this.#replays.set(tag, script);
  }

  /**
   * @param {number} tag Of a replay that has worked on every thread.
   * @param {number} script
   */
  dropReplaysBefore(tag, script) {
    for (const [older, itsScript] of this.#replays) {
      if (older >= tag || itsScript !== script) continue;
      this.#replays.delete(older);
      this.drop(`replay ${older}`);
    }
  }

  /** @param {unknown} task One that has ended. */
  drop(task) {
    const id = this.#ids.get(task);
    if (id === undefined) return;
    discard(this.#held.get(id)?.transfer ?? []);
    this.#held.delete(id);
    this.#ids.delete(task);
  }

  /** @param {string} id It stays for a retry, unless it transfers something. */
  #giveOut(id) {
    const parcel = this.#held.get(id);
    if (parcel?.transfer.length) this.#held.delete(id);
    return parcel;
  }

  /** @param {string} id */
  receive(id) {
    if (!this.#arrived.has(id)) this.#readers.forEach((read) => read());
    const items = this.#arrived.get(id);
    this.#arrived.delete(id);
    return items;
  }

  /** With no task pending, what is left belonged to cancelled ones. */
  dropUnclaimed() {
    this.#arrived.forEach(discard);
    this.#arrived.clear();
  }

  /** @returns {Line} */
  openLine() {
    const { port1: port, port2 } = new MessageChannel();
    const answered = new Int32Array(new SharedArrayBuffer(4));
    /** @param {{id: string, items?: unknown[]}} message */
    const onMessage = ({ id, items }) => {
      if (items) return void this.#arrived.set(id, items);
      const parcel = this.#giveOut(id);
      port.postMessage(parcel?.items, parcel?.transfer);
      Atomics.store(answered, 0, 1);
      Atomics.notify(answered, 0);
    };
    const read = () => {
      for (let next; (next = receiveMessageOnPort(port));) onMessage(next.message);
    };
    this.#readers.add(read);
    port.on('message', onMessage).on('close', () => this.#readers.delete(read));
    port.unref();
    return { port: port2, answered };
  }

  /** @returns {import('../values/parcel.js').Post} For a task that runs in the caller. */
  withinThisThread() {
    return {
      send: (parcel) => this.#arrived.set(parcel.id, detached(parcel).items),
      receive: (id) => this.#giveOut(id)?.items,
    };
  }
}

/** @typedef {Parcels} Instance */

module.exports = { Parcels };
