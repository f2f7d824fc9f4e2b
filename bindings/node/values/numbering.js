'use strict';
// What the native writer has seen in one value, so that it can refer back by number.

const { Map } = require('../globals.js');

/** A Map holds at most 2^24 entries. */
const PAGE_SIZE = 2 ** 24 - 1;

/** Numbers objects in the order in which they first come. */
class ObjectNumbers {
  count = 0;
  /** @type {object | undefined} Apart, as most values are one flat object. */
  #first;
  /** @type {Map<object, number>[] | undefined} */
  #pages;
  #pageSize;

  constructor(pageSize = PAGE_SIZE) {
    this.#pageSize = pageSize;
  }

  clear() {
    this.count = 0;
    this.#first = undefined;
    this.#pages = undefined;
  }

  /**
   * @param {object} object
   * @returns {number | undefined} Its number if it has come before.
   */
  see(object) {
    if (object === this.#first) return 0;
    if (this.count++ === 0) {
      this.#first = object;
      return undefined;
    }
    const pages = (this.#pages ??= [new Map()]);
    for (let page = 0; page < pages.length; page++) {
      const number = pages[page].get(object);
      if (number === undefined) continue;
      this.count--;
      return number;
    }
    if (pages[pages.length - 1].size === this.#pageSize) pages.push(new Map());
    pages[pages.length - 1].set(object, this.count - 1);
    return undefined;
  }
}

/** A list of keys, in a tree whose branches are the lists that go on from it. */
class Shape {
  /** @type {number | undefined} Once an object with just these keys has been written. */
  number;
  /** @type {(string | undefined)[]} From then on, the text that each of those keys had last. */
  texts = [];
  /** @type {Shape | undefined} The branch taken last, which is usually the next one too. */
  #latest;
  /** @type {Map<string, Shape> | undefined} */
  #branches;
  #key;

  constructor(key = '') {
    this.#key = key;
  }

  /** @param {string} key */
  with(key) {
    if (this.#latest && this.#latest.#key === key) return this.#latest;
    if (this.#latest) this.#branches ??= new Map([[this.#latest.#key, this.#latest]]);
    let branch = this.#branches?.get(key);
    if (!branch) {
      branch = new Shape(key);
      this.#branches?.set(key, branch);
    }
    this.#latest = branch;
    return branch;
  }
}

module.exports = { ObjectNumbers, Shape };
