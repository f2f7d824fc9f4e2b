'use strict';
// A queue of the library, joined to the event loop. While events flow, it polls in each turn, which
// costs no system call of ours; when they stop, it waits on the queue's descriptor.

const {
  c,
  TP,
  output,
  outputSize,
  failure,
  viewOfOutput,
  numberFrom,
  Owned,
} = require('../ffi/index.js');
const { socketFrom } = require('../ffi/socket.js');
const { Buffer, DataView, Math, nextTurn } = require('../globals.js');

/** Where tp_queue_pack puts each field of an event. */
const AT = { TAG: 0, SIZE: 8, TYPE: 12, STATUS: 13, FORMAT: 14, PAYLOAD: 16 };
const packed = Buffer.allocUnsafeSlow(64 << 10);
/** Quicker than Buffer's methods, which check their arguments. */
const fields = new DataView(packed.buffer);

/**
 * @typedef {object} QueueEvent It and its payload last until the callback returns.
 * @property {number} index In the queue's batch.
 * @property {number} tag
 * @property {number} type
 * @property {number} status
 * @property {number} format
 * @property {Buffer} buffer The payload is in this, from `start` to `end`.
 * @property {number} start
 * @property {number} end
 */

/**
 * @param {number} index
 * @param {number} offset
 * @returns {QueueEvent}
 */
function eventAt(index, offset) {
  const start = offset + AT.PAYLOAD;
  return {
    index,
    tag:
      fields.getUint32(offset + AT.TAG, true) +
      fields.getUint32(offset + AT.TAG + 4, true) * 2 ** 32,
    type: packed[offset + AT.TYPE],
    status: packed[offset + AT.STATUS],
    format: packed[offset + AT.FORMAT],
    buffer: packed,
    start,
    end: start + fields.getUint32(offset + AT.SIZE, true),
  };
}

class Queue {
  #isScheduled = false;
  #owned;
  #socket;
  #onEvent;
  #onQuiet;

  /**
   * @param {number} pool
   * @param {(event: QueueEvent) => void} onEvent
   * @param {() => boolean} onQuiet Says whether the process must stay alive for more events.
   */
  constructor(pool, onEvent, onQuiet) {
    this.#onEvent = onEvent;
    this.#onQuiet = onQuiet;
    this.#owned = new Owned(
      numberFrom(c.tp_queue_create(pool, 'js', output, failure)),
      'tp_queue_free',
    );
    try {
      const status = c.tp_queue_descriptor(this.handle, output, failure);
      this.#socket = socketFrom(status, () => this.#turn()).unref();
    } catch (error) {
      this.#owned.free();
      throw error;
    }
  }

  get handle() {
    return this.#owned.handle;
  }

  free() {
    this.#socket.destroy();
    this.#owned.free();
  }

  /** Call it after any call that may lead to an event. */
  schedule() {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    void nextTurn().then(this.#scheduledTurn);
  }

  #scheduledTurn = () => {
    this.#isScheduled = false;
    this.#turn();
  };

  #turn() {
    if (this.#isScheduled || this.handle === 0) return;
    const count = c.tp_queue_drain(this.handle, TP.SPIN);
    if (count === 0) {
      if (this.#onQuiet()) this.#socket.ref();
      else this.#socket.unref();
      return;
    }
    this.schedule();
    for (let index = 0; index < count;) index = this.#deliverFrom(index);
  }

  /**
   * @param {number} first
   * @returns {number} The index of the next event.
   */
  #deliverFrom(first) {
    const count = c.tp_queue_pack(this.handle, first, packed, packed.length);
    if (count === 0) {
      // Too large to pack, so it is read where it lies.
      c.tp_queue_event(this.handle, first, null, null, null, null, output, outputSize);
      const buffer = viewOfOutput();
      this.#onEvent({ ...eventAt(first, 0), buffer, start: 0, end: buffer.length });
      return first + 1;
    }
    for (let index = first, offset = 0; index < first + count; index++) {
      const event = eventAt(index, offset);
      this.#onEvent(event);
      offset = Math.ceil(event.end / 8) * 8;
    }
    return first + count;
  }
}

/** @typedef {Queue} Instance */

module.exports = { Queue };
