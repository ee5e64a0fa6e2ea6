import { createRequire } from 'node:module';

/** The file that loads the libraries in dist/. The build defines it; run from source, they come from node_modules. */
declare const BUNDLED_LIBRARIES: string | undefined;

const require = createRequire(import.meta.url);

const load = (name: string): unknown =>
  typeof BUNDLED_LIBRARIES === 'string' ? require(BUNDLED_LIBRARIES)(name) : require(name);

/**
 * A library that is loaded on first use, so that replay starts without it. Write a library's name as a literal: the
 * build finds what to bundle by reading these calls.
 */
export function lazy<T>(name: string): () => T {
  let loaded: T | undefined;
  return () => {
    loaded ??= load(name) as T;
    return loaded;
  };
}
