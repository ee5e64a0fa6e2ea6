import { OUTCOMES, type Outcome } from '../core/exchange.js';
import { sumOf } from '../core/sum.js';
import { plural } from '../core/text.js';
import type { Miss, MissedRequest, Repair } from './miss.js';

/** The misses that one change explains. */
export interface Cause extends Omit<Miss, 'request' | 'repair' | 'signature' | 'isRefuted'> {
  /** What to give to `reprise accept`: the run's short id and the number, as in `24baa4-1`. */
  id: string;
  /** Its place among the causes of its run. */
  number: number;
  count: number;
  /** How many cassettes it was met in. */
  cassettes: number;
  repairs: Repair[];
}

/** Why tests that had recordings went live: the first such request, and how many tests the same change explains. */
export interface LiveReason extends Omit<Miss, 'repair' | 'signature' | 'isRefuted'> {
  count: number;
}

/** Some of the recordings of a file. */
export interface FileCount {
  file: string;
  count: number;
}

/** A renamed test, and the folder in which it found its recordings. */
export interface Renamed {
  cassette: string;
  from: string;
  to: string;
  /** `read`: nothing was changed. `copied`: the old folder is still there. `moved`: it is gone. */
  outcome: 'read' | 'copied' | 'moved';
}

/** What happened in a take, or in all takes of a run. */
export interface Report {
  /** False if anything missed, was refused or could not be saved, or if `record` left a request unrecorded. */
  ok: boolean;
  counts: Record<Outcome, number>;
  /** How many recorded replies were the same as before, so that their files were left alone. */
  unchanged: number;
  /** How many old recordings were removed, because new ones had replaced them. */
  dropped: number;
  droppedFrom: FileCount[];
  /** Recordings that passed tests did not use, and that are kept. */
  unusedIn: FileCount[];
  renamed: Renamed[];
  /** What the replayed calls cost when they were recorded. */
  saved: { tokens: number; ms: number };
  liveTokens: number;
  /** How many results differed from their recordings, and were let through by an `ignoreResult` rule. */
  ignoredResults: number;
  causes: Cause[];
  /** Requests that went live and got no recording: replay will miss them, or give an older answer. */
  unrecorded: string[];
  /** Recorded MCP calls that the client did not make this time, and a script's rules that never applied. */
  unused: string[];
  wentLive: LiveReason[];
  /** The cassettes of tests that asked for one, passed, and sent it nothing. */
  idle: string[];
  /** Hosts that tests called, and that are not recorded. */
  otherHosts: string[];
  /** Replayed MCP servers whose own files have changed since the recording, as `NAME (FILE)`. */
  changedServers: string[];
  errors: string[];
}

/** Past this, a long-lived proxy only counts. */
const MOST_KEPT = 1000;

/** Starts the key in `unrecorded` of a request that was sent in `record`. */
const IN_RECORD = 'record:';

interface Counted {
  cause: Cause;
  cassettes: Set<string>;
  /** By the key of the recording. */
  offers: Map<string, Pick<Miss, 'isRefuted'> & { repair: Repair }>;
  /** By folder and shape. */
  requests: Map<string, MissedRequest>;
}

const fileCounts = (counts: Map<string, number>): FileCount[] => [...counts].map(([file, count]) => ({ file, count }));

export class Tally {
  readonly counts = Object.fromEntries(OUTCOMES.map((outcome) => [outcome, 0])) as Report['counts'];
  readonly saved = { tokens: 0, ms: 0 };
  unchanged = 0;
  liveTokens = 0;
  ignoredResults = 0;
  readonly unrecorded = new Map<string, string>();
  readonly unused = new Set<string>();
  readonly wentLive = new Map<string, LiveReason>();
  /** By cassette. */
  readonly renamed = new Map<string, Renamed>();
  readonly idle = new Set<string>();
  readonly otherHosts = new Set<string>();
  readonly changedServers = new Set<string>();
  readonly errors = new Set<string>();
  readonly #causes = new Map<string, Counted>();
  readonly #dropped = new Map<string, number>();
  readonly #unusedIn = new Map<string, number>();

  /** Only the tally of a whole run has a `runTag`. */
  constructor(private readonly runTag = '') {}

  /** Counts a miss under its cause. A take's causes get the ids and numbers that they have in the run. */
  miss(missed: Miss & { id?: string }, number = this.#causes.size + 1): Cause {
    const { signature, request, repair, isRefuted, ...miss } = missed;
    const counted: Counted = this.#causes.get(signature) ?? {
      cause: { ...miss, id: miss.id ?? `${this.runTag}-${number}`, number, count: 0, cassettes: 0, repairs: [] },
      cassettes: new Set(),
      offers: new Map(),
      requests: new Map(),
    };
    const { cause, cassettes, offers, requests } = counted;
    const isKept = this.#causes.size < MOST_KEPT || this.#causes.has(signature);
    if (isKept) this.#causes.set(signature, counted);
    cause.count++;
    cause.cassettes = cassettes.add(miss.cassette).size;
    if (request && requests.size < MOST_KEPT) requests.set(`${request.folder} ${request.shape}`, request);
    if (repair && isKept && !offers.has(repair.key)) {
      offers.set(repair.key, { repair, isRefuted });
      cause.repairs.push(repair);
    }
    return cause;
  }

  error(message: string): void {
    if (this.errors.size < MOST_KEPT) this.errors.add(message);
  }

  noteDropped(file: string, count: number): void {
    this.#dropped.set(file, (this.#dropped.get(file) ?? 0) + count);
  }

  noteUnused(file: string, count: number): void {
    if (this.#unusedIn.size < MOST_KEPT) this.#unusedIn.set(file, count);
  }

  /** With `isInRecord` it is an error, unless a retry is recorded. */
  leftOut(key: string, why: string, isInRecord = false): void {
    if (this.unrecorded.size < MOST_KEPT) this.unrecorded.set(isInRecord ? IN_RECORD + key : key, why);
  }

  noteRecorded(key: string): void {
    this.unrecorded.delete(key);
    this.unrecorded.delete(IN_RECORD + key);
  }

  /** Adds all but the causes, which the run's tally learns as they happen. */
  add(other: Tally): this {
    for (const outcome of OUTCOMES) this.counts[outcome] += other.counts[outcome];
    this.saved.tokens += other.saved.tokens;
    this.saved.ms += other.saved.ms;
    this.unchanged += other.unchanged;
    for (const [file, count] of other.#dropped) this.noteDropped(file, count);
    for (const [file, count] of other.#unusedIn) this.noteUnused(file, count);
    for (const [name, each] of other.renamed) if (this.renamed.size < MOST_KEPT) this.renamed.set(name, each);
    this.liveTokens += other.liveTokens;
    this.ignoredResults += other.ignoredResults;
    for (const [key, why] of other.unrecorded) this.leftOut(key, why);
    for (const name of ['unused', 'idle', 'otherHosts', 'changedServers', 'errors'] as const)
      for (const line of other[name]) if (this[name].size < MOST_KEPT) this[name].add(line);
    for (const [signature, reason] of other.wentLive) {
      const known = this.wentLive.get(signature);
      if (known) this.wentLive.set(signature, { ...known, count: known.count + reason.count });
      else if (this.wentLive.size < MOST_KEPT) this.wentLive.set(signature, reason);
    }
    return this;
  }

  get causes(): Cause[] {
    return [...this.#causes.values()].map(({ cause, offers }) => ({
      ...cause,
      repairs: [...offers.values()].flatMap(({ repair, isRefuted }) => (isRefuted?.() ? [] : [repair])),
    }));
  }

  /** By the id of their cause. */
  get missedRequests(): Record<string, MissedRequest[]> {
    return Object.fromEntries(
      [...this.#causes.values()].map(({ cause, requests }) => [cause.id, [...requests.values()]]),
    );
  }

  report(): Report {
    const errors = [...this.errors];
    const [first, ...others] = [...this.unrecorded].flatMap(([key, why]) => (key.startsWith(IN_RECORD) ? why : []));
    if (first)
      errors.push(
        `Record mode left ${plural(others.length + 1, 'request')} without a new recording. The first: ${first}`,
      );
    return {
      ok: !this.counts.missed && !errors.length,
      counts: { ...this.counts },
      unchanged: this.unchanged,
      dropped: sumOf([...this.#dropped.values()], (count) => count),
      droppedFrom: fileCounts(this.#dropped),
      unusedIn: fileCounts(this.#unusedIn),
      renamed: [...this.renamed.values()],
      saved: { ...this.saved },
      liveTokens: this.liveTokens,
      ignoredResults: this.ignoredResults,
      causes: this.causes,
      unrecorded: [...this.unrecorded.values()],
      unused: [...this.unused],
      wentLive: [...this.wentLive.values()],
      idle: [...this.idle],
      otherHosts: [...this.otherHosts],
      changedServers: [...this.changedServers],
      errors,
    };
  }
}
