import { randomBytes } from 'node:crypto';
import type { Folders, World } from '../core/exchange.js';
import { Fingerprinter } from '../match/fingerprinter.js';
import { unusualFolders } from '../match/paths.js';
import { compileRules, type Rule } from '../match/rules.js';
import type { Redactor } from '../redact/redactor.js';
import type { CheckedScript } from '../script/script.js';
import { findFolder } from '../store/cassette/name.js';
import type { Store } from '../store/store.js';
import { CassetteIndex } from './cassette-index.js';
import type { Cursors, Learner } from './cursors.js';
import { RenamedIds } from './held-replies.js';
import type { Miss, MissedRequest } from './miss.js';
import { type Cause, Tally } from './tally.js';

/** What the takes of one run share: the store, the rules, the machine, and the count of what happened. */
export class RunContext {
  /** The end of the run's id, and the start of each cause's. */
  readonly runTag = randomBytes(3).toString('hex');
  readonly fingerprinter: Fingerprinter;
  readonly unusual: string[];
  readonly renamedIds = new RenamedIds();
  /** By folder, and then by a test's own rules. */
  readonly #indexes = new Map<string, Map<string, CassetteIndex>>();
  protected readonly tally = new Tally(this.runTag);
  /** True if some watcher wants each exchange. */
  isWatched = false;
  onMiss?: () => void;
  /** Set during a pass of `reprise learn` or `reprise adopt`. `ownRules` are the take's. */
  learnerFor?: (cursors: Cursors, world: () => World, ownRules?: readonly Rule[]) => Learner | undefined;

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
    this.unusual = unusualFolders(folders);
  }

  /** The caller gives it back with `release`. `ownRules` are one test's, and need an index of their own. */
  index(cassette: string, ownRules: readonly Rule[] = []): CassetteIndex {
    const folder = findFolder(cassette, (each) => this.store.files(each).length > 0);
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
    for (const folder of new Set([index.cassette, index.source])) this.store.release(folder);
  }

  distrust(cassette: string): void {
    for (const index of this.#indexes.get(cassette)?.values() ?? []) index.distrust();
  }

  noteMiss(miss: Miss): Cause {
    this.onMiss?.();
    return this.tally.miss(miss);
  }

  /** By the id of their cause. */
  get missedRequests(): Record<string, MissedRequest[]> {
    return this.tally.missedRequests;
  }

  noteError(message: string): void {
    this.tally.error(message);
  }

  /** For a live call that belongs to no take. */
  noteTokens(tokens: number): void {
    this.tally.liveTokens += tokens;
  }

  noteLeftOut(key: string, why: string): void {
    this.tally.leftOut(key, why);
  }

  /** A request that an earlier take left without a recording has one now, as after a test's retry. */
  noteRecorded(key: string): void {
    this.tally.noteRecorded(key);
  }
}
