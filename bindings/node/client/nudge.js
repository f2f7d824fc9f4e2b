'use strict';

const { Promise } = require('../globals.js');

/** Lets one side wait until the other has done something. */
class Nudge {
  /** @type {(() => void) | undefined} */
  #wake;

  /** @returns {Promise<void>} */
  next() {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  notify() {
    this.#wake?.();
    this.#wake = undefined;
  }
}

module.exports = { Nudge };
