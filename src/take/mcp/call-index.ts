import { addTo } from '../../core/grouped.js';
import { at } from '../../core/json.js';
import { isResponse, methodOf } from '../../dialects/mcp.js';
import { type Deed, mayWrite, tagsOf, tagsSought } from '../../match/call-effects.js';
import { eventsOf } from '../../wire/event.js';
import type { Entry } from '../cassette-index.js';
import { CallLineage } from './call-lineage.js';

type Facts = Deed & { result: string };
const facts = new WeakMap<Entry, Facts>();

export function factsOf(entry: Entry): Facts {
  let known = facts.get(entry);
  if (!known) {
    const { request, reply, channel } = entry.recording;
    const sent = eventsOf(reply).map(({ data }) => data);
    const response = sent.find(isResponse);
    const result = JSON.stringify(at(response, 'result') ?? at(response, 'error') ?? null);
    const changesLists = sent.some((message) => methodOf(message)?.endsWith('/list_changed'));
    known = { message: request.body, channel, changesLists, result };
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
  readonly #byTag = new Map<string, string[]>();
  /** The sets of naming arguments that writes have. */
  readonly #namings = new Set<string>();
  /** Ids that a recording comes after, and that no recording has. */
  readonly #lost = new Set<string>();
  readonly #results = new Map<string, Set<string>>();
  /** For each request and result, the `since` of its recordings that no write on their connection came before. */
  readonly #openers = new Map<string, Map<string, Set<string | undefined>>>();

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

  /** The ids of all writes that the recording could depend on, and perhaps more. */
  suspects(entry: Entry): Set<string> {
    const tags = tagsSought(factsOf(entry), this.varies(entry), this.#namings);
    const ids = new Set(this.#lost);
    for (const tag of tags) for (const id of this.#byTag.get(tag) ?? []) ids.add(id);
    ids.delete(entry.recording.id);
    return ids;
  }

  #add(entry: Entry): void {
    const { id, channel } = entry.recording;
    const { exact } = entry.print;
    const deed = factsOf(entry);
    this.#places.set(id, this.entries.push(entry) - 1);
    this.#lost.delete(id);
    for (const earlier of channel?.after ?? []) if (!this.#places.has(earlier)) this.#lost.add(earlier);
    this.#results.set(exact, (this.#results.get(exact) ?? new Set<string>()).add(deed.result));
    if (!afterOf(entry).length) {
      const byResult = this.#openers.get(exact) ?? new Map<string, Set<string | undefined>>();
      byResult.set(deed.result, (byResult.get(deed.result) ?? new Set<string | undefined>()).add(channel?.since));
      this.#openers.set(exact, byResult);
    }
    if (!mayWrite(deed.message, channel?.readOnly)) return;
    this.lineage.add(id, channel?.after ?? []);
    for (const tag of tagsOf(deed, this.#namings)) addTo(this.#byTag, tag, id);
  }
}
