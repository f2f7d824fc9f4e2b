'use strict';
// Under Wine, for each of Node's threads. Wine keeps its last handler of exceptions in a list that
// 64-bit Windows does not have, and ranks it by its address on the stack. koffi calls on a stack of
// its own, so that handler would get what the library throws and catches inside itself.

const koffi = require('../build/cross/windows-x64/runtime/lib/polypool/node/node_modules/koffi');

const THIS_THREAD = -2;
const END_OF_LIST = -1;
const facts = Buffer.alloc(48);
const parameters = ['intptr', 'int', 'void *', 'uint32', 'void *'];
const ask = koffi.load('ntdll.dll').func('NtQueryInformationThread', 'int', parameters);
ask(THIS_THREAD, 0, facts, facts.length, null);
koffi.encode(facts.readBigUInt64LE(8), 'intptr', END_OF_LIST);
