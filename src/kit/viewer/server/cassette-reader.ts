import { statSync } from 'node:fs';
import { LRUCache } from 'lru-cache';
import { RepriseError } from '../../../core/error.js';
import { shown } from '../../../core/files.js';
import type { Store, StoredTrajectory } from '../../../store/store.js';

const MOST_BYTES = 64 << 20;
/** A listing that takes longer than this is used again for twenty times as long as it took. */
const SLOW_MS = 50;

/** Reads a store by name. A name that the store does not list itself is never made into a path. */
export class CassetteReader {
  readonly #kept: LRUCache<string, [string, string]>;
  #names: string[] = [];
  #goodUntil = 0;

  constructor(private readonly store: Store) {
    this.#kept = new LRUCache({ maxSize: MOST_BYTES, dispose: (names) => store.release(...names) });
  }

  cassettes(): string[] {
    const start = Date.now();
    if (start < this.#goodUntil) return this.#names;
    this.#names = this.store.cassettes();
    const ms = Date.now() - start;
    this.#goodUntil = ms > SLOW_MS ? start + 20 * ms : 0;
    return this.#names;
  }

  /** For a name that `cassettes` gave. */
  filesOf(cassette: string): string[] {
    return this.store.files(cassette);
  }

  /** For names from a request: the files of the cassette, or only `file`. */
  find(cassette: string, file?: string): string[] {
    if (!this.#names.includes(cassette)) this.#goodUntil = 0;
    const isListed = this.#names.includes(cassette) || this.cassettes().includes(cassette);
    const files = isListed ? this.filesOf(cassette).filter((name) => !file || name === file) : [];
    if (files.length) return files;
    const what = file ? `trajectory "${cassette}/${file}"` : `cassette "${cassette}"`;
    throw new RepriseError('not_found', `There is no ${what} in ${shown(this.store.dir)}.`);
  }

  read(cassette: string, file: string): StoredTrajectory {
    const [stored, key] = [this.store.read(cassette, file), `${cassette}/${file}`];
    if (this.#kept.get(key)) return stored;
    const bytes =
      stored.damage || this.store.isShared ? 0 : (statSync(stored.location, { throwIfNoEntry: false })?.size ?? 0);
    this.#kept.set(key, [cassette, file], { size: Math.min(bytes + 1000, MOST_BYTES) });
    return stored;
  }
}
