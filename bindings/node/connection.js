'use strict';
// One pool and its queue, joined to the event loop. While events flow, it polls from setImmediate,
// which costs no system call of ours; when they stop, it waits on the queue's descriptor.

const {
  c,
  TP,
  output,
  failure,
  takeError,
  check,
  handleFrom,
  textFrom,
  socketFrom,
} = require('./ffi/index.js');
const { PoolError } = require('./pool-error.js');
const { PreparedScripts } = require('./prepared.js');
const { Threads } = require('./threads.js');
const { encode, decode } = require('./values/index.js');
const { decodeError } = require('./values/error-records.js');

const HEADER = 16;
const scratch = Buffer.alloc(256 << 10);

/**
 * @typedef {object} Listener What happens to one task. It gets one `resolve` or one `reject`.
 * @property {(value: any) => void} resolve
 * @property {(error: unknown) => void} reject
 * @property {(item: any) => void} [onItem]
 * @property {(message: any) => void} [onProgress]
 */

class Connection {
  /** @type {Map<number, Listener>} */
  #pending = new Map();
  #lastTag = 0;
  #isScheduled = false;
  #keepsAlive = true;
  /** @type {Promise<void> | undefined} */
  #closed;
  #pool;
  #queue;
  #scripts;
  #threads;
  #socket;

  /**
   * @param {number} pool A handle, which this now owns.
   * @param {unknown} [workerData] For scripts that run in the caller.
   */
  constructor(pool, workerData) {
    this.#pool = pool;
    this.workerData = workerData;
    this.valueLimit = c.tp_limit(pool, TP.LIMIT_VALUE_SIZE);
    this.window = c.tp_limit(pool, TP.LIMIT_WINDOW);
    this.#scripts = new PreparedScripts(pool);
    this.#queue = 0;
    try {
      this.#queue = handleFrom(c.tp_queue_create(pool, 'js', output, failure));
      this.#socket = socketFrom(
        c.tp_queue_descriptor(this.#queue, output, failure),
        this.#turn,
      ).unref();
    } catch (error) {
      c.tp_queue_free(this.#queue);
      c.tp_destroy(pool);
      throw error;
    }
    this.#threads = new Threads(this.#queue);
    const warning = c.tp_warning(pool);
    if (warning) process.emitWarning(warning, 'PolypoolWarning');
  }

  #requireOpen() {
    if (this.#queue === 0) throw new PoolError('TP_CLOSED', 'the pool is closed');
  }

  /**
   * @param {string | URL} file
   * @param {unknown} arg
   * @param {Record<string, any> | undefined} options Those that the library knows.
   * @param {Listener} listener
   * @returns {number} The task's tag.
   */
  submit(file, arg, options, listener) {
    this.#requireOpen();
    const script = this.#scripts.get(file, options);
    const { format, bytes } = encode(arg, script.native, 'arg', this.valueLimit);
    const tag = ++this.#lastTag;
    const status = c.tp_queue_submit(
      this.#queue,
      script.handle,
      tag,
      format,
      bytes,
      bytes.length,
      failure,
    );
    this.#schedule();
    if (status <= TP.PENDING) {
      this.#pending.set(tag, listener);
      return tag;
    }
    const { error, type } = takeError(status);
    if (type !== 'caller_run') throw error;
    const copy = decode(format, bytes, 0, bytes.length, false, 'arg');
    require('./caller-run.js').runHere(script.path, options?.name, copy, this, listener);
    return tag;
  }

  /**
   * @param {number} tag
   * @param {number} [mode]
   * @returns {boolean} Whether that ended the task.
   */
  cancel(tag, mode = TP.CANCEL_ANY) {
    if (!this.#pending.has(tag)) return false;
    this.#schedule();
    return c.tp_queue_cancel(this.#queue, tag, mode) === 1;
  }

  /** @param {number} tag */
  hasStarted(tag) {
    return c.tp_queue_started(this.#queue, tag) === 1;
  }

  /** @param {number} tag A stream, one of whose items was consumed. */
  acknowledge(tag) {
    c.tp_queue_ack(this.#queue, tag, 1);
  }

  /**
   * @param {number} milestone
   * @returns {Promise<void>}
   */
  watch(milestone) {
    return new Promise((resolve, reject) => {
      this.#requireOpen();
      check(c.tp_queue_watch(this.#queue, milestone, ++this.#lastTag, failure));
      this.#pending.set(this.#lastTag, { resolve: () => resolve(), reject });
      this.#schedule();
    });
  }

  stats() {
    this.#requireOpen();
    return JSON.parse(textFrom(c.tp_stats(this.#pool, '{"spelling":"node"}', output, failure)));
  }

  /** @param {boolean} keepsAlive Whether pending tasks keep the process alive. */
  setKeepsAlive(keepsAlive) {
    this.#keepsAlive = keepsAlive;
    this.#schedule();
  }

  /** @param {number} drainMs */
  close(drainMs) {
    if (this.#queue !== 0) check(c.tp_close(this.#pool, drainMs, failure));
    return (this.#closed ??= this.watch(TP.WATCH_CLOSED).then(() => this.destroy()));
  }

  destroy() {
    this.#threads.abandon();
    this.#socket.destroy();
    this.#scripts.clear();
    c.tp_queue_free(this.#queue);
    c.tp_destroy(this.#pool);
    this.#queue = this.#pool = 0;
  }

  #schedule() {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    setImmediate(this.#scheduledTurn);
  }

  #scheduledTurn = () => {
    this.#isScheduled = false;
    this.#turn();
  };

  #turn = () => {
    if (this.#isScheduled || this.#queue === 0) return;
    const count = c.tp_queue_drain(this.#queue, TP.SPIN);
    if (count === 0) {
      if (this.#pending.size > 0 && this.#keepsAlive) this.#socket.ref();
      else this.#socket.unref();
      return;
    }
    this.#schedule();
    for (let index = 0; index < count;) {
      const packed = c.tp_queue_pack(this.#queue, index, scratch, scratch.length);
      if (packed === 0) {
        const own = Buffer.allocUnsafeSlow(HEADER + scratch.readUInt32LE(8));
        index += c.tp_queue_pack(this.#queue, index, own, own.length);
        this.#dispatch(own, 0);
      }
      for (let done = 0, offset = 0; done < packed; done++)
        offset = this.#dispatch(scratch, offset);
      index += packed;
    }
  };

  /**
   * @param {Buffer} buffer
   * @param {number} offset Of an event that tp_queue_pack wrote.
   * @returns {number} The offset of the next.
   */
  #dispatch(buffer, offset) {
    const tag = buffer.readUInt32LE(offset) + buffer.readUInt32LE(offset + 4) * 2 ** 32;
    const start = offset + HEADER;
    const end = start + buffer.readUInt32LE(offset + 8);
    const type = buffer[offset + 12];
    const status = buffer[offset + 13];
    const listener = this.#pending.get(tag);
    if (type === TP.EVENT_START_THREAD) {
      this.#threads.start(tag);
    } else if (type === TP.EVENT_STOP_THREAD) {
      this.#threads.stop(tag);
    } else if (listener) {
      if (type === TP.EVENT_RESULT) this.#pending.delete(tag);
      try {
        if (status !== TP.OK)
          throw decodeError(c.tp_status_name(status), buffer.subarray(start, end));
        const value = decode(buffer[offset + 14], buffer, start, end, buffer !== scratch, 'result');
        if (type === TP.EVENT_RESULT) listener.resolve(value);
        else if (type === TP.EVENT_ITEM) listener.onItem?.(value);
        else listener.onProgress?.(value);
      } catch (error) {
        this.cancel(tag);
        this.#pending.delete(tag);
        listener.reject(error);
      }
    }
    return Math.ceil(end / 8) * 8;
  }
}

/** @typedef {Connection} Instance */

module.exports = { Connection };
