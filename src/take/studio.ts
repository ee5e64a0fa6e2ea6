import { randomBytes } from 'node:crypto';
import { messageOf } from '../core/error.js';
import { type Exchange, type Folders, hasTraffic } from '../core/exchange.js';
import { heapFull } from '../core/memory.js';
import type { Miss } from '../diagnose/diagnosis.js';
import { Fingerprinter } from '../match/fingerprinter.js';
import { oddFolders } from '../match/paths.js';
import { compileRules, type Rule } from '../match/rules.js';
import type { Redactor } from '../redact/redactor.js';
import type { CheckedScript } from '../script/script.js';
import { cassetteFolder } from '../store/cassette/name.js';
import type { Store } from '../store/store.js';
import { CassetteIndex } from './cassette-index.js';
import { RenamedIds } from './held-replies.js';
import { hidingLateSecrets } from './late-secrets.js';
import { Take, type TakeOptions } from './take.js';
import { type Cause, type Report, Tally } from './tally.js';
import { reviewUnused } from './unused.js';

/** How long closing waits for generations that are still being recorded. */
export const GRACE_MS = 15_000;

/** Told of what happens in a run. With no `exchanged`, exchanges cost nothing. */
export interface Watcher {
  opened?(take: Take): void;
  exchanged?(take: Take, exchange: Exchange): void;
  closed?(take: Take, report: Report): void;
}

/** What the takes of one run share: the store, the rules, the machine, and the count of what happened. */
export class Studio {
  /** The end of the run's id, and the start of each cause's. */
  readonly runTag = randomBytes(3).toString('hex');
  readonly fingerprinter: Fingerprinter;
  readonly odd: string[];
  readonly takes = new Map<string, Take>();
  readonly renamedIds = new RenamedIds();
  /** Recordings that closed takes used. `reprise accept` leaves those alone. */
  readonly #replayed = new Set<string>();
  /** By folder, and then by a test's own rules. */
  readonly #indexes = new Map<string, Map<string, CassetteIndex>>();
  readonly #tally = new Tally(this.runTag);
  readonly #watchers = new Set<Watcher>();
  /** For each cassette, the one test that has opened it; null if several have. */
  readonly #owners = new Map<string, string | null>();
  isWatched = false;
  onMiss?: () => void;

  constructor(
    readonly store: Store,
    readonly redactor: Redactor,
    readonly rules: readonly Rule[],
    readonly folders: Folders,
    /** The script of every take that brings none of its own. */
    readonly script?: CheckedScript,
    /** The MCP tools that the config marks read-only, as `SERVER/TOOL` or `SERVER/*`. */
    readonly readOnlyTools: readonly string[] = [],
  ) {
    this.fingerprinter = new Fingerprinter(compileRules(rules));
    this.odd = oddFolders(folders);
  }

  /** Returns the way to stop watching. */
  watch(watcher: Watcher): () => void {
    const update = (): void => {
      this.isWatched = [...this.#watchers].some(({ exchanged }) => exchanged);
    };
    this.#watchers.add(watcher);
    update();
    return () => {
      this.#watchers.delete(watcher);
      update();
    };
  }

  /** The caller gives it back with `release`. `ownRules` are one test's, and need an index of their own. */
  index(cassette: string, ownRules: readonly Rule[] = []): CassetteIndex {
    const folder = cassetteFolder(cassette);
    const key = JSON.stringify(ownRules);
    const byRules = this.#indexes.get(folder) ?? new Map<string, CassetteIndex>();
    const index =
      byRules.get(key) ?? new CassetteIndex(folder, this.store, this.#fingerprinter(ownRules), this.redactor);
    this.#indexes.set(folder, byRules.set(key, index));
    index.users++;
    index.distrust();
    return index;
  }

  #fingerprinter(ownRules: readonly Rule[]): Fingerprinter {
    return ownRules.length ? new Fingerprinter(compileRules(this.rules, ownRules)) : this.fingerprinter;
  }

  release(index: CassetteIndex): void {
    const byRules = this.#indexes.get(index.cassette);
    if (--index.users || !byRules) return;
    for (const [key, each] of byRules) if (each === index) byRules.delete(key);
    if (byRules.size) return;
    this.#indexes.delete(index.cassette);
    this.store.release(index.cassette);
  }

  distrust(cassette: string): void {
    for (const index of this.#indexes.get(cassette)?.values() ?? []) index.distrust();
  }

  open(options: TakeOptions, id = randomBytes(12).toString('hex')): Take {
    const refusal = this.takes.size && heapFull();
    if (refusal) throw refusal;
    const take = new Take(id, options, this, this.index(options.cassette, options.rules));
    this.takes.set(take.id, take);
    const owner = take.test ? JSON.stringify([take.test.file, take.test.title]) : take.id;
    const before = this.#owners.get(take.index.cassette);
    this.#owners.set(take.index.cassette, before === undefined || before === owner ? owner : null);
    for (const watcher of this.#watchers) watcher.opened?.(take);
    return take;
  }

  /** Waits for the take's live calls, so that its report is whole. */
  async close(take: Take, graceMs = GRACE_MS): Promise<Report> {
    await take.settle(graceMs);
    if (take.isClosed) return take.tally.report();
    take.markClosed();
    this.#revise(take);
    this.takes.delete(take.id);
    const hasAsked = take.test && !take.isAutomatic;
    if (hasAsked && take.result === 'passed' && !hasTraffic(take.tally)) take.tally.idle.add(take.cassette);
    this.#tally.add(take.tally);
    for (const key of take.cursors.uses.keys()) this.#replayed.add(key);
    const report = take.tally.report();
    for (const watcher of this.#watchers) watcher.closed?.(take, report);
    for (const index of take.indexes) this.release(index);
    return report;
  }

  #revise(take: Take): void {
    // In a shared store, a test on another machine may need what this one has replaced.
    const isOnlyUser = !this.store.isShared && this.#owners.get(take.index.cassette) && take.index.users <= 1;
    try {
      for (const change of hidingLateSecrets(take)) this.store.commit(change);
      if (isOnlyUser) reviewUnused(take);
    } catch (error) {
      take.tally.error(messageOf(error));
    }
  }

  noteExchange(take: Take, exchange: Exchange): void {
    for (const watcher of this.#watchers) watcher.exchanged?.(take, exchange);
  }

  noteMiss(miss: Miss): Cause {
    this.onMiss?.();
    return this.#tally.miss(miss);
  }

  noteError(message: string): void {
    this.#tally.error(message);
  }

  noteLeftOut(key: string, why: string): void {
    this.#tally.leftOut(key, why);
  }

  /** A request that an earlier take left without a recording has one now, as after a test's retry. */
  noteRecorded(key: string): void {
    this.#tally.unrecorded.delete(key);
  }

  replayed(): string[] {
    return [...this.#replayed, ...[...this.takes.values()].flatMap(({ cursors }) => [...cursors.uses.keys()])];
  }

  /** All takes so far, open or closed. */
  report(): Report {
    const total = [...this.takes.values()].reduce((sum, { tally }) => sum.add(tally), new Tally().add(this.#tally));
    for (const line of this.script?.unapplied() ?? []) total.unused.add(line);
    return { ...total.report(), causes: this.#tally.causes };
  }
}
