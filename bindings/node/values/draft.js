'use strict';

const { c, output, failure, view, check, numberFrom, Owned } = require('../ffi/index.js');

/** Carries what does not fit the arguments of one call: a large value's bytes, and its shares. */
class Draft {
  /** @type {InstanceType<typeof Owned> | undefined} */
  #owned;
  #create;

  /** @param {() => number} create Leaves a new draft in `output`, and gives a status. */
  constructor(create) {
    this.#create = create;
  }

  get handle() {
    this.#owned ??= new Owned(numberFrom(this.#create()), 'tp_draft_free');
    return this.#owned.handle;
  }

  /**
   * @param {import('./payload.js').Instance} payload
   * @returns {number} The draft to post before the payload's chunk, or 0 if that is all of it.
   */
  fill(payload) {
    if (!payload.parts && !payload.shares) return 0;
    const { handle } = this;
    try {
      for (const share of payload.shares ?? []) check(c.tp_draft_attach(handle, share, failure));
      if (payload.parts) {
        const room = numberFrom(c.tp_draft_extend(handle, payload.size, output, failure));
        payload.copyTo(view(room, payload.size));
      }
      return handle;
    } catch (error) {
      this.clear();
      throw error;
    }
  }

  clear() {
    if (this.#owned) c.tp_draft_clear(this.#owned.handle);
  }

  free() {
    this.#owned?.free();
  }
}

/** @typedef {Draft} Instance */

module.exports = { Draft };
