import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

/** A library that is loaded on first use, so that replay starts without it. */
export function lazy<T>(name: string): () => T {
  let loaded: T | undefined;
  return () => {
    loaded ??= require(name) as T;
    return loaded;
  };
}
