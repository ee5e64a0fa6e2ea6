import { randomBytes } from 'node:crypto';
import { cassetteFolder } from '../cassette/name.js';
import type { Folders } from '../core/exchange.js';
import { Fingerprinter } from '../match/fingerprint.js';
import { oddFolders } from '../match/paths.js';
import { compileRules, type Rule } from '../match/rules.js';
import type { Redactor } from '../redact/redactor.js';
import type { FileStore } from '../store/file-store.js';
import { CassetteIndex } from './cassette-index.js';
import type { Miss } from './diagnosis.js';
import { RenamedIds } from './held-replies.js';
import { Take, type TakeOptions } from './take.js';
import { type Cause, type Report, Tally } from './tally.js';

/** How long closing waits for generations that are still being recorded. */
const GRACE_MS = 15_000;

/** What the takes of one run share: the store, the rules, the machine, and the count of what happened. */
export class Studio {
  readonly fingerprinter: Fingerprinter;
  readonly odd: string[];
  readonly takes = new Map<string, Take>();
  readonly renamedIds = new RenamedIds();
  /** Recordings that closed takes used. `reprise accept` leaves those alone. */
  readonly #replayed = new Set<string>();
  readonly #indexes = new Map<string, CassetteIndex>();
  readonly #tally = new Tally();
  onMiss?: () => void;

  constructor(
    readonly store: FileStore,
    readonly redactor: Redactor,
    readonly rules: readonly Rule[],
    readonly folders: Folders,
  ) {
    this.fingerprinter = new Fingerprinter(compileRules(rules));
    this.odd = oddFolders(folders);
  }

  /** The caller gives it back with `release`. */
  index(cassette: string): CassetteIndex {
    const folder = cassetteFolder(cassette);
    const index = this.#indexes.get(folder) ?? new CassetteIndex(folder, this.store, this.fingerprinter, this.redactor);
    this.#indexes.set(folder, index);
    index.users++;
    index.distrust();
    return index;
  }

  release(index: CassetteIndex): void {
    if (--index.users) return;
    this.#indexes.delete(index.cassette);
    this.store.release(index.cassette);
  }

  open(options: TakeOptions): Take {
    const take = new Take(randomBytes(12).toString('hex'), options, this, this.index(options.cassette));
    this.takes.set(take.id, take);
    return take;
  }

  /** Waits for the take's live calls, so that its report is whole. */
  async close(take: Take, graceMs = GRACE_MS): Promise<Report> {
    await take.settle(graceMs);
    if (this.takes.delete(take.id)) {
      this.#tally.add(take.tally);
      for (const key of take.cursors.uses.keys()) this.#replayed.add(key);
      this.release(take.index);
    }
    return take.tally.report();
  }

  noteMiss(miss: Miss): Cause {
    this.onMiss?.();
    return this.#tally.miss(miss);
  }

  noteError(message: string): void {
    this.#tally.error(message);
  }

  replayed(): string[] {
    return [...this.#replayed, ...[...this.takes.values()].flatMap(({ cursors }) => [...cursors.uses.keys()])];
  }

  /** All takes so far, open or closed. */
  report(): Report {
    const total = [...this.takes.values()].reduce((sum, { tally }) => sum.add(tally), new Tally().add(this.#tally));
    return { ...total.report(), causes: this.#tally.causes };
  }
}
