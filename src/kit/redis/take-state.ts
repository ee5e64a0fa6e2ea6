import { randomBytes } from 'node:crypto';
import type { Exchange } from '../../core/exchange.js';
import { type Json, mapStrings } from '../../core/json.js';
import type { Binding } from '../../match/bindings.js';
import type { Miss } from '../../take/miss.js';
import type { Take } from '../../take/take.js';
import { Tally } from '../../take/tally.js';

type ReplicaTotals = Pick<Tally, 'counts' | 'saved' | 'unchanged' | 'liveTokens' | 'ignoredResults'> & {
  unused: string[];
  changedServers?: string[];
  errors: string[];
};
const MOST_MISSES = 1000;

const fieldOf = (...parts: unknown[]): string => JSON.stringify(parts);

/** Holds the options that a take was opened with. A take exists as long as this field does. */
export const OPTIONS_FIELD = fieldOf('options');
export const SCRIPT_FIELD = fieldOf('script');

export function inOrder(notes: Record<string, string>): [string, string][] {
  const { compare } = new Intl.Collator('en', { numeric: true });
  return Object.entries(notes).sort(([a], [b]) => compare(a, b));
}

/**
 * A take's state as fields of text. Each replica counts in fields of its own, and a value is never a difference, so
 * writing one again does no harm. `fields` decide requests; `notes` are read only for a report.
 */
export class TakeState {
  /** What has yet to be written. An empty value deletes its field. */
  readonly fields = new Map<string, string>();
  readonly notes = new Map<string, string>();
  readonly #writer: string;
  /** The latest value of each field, read or written. */
  readonly #known = new Map<string, string>();
  readonly #ownFields = new Set<string>();
  readonly #misses = new Map<string, number>();
  #unrecorded = new Set<string>();
  #totals = '';
  #exchanges = 0;
  #isReading = false;

  constructor(
    private readonly take: Take,
    replica: string,
  ) {
    this.#writer = `${replica} ${randomBytes(4).toString('hex')}`;
    // The script's initial state counts as written. Writing it would reset the progress of other replicas.
    if (take.script) this.#known.set(SCRIPT_FIELD, JSON.stringify(take.script.progress));
  }

  get(...parts: string[]): string {
    return this.#known.get(fieldOf(...parts)) ?? '';
  }

  set(parts: unknown[], value: string): void {
    const field = fieldOf(...parts);
    if (this.#isReading || (this.#known.get(field) ?? '') === value) return;
    this.#known.set(field, value);
    this.fields.set(field, value);
    this.#ownFields.add(field);
  }

  /** Queues the known fields again, for when Redis may have lost them. */
  writeAgain(): void {
    for (const field of this.#ownFields) this.fields.set(field, this.#known.get(field) as string);
  }

  used(key: string, by: number): void {
    this.set(['use', this.#writer, key], String(Number(this.get('use', this.#writer, key)) + by));
  }

  bound(binding: Binding, isSharedPart: boolean): void {
    // An endless take binds a recorded value anew for each test, and only the last of them counts.
    const name = !this.take.repeats.isOnePass ? binding.slice(0, 2) : binding;
    this.set(['bind', isSharedPart, ...name], JSON.stringify(binding));
  }

  missed(miss: Miss): void {
    const field = fieldOf('miss', this.#writer, miss.signature, miss.cassette, miss.repair?.key);
    if (!this.take.repeats.isOnePass || (this.#misses.size >= MOST_MISSES && !this.#misses.has(field))) return;
    const count = (this.#misses.get(field) ?? 0) + 1;
    this.#misses.set(field, count);
    this.notes.set(field, JSON.stringify({ miss, count }));
  }

  /** The take does not announce these changes, so they are looked for before each write. */
  collect(isBusy: boolean): void {
    const { script, tally, journal, redactor, repeats } = this.take;
    if (script) this.set(['script'], JSON.stringify(script.progress));
    // Nobody can ask for the report of a take that a URL implies.
    if (!repeats.isOnePass) return;
    this.set(['busy', this.#writer], isBusy ? 'yes' : '');
    for (const part of script?.script.appliedParts ?? []) this.set(['applied', part], 'yes');
    for (const key of new Set([...this.#unrecorded, ...tally.unrecorded.keys()]))
      this.set(['unrecorded', key], tally.unrecorded.get(key) ?? '');
    this.#unrecorded = new Set(tally.unrecorded.keys());
    const { counts, saved, unchanged, liveTokens, ignoredResults } = tally;
    const lines = { unused: [...tally.unused], changedServers: [...tally.changedServers], errors: [...tally.errors] };
    const totals = JSON.stringify({
      counts,
      saved,
      unchanged,
      liveTokens,
      ignoredResults,
      ...lines,
    } satisfies ReplicaTotals);
    if (totals !== this.#totals) {
      const clean = mapStrings(JSON.parse(totals) as Json, (text) => redactor.text(text));
      this.notes.set(fieldOf('totals', this.#writer), JSON.stringify(clean));
    }
    this.#totals = totals;
    if (!journal) this.set(['no journal'], 'yes');
    for (; journal && this.#exchanges < journal.length; this.#exchanges++) {
      const clean = redactor.exchange(journal[this.#exchanges] as Exchange);
      this.notes.set(fieldOf('exchange', this.#writer, this.#exchanges), JSON.stringify(clean));
    }
  }

  /** Applies a field that has been read. */
  read(field: string, value: string): void {
    const before = this.#known.get(field) ?? '';
    if (value === before || this.fields.has(field)) return;
    const [kind, first, second] = JSON.parse(field);
    if (first === this.#writer) return;
    this.#known.set(field, value);
    this.#ownFields.delete(field);
    const { take } = this;
    this.#isReading = true;
    if (kind === 'use') take.cursors.count(second, Number(value) - Number(before));
    else if (kind === 'bind') (first ? take.sharedPart() : take).bindings.adopt(JSON.parse(value));
    else if (kind === 'script' && take.script) take.script.progress = JSON.parse(value);
    else if (kind === 'applied') take.script?.script.appliedParts.add(first);
    else if (kind === 'unrecorded' && !value) take.tally.unrecorded.delete(first);
    else if (kind === 'unrecorded') {
      take.tally.unrecorded.set(first, value);
      this.#unrecorded.add(first);
    }
    this.#isReading = false;
  }

  /** The other replicas that have a call or a connection of this take under way. */
  busyReplicas(): string[] {
    return [...this.#known]
      .filter(([field, value]) => value && field.startsWith('["busy"'))
      .map(([field]) => JSON.parse(field)[1])
      .filter((writer) => writer !== this.#writer)
      .map((writer) => writer.split(' ')[0]);
  }

  /** The tally of the whole take, given every replica's notes. */
  tally(notes: Record<string, string>): Tally {
    const { take } = this;
    const tally = new Tally();
    for (const [field, text] of inOrder(notes)) {
      const [[kind], note] = [JSON.parse(field), JSON.parse(text)];
      if (kind === 'totals') tally.add(Object.assign(new Tally(), note));
      else {
        const isRefuted = (): boolean => take.cursors.uses.has(note.miss.repair?.key);
        for (let count = 0; count < note.count; count++) tally.miss({ ...note.miss, isRefuted });
      }
    }
    for (const [key, why] of take.tally.unrecorded) tally.leftOut(key, why);
    return tally;
  }
}
