import path from 'node:path';
import type { Recording, Redacted } from '../../core/exchange.js';
import { applyChanges, type Change } from '../../store/change.js';
import type { Store, StoredTrajectory } from '../../store/store.js';

/** A store in which the changes to one cassette stay in memory, so that its files are never written. */
export class ScratchStore implements Store {
  readonly isShared = false;
  readonly dir: string;
  readonly #changed = new Map<string, readonly Redacted<Recording>[]>();

  constructor(
    private readonly store: Store,
    private readonly scratch: string,
  ) {
    this.dir = store.dir;
  }

  sync(cassette?: string): Promise<void> {
    return this.store.sync(cassette);
  }

  cassettes(): string[] {
    return this.store.cassettes();
  }

  files(cassette: string): string[] {
    const stored = this.store.files(cassette);
    return cassette === this.scratch ? [...new Set([...stored, ...this.#changed.keys()])] : stored;
  }

  read(cassette: string, file: string): StoredTrajectory {
    const recordings = cassette === this.scratch && this.#changed.get(file);
    return recordings ? { location: path.join(this.dir, cassette, file), recordings } : this.store.read(cassette, file);
  }

  release(cassette: string, only?: string): void {
    this.store.release(cassette, only);
  }

  draft(key: string, change: Change): void {
    if (change.cassette !== this.scratch) this.store.draft(key, change);
  }

  withdraw(key: string): void {
    this.store.withdraw(key);
  }

  commit(change: Change, key?: string): void {
    const { cassette, file } = change;
    if (cassette !== this.scratch) this.store.commit(change, key);
    else this.#changed.set(file, applyChanges(this.read(cassette, file).recordings, [change]));
  }

  flush(): Promise<void> {
    return this.store.flush();
  }
}
