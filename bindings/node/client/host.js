'use strict';
// What a worker takes over from this process.

const { c, failure, check } = require('../ffi/index.js');
const { JSON, process } = require('../globals.js');

/** The flags that say what the host runs, and how often, rather than how Node behaves. */
const HOST_ONLY =
  /^(-[epic]|-pe|--|--(eval|print|input-type|interactive|check|run|entry-url|build-snapshot.*|snapshot-blob|(experimental-)?test(-.*)?|watch(-.*)?))$/;

/**
 * Node's flags, each with the value that follows it.
 * @param {string[]} words
 */
function grouped(words) {
  /** @type {string[][]} */
  const flags = [];
  for (const word of words) {
    if (word.startsWith('-') || flags.length === 0) flags.push([word]);
    else flags[flags.length - 1].push(word);
  }
  return flags;
}

/** @param {string[]} flag */
const nameOf = ([word]) => word.split('=')[0].replaceAll('_', '-');

/** The host's flags that hold for a worker too. */
const inheritedFlags = () =>
  grouped(process.execArgv).filter((flag) => !HOST_ONLY.test(nameOf(flag)));

function processFlags() {
  // A worker must not wait for a debugger, nor ask for the host's port.
  const flags = inheritedFlags()
    .flat()
    .map((word) => word.replace(/^--inspect-(brk|wait)\b/, '--inspect'));
  const isInspected = [...flags, process.env.NODE_OPTIONS ?? ''].some((text) =>
    /(^|\s)--inspect/.test(text),
  );
  return isInspected ? [...flags, '--inspect-port=0'] : flags;
}

/**
 * A thread inherits all flags unless it is given a list, and a list may hold no flag of V8's or of
 * the whole process. So it only gets one if the host has a flag that would break it.
 */
function threadFlags() {
  if (!grouped(process.execArgv).some((flag) => nameOf(flag) === '--input-type')) return undefined;
  const loads = /^(-r|-C|--(require|import|conditions|enable-source-maps|(experimental-)?loader))$/;
  return inheritedFlags()
    .filter((flag) => loads.test(nameOf(flag)))
    .flat();
}

/** For the pools that are made from now on. */
function describeHost() {
  c.tp_register_host('js', process.execPath);
  const description = { flags: processFlags(), data: { args: process.argv.slice(2) } };
  check(c.tp_describe_host('js', JSON.stringify(description), failure));
}

module.exports = { describeHost, processFlags, threadFlags };
