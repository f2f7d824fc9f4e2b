// This runs on Node's thread for hooks. A message to the worker's own could arrive after the result.
import { declarations } from '../ffi/declarations.js';
import { openLibrary } from '../ffi/library.js';
import { noteOnce } from './note-once.js';

const { library } = openLibrary();
const note = noteOnce(library.bind('tp_note_source', declarations.tp_note_source));

/** @type {import('node:module').ResolveHook} */
export async function resolve(specifier, context, next) {
  const resolved = await next(specifier, context);
  note(resolved.url);
  return resolved;
}
