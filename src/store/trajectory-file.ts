import { readFileSync, statSync } from 'node:fs';
import { mkdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { parseTrajectory, printTrajectory } from '../cassette/format.js';
import { messageOf, RepriseError, systemCode } from '../core/error.js';
import type { Recording, Redacted } from '../core/exchange.js';
import { ifPresent, shown, stampOf } from '../core/files.js';
import { applyChanges, type Change } from './change.js';

/** One trajectory: what its file holds, with the changes that are still in a journal on top. */
export class TrajectoryFile {
  damage?: RepriseError;
  /** Ours to write. */
  pending: Change[] = [];
  /** Read from a journal that is not ours to fold. */
  borrowed: Change[] = [];
  #stamp?: string;
  #recordings: readonly Redacted<Recording>[] = [];
  /** A socket saves thousands in a row, so they are applied together when the list is next read. */
  #unapplied: Change[] = [];

  constructor(readonly location: string) {}

  /** A new list whenever anything changes. */
  get recordings(): readonly Redacted<Recording>[] {
    if (this.#unapplied.length) this.#recordings = applyChanges(this.#recordings, this.#unapplied.splice(0));
    return this.#recordings;
  }

  /** Reads the file if it is not as it was. */
  refresh(): this {
    const stamp = stampOf(ifPresent(() => statSync(this.location, { throwIfNoEntry: false }), undefined));
    if (stamp === this.#stamp) return this;
    // A file that has been written since holds the other process's changes, or later ones.
    if (this.#stamp !== undefined) this.borrowed = [];
    this.#stamp = stamp;
    this.damage = undefined;
    let stored: Redacted<Recording>[] = [];
    try {
      if (stamp) stored = parseTrajectory(readFileSync(this.location));
    } catch (error) {
      const advice = 'It was left as it is. Mend it or restore it from git, or delete it and record again.';
      this.damage = new RepriseError(
        'cassette_damaged',
        `${shown(this.location)} cannot be read: ${messageOf(error)}. ${advice}`,
      );
    }
    this.#recordings = stored;
    this.#unapplied = [...this.borrowed, ...this.pending];
    return this;
  }

  change(change: Change): void {
    this.pending.push(change);
    this.#unapplied.push(change);
  }

  /** Replaces the file in one step. The caller holds the lock, and has refreshed it since taking that. */
  async write(scratch: string): Promise<void> {
    const written = this.pending.length;
    if (this.recordings.length) {
      const text = printTrajectory(this.recordings);
      await mkdir(path.dirname(this.location), { recursive: true });
      await this.#replace(text, scratch).catch((error) => {
        if (systemCode(error) !== 'EXDEV') throw error;
        // The cassette is a mount or a link of its own, and a rename cannot cross file systems.
        return this.#replace(text, path.join(path.dirname(this.location), `.${path.basename(scratch)}`));
      });
    } else {
      await rm(this.location, { force: true });
      this.#stamp = '';
    }
    this.pending = this.pending.slice(written);
  }

  async #replace(text: string, scratch: string): Promise<void> {
    try {
      await writeFile(scratch, text, { flush: true });
      const stamp = stampOf(await stat(scratch));
      await rename(scratch, this.location);
      this.#stamp = stamp;
    } catch (error) {
      await rm(scratch, { force: true });
      throw error;
    }
  }
}
