import { existsSync, readFileSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { atOnce } from '../core/at-once.js';
import { RepriseError } from '../core/error.js';
import { grouped } from '../core/grouped.js';
import { CASSETTES_AT_ONCE, type RedisStore, type Swap } from '../kit/redis/redis-store.js';
import { printTrajectory } from './cassette/format.js';
import type { FileStore } from './file-store.js';
import type { Store } from './store.js';

export type Copy = Swap & { cassette: string };

/** One end of a transfer. No bytes stand for no file. */
export interface End {
  store: Store;
  get(cassette: string, file: string): Buffer;
  put(copies: readonly Copy[]): Promise<void>;
}

const NOTHING = Buffer.alloc(0);
const FILES_AT_ONCE = 16;

async function putFile(dir: string, { cassette, file: name, after }: Copy, number: number): Promise<void> {
  const file = path.join(dir, cassette, name);
  const scratch = path.join(path.dirname(file), `.${process.pid}-${number}.tmp`);
  if (!file.startsWith(dir + path.sep))
    throw new RepriseError('cassette_damaged', `The store names a file outside the folder: ${cassette}/${name}.`);
  if (!after.length) return rm(file, { force: true });
  await mkdir(path.dirname(file), { recursive: true });
  try {
    await writeFile(scratch, after, { flush: true });
    await rename(scratch, file);
  } catch (error) {
    await rm(scratch, { force: true });
    throw error;
  }
}

export function folderEnd(store: FileStore): End {
  return {
    store,
    get(cassette, name) {
      const { location, recordings, borrowed, damage } = store.read(cassette, name);
      if (borrowed.length && !damage) return Buffer.from(printTrajectory(recordings));
      return existsSync(location) ? readFileSync(location) : NOTHING;
    },
    put: (copies) => atOnce(FILES_AT_ONCE, copies, (copy, number) => putFile(store.dir, copy, number)),
  };
}

export function redisEnd(store: RedisStore): End {
  async function putCassette([cassette, copies]: [string, Copy[]]): Promise<void> {
    const [file] = await store.swap(cassette, copies);
    if (file)
      throw new RepriseError(
        'save_failed',
        `${cassette}/${file} has just changed in the store. Run the command again.`,
      );
  }
  return {
    store,
    get: (cassette, file) => store.read(cassette, file).bytes,
    put: (copies) => atOnce(CASSETTES_AT_ONCE, [...grouped(copies, ({ cassette }) => cassette)], putCassette),
  };
}
