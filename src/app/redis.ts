// All that code outside the kit knows about Redis: the syntax of its URL, and which module to load.
import type { Log } from '../core/log.js';
import type { SharedStore } from './shared-store.js';

export const STORE_HELP = 'keep the cassettes in Redis or Valkey instead, as in redis://host:6379';
export const STORE_EXAMPLE = 'redis://…';
export const STORE_SYNTAX = 'redis://[USER:PASSWORD@]HOST[:PORT][/NUMBER], or rediss://… for TLS';

export const isStoreUrl = (url: string): boolean => /^rediss?:\/\/[^/?#]+(?:\/\d*)?$/.test(url) && URL.canParse(url);

/** True if a store's `dir` names a server, as `redis:localhost:6379/0` does, and not a folder. */
export const isSharedDir = (dir: string): boolean => dir.startsWith('redis:');

/** Settles after the first attempt to connect, however that ends. */
export async function openSharedStore(url: string, log?: Log): Promise<SharedStore> {
  return (await import('../kit/redis/open.js')).openRedis(url, log);
}
