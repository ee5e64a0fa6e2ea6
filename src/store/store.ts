import type { RepriseError } from '../core/error.js';
import type { Recording, Redacted } from '../core/exchange.js';
import type { Change } from './change.js';

export interface StoredTrajectory {
  /** The version of the cassette format that its file has. */
  readonly format?: number;
  readonly location: string;
  /** A new list whenever anything changes. */
  readonly recordings: readonly Redacted<Recording>[];
  readonly damage?: RepriseError;
}

/** Where cassettes are kept. Reading and changing are synchronous; only `sync` and `flush` wait. */
export interface Store {
  /** Its folder or address, for messages. */
  readonly dir: string;
  /** True if other machines use it at the same time. */
  readonly isShared: boolean;
  /** Makes the next reads of a cassette, or of all, show what others have flushed. */
  sync(cassette?: string): Promise<void>;
  /** The name of every cassette that has a trajectory. */
  cassettes(): string[];
  files(cassette: string): string[];
  read(cassette: string, file: string): StoredTrajectory;
  /** From now on, a file of this cassette with merge-conflict markers reads as empty, and a change replaces it. */
  replaceConflicts?(cassette: string): void;
  /** Those of the files that have been read as empty for that reason. */
  conflicts?(cassette: string): string[];
  /** Frees the memory of a cassette that no take uses any more, or of `only` one of its files. */
  release(cassette: string, only?: string): void;
  /** Notes a change that counts only if this process dies before it commits or withdraws that key. */
  draft(key: string, change: Change): void;
  withdraw(key: string): void;
  commit(change: Change, key?: string): void;
  /** Settles when others can read every change so far. */
  flush(): Promise<void>;
}
