/** @type {import('node:module').ResolveHook} */
export function resolve(specifier, context, next) {
  return next(
    specifier === 'polypool' ? new URL('../index.js', import.meta.url).href : specifier,
    context,
  );
}
