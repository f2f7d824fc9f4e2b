import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

const require = createRequire(new URL('../build/release/node_path/polypool/', import.meta.url));

/** @type {import('node:module').ResolveHook} */
export function resolve(specifier, context, next) {
  if (!/^polypool($|\/)/.test(specifier)) return next(specifier, context);
  return next(pathToFileURL(require.resolve(specifier.replace('polypool', '.'))).href, context);
}
