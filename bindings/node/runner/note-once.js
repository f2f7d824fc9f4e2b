'use strict';

const { isAbsolute } = require('node:path');
const { fileURLToPath } = require('node:url');
const { Set } = require('../globals.js');

/** @param {string} place */
function fileOf(place) {
  try {
    return place.startsWith('file://') ? fileURLToPath(place) : place;
  } catch {
    // A sourceURL comment may name a file of another system.
    return '';
  }
}

/**
 * @param {(file: string) => void} noteFile
 * @returns {(place: string) => void} Takes a path or a URL, and passes each file on once.
 */
function noteOnce(noteFile) {
  const noted = new Set();
  return (place) => {
    const file = fileOf(place);
    if (!isAbsolute(file) || noted.has(file)) return;
    noted.add(file);
    noteFile(file);
  };
}

module.exports = { noteOnce };
