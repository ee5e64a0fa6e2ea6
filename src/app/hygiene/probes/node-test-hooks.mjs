const replacement = new URL('./node-test-module.mjs', import.meta.url).href;

/**
 * Resolves `node:test` to the replacement module, except when the replacement itself imports it.
 * @type {import('node:module').ResolveHook}
 */
export const resolve = (name, context, next) =>
  name === 'node:test' && context.parentURL !== replacement
    ? { url: replacement, shortCircuit: true }
    : next(name, context);
