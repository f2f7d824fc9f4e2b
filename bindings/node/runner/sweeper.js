'use strict';
// V8 collects garbage when it allocates, so an idle worker would keep a large value, or the mapping
// of a closed share, for as long as it stays idle.

const { Math, setTimeout, uptime } = require('../globals.js');

const WORTH_SWEEPING = 8 << 20;
const LEAST_DELAY_MS = 100;
/** A collection waits this many times as long as the last one took, which bounds their cost. */
const PATIENCE = 20;

/** @returns {() => void} */
function findCollector() {
  if (globalThis.gc) return globalThis.gc;
  const { setFlagsFromString } = require('node:v8');
  setFlagsFromString('--expose-gc');
  const collect = require('node:vm').runInNewContext('gc');
  setFlagsFromString('--no-expose-gc');
  return collect;
}

class Sweeper {
  #garbage = 0;
  #isGrowing = false;
  #isArmed = false;
  #delayMs = LEAST_DELAY_MS;
  /** @type {(() => void) | undefined} */
  #collect;

  /** @param {number} size Bytes that will soon be garbage. */
  expect(size = WORTH_SWEEPING) {
    this.#garbage += size;
    this.#isGrowing = this.#isArmed;
    if (this.#garbage >= WORTH_SWEEPING && !this.#isArmed) this.#arm();
  }

  #arm() {
    this.#isArmed = true;
    this.#isGrowing = false;
    setTimeout(() => this.#sweep(), this.#delayMs).unref();
  }

  #sweep() {
    if (this.#isGrowing) return this.#arm();
    this.#isArmed = false;
    this.#garbage = 0;
    this.#collect ??= findCollector();
    const start = uptime();
    this.#collect();
    this.#delayMs = Math.max(LEAST_DELAY_MS, PATIENCE * 1000 * (uptime() - start));
  }
}

module.exports = { Sweeper };
