import { FileStore } from '../store/file-store.js';
import type { Store } from '../store/store.js';
import type { Config } from './config/resolve.js';
import { openSharedStore } from './redis.js';
import type { SharedStore } from './shared-store.js';

/** Picks the cassettes that a command needs from the names of all, so that the others are not fetched. */
export type CassetteFilter = (names: string[]) => string[];

export async function withSharedStore<T>(
  url: string,
  use: (store: SharedStore) => T | Promise<T>,
  choose: CassetteFilter = (all) => all,
): Promise<T> {
  const store = await openSharedStore(url);
  try {
    await store.syncEach(choose(await store.names()));
    return await use(store);
  } finally {
    store.close();
  }
}

/** For a command that reads the cassettes, wherever they are. */
export const withStore = async <T>(
  { store, dir }: Config,
  use: (store: Store) => T,
  choose?: CassetteFilter,
): Promise<T> => (store ? withSharedStore(store, use, choose) : use(new FileStore(dir, false)));
