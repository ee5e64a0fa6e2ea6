import { runInThisContext } from 'node:vm';

/**
 * What all copies of a module in one process share. The fixtures and the application may each have loaded one: as an
 * ES module, as CommonJS, or inside Jest's sandbox, which has globals of its own.
 */
export function processWide<T>(name: string, make: () => T): T {
  const globals: Record<symbol, T> = runInThisContext('globalThis');
  const key = Symbol.for(`reprise.${name}`);
  globals[key] ??= make();
  return globals[key];
}
