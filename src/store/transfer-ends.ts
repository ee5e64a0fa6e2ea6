import { existsSync, readFileSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { printTrajectory } from '../cassette/format.js';
import { RepriseError } from '../core/error.js';
import type { FileStore } from './file-store.js';
import type { RedisStore } from './redis-store.js';
import type { Store } from './store.js';

/** One end of a transfer. No bytes stand for no file. */
export interface End {
  store: Store;
  writesAtOnce: number;
  get(cassette: string, file: string): Buffer;
  put(cassette: string, file: string, before: Buffer, after: Buffer): Promise<void>;
}

const NOTHING = Buffer.alloc(0);

export function folderEnd(store: FileStore): End {
  let written = 0;
  return {
    store,
    writesAtOnce: 16,
    get(cassette, name) {
      const { location, recordings, borrowed, damage } = store.read(cassette, name);
      if (borrowed.length && !damage) return Buffer.from(printTrajectory(recordings));
      return existsSync(location) ? readFileSync(location) : NOTHING;
    },
    async put(cassette, name, _, after) {
      const file = path.join(store.dir, cassette, name);
      const scratch = path.join(path.dirname(file), `.${process.pid}-${written++}.tmp`);
      if (!file.startsWith(store.dir + path.sep))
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
    },
  };
}

export function redisEnd(store: RedisStore): End {
  return {
    store,
    // Each swap is answered with all that has changed since the last was answered.
    writesAtOnce: 1,
    get: (cassette, file) => store.read(cassette, file).bytes,
    async put(cassette, file, before, after) {
      if (await store.swap(cassette, file, before, after)) return;
      throw new RepriseError(
        'save_failed',
        `${cassette}/${file} has just changed in the store. Run the command again.`,
      );
    },
  };
}
