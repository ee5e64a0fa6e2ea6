import { existsSync, readFileSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { atOnce } from '../core/at-once.js';
import { RepriseError } from '../core/error.js';
import { retryRename } from '../core/rename-retry.js';
import { printTrajectory } from './cassette/format.js';
import type { FileStore } from './file-store.js';
import type { Store } from './store.js';

/** A file's bytes as they were read, and as they shall be. An empty buffer stands for no file. */
export interface FileCopy {
  cassette: string;
  file: string;
  before: Buffer;
  after: Buffer;
}

/** The source or the target of `reprise push` or `reprise pull`. */
export interface TransferEnd {
  store: Store;
  get(cassette: string, file: string): Buffer;
  put(copies: readonly FileCopy[]): Promise<void>;
}

const NOTHING = Buffer.alloc(0);
const FILES_AT_ONCE = 16;

async function putFile(dir: string, { cassette, file: name, after }: FileCopy, number: number): Promise<void> {
  const file = path.join(dir, cassette, name);
  const scratch = path.join(path.dirname(file), `.${process.pid}-${number}.tmp`);
  if (!file.startsWith(dir + path.sep))
    throw new RepriseError('cassette_damaged', `The store names a file outside the folder: ${cassette}/${name}.`);
  if (!after.length) return rm(file, { force: true });
  await mkdir(path.dirname(file), { recursive: true });
  try {
    await writeFile(scratch, after, { flush: true });
    await retryRename(() => rename(scratch, file));
  } catch (error) {
    await rm(scratch, { force: true });
    throw error;
  }
}

export function folderEnd(store: FileStore): TransferEnd {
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
