import type { Log } from '../core/log.js';
import type { RedisStore } from '../kit/redis/redis-store.js';
import { FileStore } from '../store/file-store.js';
import type { Store } from '../store/store.js';
import type { Config } from './config/resolve.js';

/** Settles after the first attempt to connect, however that ends. */
export async function openRedis(url: string, log?: Log): Promise<RedisStore> {
  const [{ RedisConnection }, { RedisStore }] = await Promise.all([
    import('../kit/redis/redis-connection.js'),
    import('../kit/redis/redis-store.js'),
  ]);
  const redis = new RedisConnection(url, log);
  await redis.opened();
  return new RedisStore(redis);
}

/** Picks the cassettes that a command needs from the names of all, so that the others are not fetched. */
export type Choice = (names: string[]) => string[];

export async function withRedis<T>(
  url: string,
  use: (store: RedisStore) => T | Promise<T>,
  choose: Choice = (all) => all,
): Promise<T> {
  const store = await openRedis(url);
  try {
    await store.syncEach(choose(await store.names()));
    return await use(store);
  } finally {
    store.redis.close();
  }
}

/** For a command that reads the cassettes, wherever they are. */
export const withStore = async <T>({ store, dir }: Config, use: (store: Store) => T, choose?: Choice): Promise<T> =>
  store ? withRedis(store, use, choose) : use(new FileStore(dir, false));
