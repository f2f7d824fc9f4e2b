'use strict';
// One script over many items. The library batches them, keeps their order and says how many it
// wants; this reads the input, and holds the outcomes until they are taken.

const {
  c,
  TP,
  output,
  outputSize,
  failure,
  numberIn,
  check,
  numberFrom,
} = require('../ffi/index.js');
const { Array, Math, Number, Symbol, nextTurn, uptime } = require('../globals.js');
const { invalid, hasCode } = require('../pool-error.js');
const { withLibraryError, decodeError } = require('../values/errors.js');
const { encode, decode } = require('../values/index.js');
const { ItemList, LIST_HEADER } = require('./item-list.js');
const { Nudge } = require('./nudge.js');
const { requireObject } = require('./options.js');
const { abortError, onAbort } = require('./signals.js');
const { TaskOptions } = require('./task-options.js');

/** How many seconds the input may be read before the event loop gets a turn. */
const SLICE = 0.002;
/** What can be wrong with one item alone: its value, a share in it, or the memory for it. */
const ITEM_FAILURES = [TP.BAD_VALUE, TP.INVALID, TP.SYSTEM];

/** @typedef {{index: number, value?: unknown, error?: unknown}} Outcome */
/** @typedef {{error?: unknown}} Ending */

class MapRun {
  /** @type {(Outcome | undefined)[]} From #next on, those that wait to be taken. */
  #outcomes = [];
  #next = 0;
  #added = 0;
  #received = 0;
  #room = 0;
  /** Outcomes that were taken since the library was last told. */
  #given = 0;
  /** @type {Ending | undefined} Once the library has given its last outcome. */
  #end;
  /** @type {Ending | undefined} */
  #endOfInput;
  #hasOutcome = new Nudge();
  #hasRoom = new Nudge();
  #wasAborted = false;
  #stopListening = () => {};
  /** @type {InstanceType<typeof ItemList> | undefined} */
  #list;
  #handle;
  #connection;
  #route;
  #signal;
  #tag;

  /**
   * @param {import('./connection.js').Instance} connection
   * @param {string | URL} file
   * @param {Record<string, any>} [given]
   */
  constructor(connection, file, given) {
    const { ordered = true, settle = false, window, ...rest } = requireObject(given) ?? {};
    if (window !== undefined && !(window >= 1)) throw invalid('window must be 1 or more');
    const options = new TaskOptions(rest, connection.callbacks);
    if (options.transfer) throw invalid('transfer is an option of one task, not of a map');
    if (options.signal?.aborted) throw abortError(options.signal);
    connection.requireOpen();
    const script = connection.scripts.find(file, options.ofScript);
    this.settles = settle;
    this.#connection = connection;
    this.#route = connection.routeTo(script);
    this.#signal = options.signal;
    this.#tag = connection.newTag();

    const { queue, draft } = connection;
    options.writeTerms(draft.handle);
    const flags = (ordered ? 0 : TP.MAP_UNORDERED) | (settle ? TP.MAP_SETTLE : 0);
    const size = Math.min(Math.ceil(Number(window ?? 0)), Number.MAX_SAFE_INTEGER);
    this.#handle = numberFrom(
      c.tp_map_create(
        queue.handle,
        script.handle,
        this.#tag,
        draft.handle,
        flags,
        size,
        0,
        output,
        failure,
      ),
    );
    connection.listen(this.#tag, {
      key: options.key,
      onOutcomes: (event) => this.#receive(event),
      isIdle: () => this.#received === this.#added,
      onProgress: options.onProgress,
      onLine: (event) => options.deliverLine(event, { index: this.#positionOf(event.index) }),
      resolve: () => this.#finish({}),
      reject: (error) => this.#finish({ error: this.#inOwnWords(error) }),
    });
    if (this.#signal) this.#stopListening = onAbort(this.#signal, () => this.#abort());
  }

  /**
   * Reads the input on its own, so that results come out while it is slow.
   * @param {any} args
   */
  async feed(args) {
    try {
      if (args?.[Symbol.asyncIterator]) await this.#feedAsync(args);
      else await this.#feedSync(args);
      this.#endInput({});
    } catch (error) {
      this.#endInput({ error });
    }
  }

  /** @param {AsyncIterable<unknown>} args */
  async #feedAsync(args) {
    await this.#waitForRoom();
    for await (const arg of args) {
      if (this.#room > 0) this.#add(arg);
      if (this.#room === 0) await this.#waitForRoom();
      if (this.#room < 0) return;
    }
  }

  /** @param {Iterable<any>} args Not with `for await`, which would cost more than a short item. */
  async #feedSync(args) {
    if (Array.isArray(args)) this.#list = new ItemList();
    await this.#waitForRoom();
    let until = uptime() + SLICE;
    for (let arg of args) {
      if (typeof arg?.then === 'function') {
        this.#list?.flush(this.#handle);
        arg = await arg;
      }
      if (this.#room > 0) this.#add(arg);
      const isGathering = this.#list?.isEmpty === false;
      if (this.#room === 0 || (!isGathering && uptime() > until)) {
        this.#list?.flush(this.#handle);
        await (this.#room === 0 ? this.#waitForRoom() : nextTurn());
        until = uptime() + SLICE;
      }
      if (this.#room < 0) return;
    }
    this.#list?.flush(this.#handle);
  }

  async #waitForRoom() {
    while (this.#askForRoom() === 0) await this.#hasRoom.next();
  }

  #askForRoom() {
    this.#room = this.#end || this.#endOfInput ? -1 : c.tp_map_room(this.#handle, this.#given);
    this.#given = 0;
    return this.#room;
  }

  /** @param {unknown} arg */
  #add(arg) {
    const { draft, parcels, queue } = this.#connection;
    const index = this.#added++;
    this.#room--;
    queue.schedule();
    let payload;
    let filled;
    try {
      payload = encode(arg, this.#route, 'arg');
      if (payload.parcel) parcels?.hold(`${this.#tag}:${index}`, payload.parcel);
      if (this.#list?.add(this.#handle, payload)) return;
      this.#list?.flush(this.#handle);
      filled = draft.fill(payload);
    } catch (error) {
      this.#list?.flush(this.#handle);
      const status = ITEM_FAILURES.find((one) => hasCode(error, c.tp_status_name(one)));
      if (status === undefined) throw error;
      return withLibraryError(status, error, true, (handle) =>
        c.tp_map_add_failure(this.#handle, handle),
      );
    }
    const { format, chunk, position } = payload;
    const status = c.tp_map_add(this.#handle, filled, format, chunk, position, failure);
    if (status !== TP.PENDING) check(status);
    // The room was reckoned in items like the earlier ones.
    if (payload.parts) this.#room = Math.min(this.#room, 0);
  }

  /** @param {number} eventIndex It leaves the event's count of items in `outputSize`. */
  #positionOf(eventIndex) {
    c.tp_queue_items(this.#connection.queue.handle, eventIndex, output, outputSize);
    return numberIn(output);
  }

  /** @param {import('./queue.js').QueueEvent} event */
  #receive({ index: eventIndex, type, status, format, buffer, start, end }) {
    const first = this.#positionOf(eventIndex);
    const count = outputSize.readInt32LE();
    if (status !== TP.OK) {
      const error = this.#inOwnWords(decodeError(status, buffer.subarray(start, end)));
      for (let index = first; index < first + count; index++) this.#outcomes.push({ index, error });
    } else if (type === TP.EVENT_OUTCOME) {
      this.#read(first, format, buffer, start, end);
    } else {
      for (let index = first, offset = start; index < first + count; index++) {
        const valueStart = offset + LIST_HEADER;
        offset = valueStart + buffer.readUInt32LE(offset);
        this.#read(index, buffer[valueStart - 1], buffer, valueStart, offset);
      }
    }
    this.#received += count;
    this.#dropParcels(first, count);
    this.#hasOutcome.notify();
    this.#hasRoom.notify();
  }

  /**
   * @param {number} index
   * @param {number} format
   * @param {Buffer} buffer
   * @param {number} start
   * @param {number} end
   */
  #read(index, format, buffer, start, end) {
    const { origin } = this.#connection;
    try {
      this.#outcomes.push({ index, value: decode(format, buffer, start, end, 'result', origin) });
    } catch (error) {
      this.#outcomes.push({ index, error });
    }
  }

  /**
   * @param {number} first
   * @param {number} count
   */
  #dropParcels(first, count) {
    const { parcels } = this.#connection;
    if (!parcels?.isHolding) return;
    for (let index = first; index < first + count; index++) parcels.drop(`${this.#tag}:${index}`);
  }

  #abort() {
    this.#wasAborted = true;
    this.#connection.cancel(this.#tag);
    this.#endInput({ error: abortError(this.#signal) });
  }

  /** @param {Ending} ending */
  #endInput(ending) {
    if (this.#endOfInput) return;
    this.#endOfInput = ending;
    this.#room = -1;
    c.tp_map_end(this.#handle);
    this.#connection.queue.schedule();
    this.#hasRoom.notify();
  }

  /** @param {unknown} error */
  #inOwnWords(error) {
    return this.#wasAborted && hasCode(error, 'TP_CANCELLED') ? abortError(this.#signal) : error;
  }

  /** @param {Ending} end */
  #finish(end) {
    this.#end ??= end;
    this.#room = -1;
    this.#stopListening();
    this.#hasOutcome.notify();
    this.#hasRoom.notify();
  }

  /** @returns {Outcome | undefined} The next outcome, if it is here. */
  take() {
    if (this.#next === this.#outcomes.length) return undefined;
    const outcome = this.#outcomes[this.#next];
    this.#outcomes[this.#next++] = undefined;
    if (2 * this.#next >= this.#outcomes.length) {
      this.#outcomes = this.#outcomes.slice(this.#next);
      this.#next = 0;
    }
    // Room for one item at a time would make batches of one.
    if (++this.#given >= this.#outcomes.length - this.#next) this.#hasRoom.notify();
    return outcome;
  }

  /** Waits for outcomes. False at the end, unless that is a failure, which it throws. */
  async hasMore() {
    while (this.#next === this.#outcomes.length && !this.#end) await this.#hasOutcome.next();
    if (this.#next < this.#outcomes.length) return true;
    for (const ending of [this.#endOfInput, this.#end]) {
      if (ending && 'error' in ending) throw ending.error;
    }
    return false;
  }

  /** Makes `hasMore` wait for nothing more. */
  stopWaiting() {
    this.#finish({});
  }

  /** Cancels what is left. */
  free() {
    this.#finish({});
    c.tp_map_free(this.#handle, TP.CANCEL_ANY);
    this.#handle = 0;
    this.#dropParcels(0, this.#added);
    this.#connection.forget(this.#tag);
    this.#connection.queue.schedule();
  }
}

module.exports = { MapRun };
