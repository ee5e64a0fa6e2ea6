const replacement = new URL('./node-test-module.mjs', import.meta.url).href;

/**
 * Sends each `import` of `node:test` to the replacement, but for the replacement's own.
 * @type {import('node:module').ResolveHook}
 */
export const resolve = (name, context, next) =>
  name === 'node:test' && context.parentURL !== replacement
    ? { url: replacement, shortCircuit: true }
    : next(name, context);
