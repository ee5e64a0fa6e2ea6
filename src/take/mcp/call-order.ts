import { callNameOf, endOf, type Position } from '../../core/exchange.js';
import { addTo } from '../../core/grouped.js';
import { type Deed, dependsOn, isOrderless } from '../../match/call-effects.js';
import type { Fingerprint } from '../../match/fingerprint.js';
import type { Entry } from '../cassette-index.js';
import type { Take } from '../take.js';
import { afterOf, factsOf } from './call-index.js';
import type { McpServer } from './mcp-server.js';

/** A list this long stands for "and any other", so that a thousand parallel calls do not each name the rest. */
const MOST_DURING = 32;
/** About how many writes a call names in `after`, however many ran at once before it. */
const MOST_AFTER = 32;
const NONE: string[] = [];

interface Write {
  print: Fingerprint;
  channel?: Position;
}

function overlap(own: Position, other: string | undefined): void {
  if (other && (own.during?.length ?? 0) < MOST_DURING) own.during = [...(own.during ?? []), other];
}

const named = ({ request }: Fingerprint): string => callNameOf(request);
const notYetReplayed = ({ print }: Entry): string =>
  `it was recorded after ${named(print)}, which has not been replayed`;

/**
 * The state of a server as one connection sees it: the calls so far that may have changed it. A recording may answer
 * only if, of the calls that it depends on, the same have happened now as had when it was made.
 */
export class CallOrder {
  /** By the id of their recording. */
  readonly #writes = new Map<string, Write>();
  /** The writes that no later one came after. */
  readonly #latest = new Set<string>();
  /** Those that were made live, and so may not be in the cassette yet. */
  readonly #live = new Set<string>();
  /** True while `#latest` leads back to exactly the writes so far. */
  #isAsRecorded = true;
  /** Live requests, each with its recording's id if it may change the server. */
  readonly #running = new Map<Position, { write?: string; print: Fingerprint }>();

  constructor(
    private readonly take: Take,
    private readonly server: McpServer,
  ) {}

  /** Notes that a live request has been sent. `write` is its recording's id, if it may change the server. */
  begin(position: Position, print: Fingerprint, write?: string): void {
    if (this.#latest.size) position.after = [...this.#latest];
    else if (this.server.lastWrite) position.since = this.server.lastWrite;
    for (const [other, running] of this.#running) {
      overlap(position, running.write);
      overlap(other, write);
    }
    this.#running.set(position, { write, print });
  }

  /** Notes that a live request is over. */
  end(position: Position, isKept: boolean): void {
    const { write, print } = this.#running.get(position) ?? {};
    this.#running.delete(position);
    if (!write || !print || !isKept) return;
    if (this.#latest.size >= MOST_AFTER) this.#handOn(position);
    this.wrote(write, print, position);
    this.#live.add(write);
    if (!this.take.isEndless) this.server.liveWrites.push({ message: print.request.body, channel: position });
  }

  wrote(id: string, print: Fingerprint, channel?: Position): void {
    const after = channel?.after ?? NONE;
    this.#isAsRecorded &&= !this.#writes.has(id) && after.every((each) => this.#writes.has(each));
    for (const each of after) this.#latest.delete(each);
    this.#latest.add(id);
    this.#writes.set(id, { print, channel });
    this.server.lastWrite = id;
  }

  /** Why the recording cannot answer now; undefined if it can. */
  objection(entry: Entry): string | undefined {
    const after = afterOf(entry);
    const isNext =
      this.#isAsRecorded && after.length === this.#latest.size && after.every((id) => this.#latest.has(id));
    if ((isNext && after.length) || isOrderless({ message: entry.recording.request.body })) return undefined;
    return (isNext ? undefined : this.#onThisConnection(entry)) ?? (after.length ? undefined : this.#onOthers(entry));
  }

  /** True if a live call on another connection may have changed the result, as they may share a server. */
  isOvertaken(entry: Entry): boolean {
    return this.server.liveWrites.some((write) => dependsOn(factsOf(entry), write, () => false));
  }

  /** Makes a write stand for those that ended while it ran, so that later calls need name only this one. */
  #handOn(position: Position): void {
    const { after = NONE, during = NONE } = position;
    const meanwhile = [...this.#latest].filter((id) => !after.includes(id));
    if (!meanwhile.length) return;
    position.after = [...after, ...meanwhile];
    position.during = [...new Set([...during, ...meanwhile])];
  }

  #onThisConnection(entry: Entry): string | undefined {
    const calls = this.server.calls();
    const suspects = calls.suspects(entry);
    for (const id of this.#live) if (!calls.get(id)) suspects.add(id);
    if (!suspects.size) return undefined;
    const matters = (write: Deed): boolean => dependsOn(factsOf(entry), write, () => calls.varies(entry));
    const isBefore = calls.lineage.upTo(afterOf(entry));

    // The writes that have happened now and had not then, by their request.
    const extra = new Map<string, string[]>();
    for (const id of [...suspects, entry.recording.id]) {
      const write = this.#writes.get(id);
      if (write && !isBefore(id)) addTo(extra, (calls.get(id) ?? write).print.exact, id);
    }
    // An equal call stands in for another, once: two tests that share a cassette may begin alike.
    const takeStandIn = (id: string): boolean => !!extra.get(calls.get(id)?.print.exact ?? '')?.pop();

    const undone = [...suspects].filter((id) => !this.#writes.has(id) && isBefore(id));
    // In replay a running write is over at once. What was recorded after it would answer then, so it has to be replaced.
    const running = new Set(
      undone.length ? [...this.#running.values()].flatMap((each) => [each.write, each.print.exact]) : [],
    );
    for (const id of undone.sort((a, b) => calls.placeOf(b) - calls.placeOf(a))) {
      const write = calls.get(id);
      if (takeStandIn(id) || running.has(id) || (write && running.has(write.print.exact))) continue;
      if (!write) return 'it was recorded after a call that is no longer in the cassette';
      if (matters(factsOf(write))) return notYetReplayed(write);
    }
    const during = entry.recording.channel?.during ?? NONE;
    for (const id of during) takeStandIn(id);
    // Repeats of the request itself are counted by the cursors.
    extra.delete(entry.print.exact);
    for (const id of [...extra.values()].flat()) {
      const recorded = calls.get(id);
      const { print, channel } = this.#writes.get(id) as Write;
      if (during.length >= MOST_DURING && recorded && recorded.world.now <= endOf(entry.recording)) continue;
      if (matters(recorded ? factsOf(recorded) : { message: print.request.body, channel }))
        return `it was not recorded after ${named(print)}, which may have changed its result`;
    }
    return undefined;
  }

  /** Connections may each have a server of their own. They share one if a first request gave different results. */
  #onOthers(entry: Entry): string | undefined {
    if (this.take.index.exact(entry.print).length < 2) return undefined;
    const calls = this.server.calls();
    const { entries } = calls;
    const own = calls.placeOf(entry.recording.channel?.since);
    if (own < 0 && this.server.lastWrite === undefined) return undefined;
    const causes = calls.rivalCauses(entry).map((id) => calls.placeOf(id));
    if (!causes.length) return undefined;
    const isDone = (place: number): boolean => this.take.cursors.usesOf(entries[place] as Entry) > 0;
    if (own >= 0 && !isDone(own)) return notYetReplayed(entries[own] as Entry);
    const later = this.take.isEndless ? undefined : causes.find((place) => place > own && isDone(place));
    return later === undefined
      ? undefined
      : `it was not recorded after ${named((entries[later] as Entry).print)}, which changed its result`;
  }
}
