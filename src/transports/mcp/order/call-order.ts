import { callNameOf, endOf, type Position } from '../../../core/exchange.js';
import { addTo } from '../../../core/grouped.js';
import { dependenceOf } from '../../../match/call-effects.js';
import type { Fingerprint } from '../../../match/fingerprint.js';
import type { Entry } from '../../../take/entry.js';
import type { Obstacle } from '../../../take/miss.js';
import type { Take } from '../../../take/take.js';
import { afterOf } from './call-index.js';
import type { McpServer } from './mcp-server.js';

/** A `during` list of this length means "overlapped any call of that time", so that a thousand parallel calls do not each name the rest. */
const MOST_DURING = 32;
/** About how many writes a call names in `after`, however many ran at once before it. */
const MOST_AFTER = 32;
const NONE: string[] = [];

interface Write {
  print: Fingerprint;
  channel?: Position;
  /** How many writes had ended before it. */
  turn: number;
}

function overlap(own: Position, other: string | undefined): void {
  if (other && (own.during?.length ?? 0) < MOST_DURING) own.during = [...(own.during ?? []), other];
}

const isCrowded = ({ recording }: Entry): boolean => (recording.channel?.during?.length ?? 0) >= MOST_DURING;
const notYetReplayed = (call: string): string => `it was recorded after ${call}, which has not been replayed`;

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
  /** When the latest of the writes so far began, by its recording. */
  #lastStart = 0;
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
    this.wrote(write, print, position, Date.now());
    if (this.server.isMarked(print.request.body)) return;
    this.#live.add(write);
    if (this.take.repeats.isOnePass) this.server.liveWrite = write;
  }

  wrote(id: string, print: Fingerprint, channel: Position | undefined, start: number): void {
    const after = channel?.after ?? NONE;
    this.#isAsRecorded &&= !this.#writes.has(id) && after.every((each) => this.#writes.has(each));
    for (const each of after) this.#latest.delete(each);
    this.#latest.add(id);
    this.#writes.set(id, { print, channel, turn: this.#writes.size });
    this.#lastStart = Math.max(this.#lastStart, start);
    if (!this.server.isMarked(print.request.body)) this.server.lastWrite = id;
  }

  /** Why the recording cannot answer now; undefined if it can. */
  objection(entry: Entry): Obstacle | undefined {
    const after = afterOf(entry);
    const hasItsPast = !after.length || (this.#isAsRecorded && after.every((id) => this.#writes.has(id)));
    const isNext =
      this.#isAsRecorded && after.length === this.#latest.size && after.every((id) => this.#latest.has(id));
    // Thousands of calls that ran at once must not each be compared with the rest.
    const isInCrowd = hasItsPast && isCrowded(entry) && this.#lastStart <= endOf(entry.recording);
    if (((isNext || isInCrowd) && after.length) || dependenceOf(entry.recording.request.body) === 'none')
      return undefined;
    const here = isNext || isInCrowd ? undefined : this.#onThisConnection(entry);
    return here ?? (after.length ? undefined : this.#onOthers(entry));
  }

  /** True if a live call on another connection may have changed the result, as they may share a server. */
  isOvertaken({ recording }: Entry): boolean {
    return !!this.server.liveWrite && dependenceOf(recording.request.body) === 'all';
  }

  /** An objection that a call causes. `words` gets the call's name. */
  blame({ request }: Fingerprint, channel: Position | undefined, words: (call: string) => string): Obstacle {
    const isUnmarked = channel?.readOnly === undefined && !this.server.isMarked(request.body);
    return { why: words(callNameOf(request)), unmarkedTool: isUnmarked ? this.server.toolOf(request.body) : undefined };
  }

  /** Makes a write stand for those that ended while it ran, so that later calls need name only this one. */
  #handOn(position: Position): void {
    const { after = NONE, during = NONE } = position;
    const meanwhile = [...this.#latest].filter((id) => !after.includes(id));
    if (!meanwhile.length) return;
    position.after = [...after, ...meanwhile];
    position.during = [...new Set([...during, ...meanwhile])];
  }

  #onThisConnection(entry: Entry): Obstacle | undefined {
    const calls = this.server.calls();
    const suspects = calls.suspects(entry);
    if (calls.dependsOnAll(entry)) for (const id of this.#live) if (!calls.get(id)) suspects.push(id);
    if (!suspects.length) return undefined;
    const isBefore = calls.lineage.upTo(afterOf(entry));
    const writeOf = (id: string): Write => this.#writes.get(id) as Write;

    // The writes that have happened now and had not then, by their request.
    const extra = new Map<string, string[]>();
    const unexpected = [...new Set(suspects.filter((id) => this.#writes.has(id) && !isBefore(id)))];
    for (const id of unexpected.sort((a, b) => writeOf(a).turn - writeOf(b).turn))
      addTo(extra, (calls.get(id) ?? writeOf(id)).print.exact, id);
    // An equal call stands in for another, once: two tests that share a cassette may begin alike.
    const takeStandIn = (id: string): string | undefined => extra.get(calls.get(id)?.print.exact ?? '')?.pop();

    const undone = suspects.filter((id) => !this.#writes.has(id) && isBefore(id));
    // In replay a running write is over at once. What was recorded after it would answer then, so it has to be replaced.
    const running = new Set(
      undone.length ? [...this.#running.values()].flatMap((each) => [each.write, each.print.exact]) : [],
    );
    let follower: { write: Entry; turn: number } | undefined;
    for (const id of undone.sort((a, b) => calls.placeOf(b) - calls.placeOf(a))) {
      const [write, standIn] = [calls.get(id), takeStandIn(id)];
      if (!standIn && (running.has(id) || (write && running.has(write.print.exact)))) continue;
      if (!write) return { why: 'it was recorded after a call that is no longer in the cassette' };
      if (!standIn) return this.blame(write.print, write.recording.channel, notYetReplayed);
      const { turn } = writeOf(standIn);
      if (!follower || turn < follower.turn) follower = { write, turn };
      else if (calls.lineage.upTo(afterOf(follower.write))(id))
        return this.blame(
          write.print,
          write.recording.channel,
          (call) => `it was recorded with ${call} at an earlier point`,
        );
    }
    for (const id of entry.recording.channel?.during ?? NONE) takeStandIn(id);
    // Repeats of the request itself are counted by the cursors.
    extra.delete(entry.print.exact);
    for (const id of [...extra.values()].flat()) {
      const recorded = calls.get(id);
      const { print, channel } = writeOf(id);
      if (isCrowded(entry) && recorded && recorded.world.now <= endOf(entry.recording)) continue;
      return this.blame(
        print,
        channel,
        (call) => `it was not recorded after ${call}, which may have changed its result`,
      );
    }
    return undefined;
  }

  /** Connections may each have a server of their own. They share one if a first request gave different results. */
  #onOthers(entry: Entry): Obstacle | undefined {
    if (this.take.index.exact(entry.print).length < 2) return undefined;
    const calls = this.server.calls();
    const { entries } = calls;
    const own = calls.placeOf(entry.recording.channel?.since);
    if (own < 0 && this.server.lastWrite === undefined) return undefined;
    const causes = calls.rivalCauses(entry).map((id) => calls.placeOf(id));
    if (!causes.length) return undefined;
    const isDone = (place: number): boolean => this.take.cursors.usesOf(entries[place] as Entry) > 0;
    const blame = (place: number, words: (call: string) => string): Obstacle => {
      const { print, recording } = entries[place] as Entry;
      return this.blame(print, recording.channel, words);
    };
    if (own >= 0 && !isDone(own)) return blame(own, notYetReplayed);
    const later = this.take.repeats.isOnePass ? causes.find((place) => place > own && isDone(place)) : undefined;
    return later === undefined
      ? undefined
      : blame(later, (call) => `it was not recorded after ${call}, which changed its result`);
  }
}
