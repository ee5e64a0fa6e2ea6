import { at, type Json } from '../../../core/json.js';
import { isResponse, methodOf } from '../../../dialects/mcp.js';
import { dependenceOf, mayWrite } from '../../../match/call-effects.js';
import type { Entry } from '../../../take/entry.js';
import { eventsOf } from '../../../wire/event.js';
import { CallLineage } from './call-lineage.js';

interface Facts {
  result: string;
  /** True if the server said, after the call, that one of its lists had changed. */
  changesLists: boolean;
}

const facts = new WeakMap<Entry, Facts>();

export function factsOf(entry: Entry): Facts {
  let known = facts.get(entry);
  if (!known) {
    const sent = eventsOf(entry.recording.reply).map(({ data }) => data);
    const response = sent.find(isResponse);
    const result = JSON.stringify(at(response, 'result') ?? at(response, 'error') ?? null);
    const changesLists = sent.some((message) => methodOf(message)?.endsWith('/list_changed'));
    known = { changesLists, result };
    facts.set(entry, known);
  }
  return known;
}

/** The writes that had ended when the call began. Those that it also names in `during` it only hands on to later calls. */
export function afterOf({ recording }: Entry): readonly string[] {
  const { after = [], during } = recording.channel ?? {};
  return during ? after.filter((id) => !during.includes(id)) : after;
}

/** One server's recordings, arranged so that a call out of order is not compared with every other. */
export class CallIndex {
  readonly entries: Entry[] = [];
  readonly lineage = new CallLineage();
  readonly #places = new Map<string | undefined, number>();
  readonly #writes: string[] = [];
  readonly #listChanges: string[] = [];
  /** Ids that a recording comes after, and that no recording has. */
  readonly #lost = new Set<string>();
  readonly #results = new Map<string, Set<string>>();
  /** For each request and result, the `since` of its recordings that no write on their connection came before. */
  readonly #openers = new Map<string, Map<string, Set<string | undefined>>>();

  constructor(private readonly isMarked: (message: Json) => boolean) {}

  /** Takes in what was added. Returns false if anything else has changed. */
  extend(entries: readonly Entry[]): boolean {
    const known = this.entries;
    for (let place = 0; place < known.length; place++) if (known[place] !== entries[place]) return false;
    for (const entry of entries.slice(known.length)) this.#add(entry);
    return true;
  }

  placeOf(id: string | undefined): number {
    return this.#places.get(id) ?? -1;
  }

  get(id: string): Entry | undefined {
    return this.entries[this.placeOf(id)];
  }

  /** True if the request was recorded with different results. */
  varies({ print }: Entry): boolean {
    return (this.#results.get(print.exact)?.size ?? 0) > 1;
  }

  /** The `since` of each recording that gave another result to this request, with no write before it. */
  rivalCauses(entry: Entry): (string | undefined)[] {
    const { result } = factsOf(entry);
    return [...(this.#openers.get(entry.print.exact) ?? [])].flatMap(([other, ids]) =>
      other === result ? [] : [...ids],
    );
  }

  /** True if the recording's result may depend on any write, and not only on those that changed a list. */
  dependsOnAll(entry: Entry): boolean {
    return dependenceOf(entry.recording.request.body) === 'all' || this.varies(entry);
  }

  /** The ids of the writes that the recording may depend on. */
  suspects(entry: Entry): string[] {
    return [...this.#lost, ...(this.dependsOnAll(entry) ? this.#writes : this.#listChanges)];
  }

  #add(entry: Entry): void {
    const { id, channel, request } = entry.recording;
    const { exact } = entry.print;
    const { result, changesLists } = factsOf(entry);
    this.#places.set(id, this.entries.push(entry) - 1);
    this.#lost.delete(id);
    for (const earlier of channel?.after ?? []) if (!this.#places.has(earlier)) this.#lost.add(earlier);
    this.#results.set(exact, (this.#results.get(exact) ?? new Set<string>()).add(result));
    if (!afterOf(entry).length) {
      const byResult = this.#openers.get(exact) ?? new Map<string, Set<string | undefined>>();
      byResult.set(result, (byResult.get(result) ?? new Set<string | undefined>()).add(channel?.since));
      this.#openers.set(exact, byResult);
    }
    if (!mayWrite(request.body, channel?.readOnly)) return;
    this.lineage.add(id, channel?.after ?? []);
    if (changesLists) this.#listChanges.push(id);
    if (!this.isMarked(request.body)) this.#writes.push(id);
  }
}
