import { endOf, isFetch, type Request } from '../core/exchange.js';
import { addTo } from '../core/grouped.js';
import { streamedResponseOf } from '../dialects/event-streams.js';
import { conversationOf, previousAnswerOf } from '../dialects/kept-state.js';
import type { Bindings } from '../match/bindings.js';
import type { Side } from '../match/comparison.js';
import type { CassetteIndex } from './cassette-index.js';
import type { Allows, Cursors } from './cursors.js';
import { ROUNDING_MS } from './end-order.js';
import type { Entry } from './entry.js';
import type { Obstacle } from './miss.js';
import type { Recorder } from './recorder.js';

/** A cassette's recordings by the provider's ids. */
interface History {
  /** Those that changed each conversation. */
  writes: Map<string, Entry[]>;
  /** Those whose reply gave out each id. */
  issuers: Map<string, Entry[]>;
}

const ISSUED = /"(?:id|thread_id|conversation_id)": ?"([^"]+)"/;

/** By the index's list of entries, which is replaced whenever the cassette changes. */
const histories = new WeakMap<readonly Entry[], History>();

const changes = (request: Request): string | undefined =>
  isFetch(request.method) ? undefined : conversationOf(request);

/** The answer that a request goes on from, or streams. */
const namedAnswerOf = (request: Request): string | undefined =>
  previousAnswerOf(request) ?? streamedResponseOf(request);

function historyOf(entries: readonly Entry[]): History {
  const history = histories.get(entries) ?? { writes: new Map(), issuers: new Map() };
  for (const entry of histories.has(entries) ? [] : entries) {
    const { request, reply } = entry.recording;
    const [changed, issued] = [changes(request), !isFetch(request.method) && ISSUED.exec(reply.frames[0] ?? '')?.[1]];
    if (changed && reply.status < 300) addTo(history.writes, changed, entry);
    if (issued) addTo(history.issuers, issued, entry);
  }
  histories.set(entries, history);
  return history;
}

/** True if the take that recorded `entry` had the whole reply of `other` before it asked. */
const cameBefore = (other: Entry, { world }: Entry): boolean =>
  other.world.now >= world.takeStart &&
  other.world.now < world.now &&
  endOf(other.recording) <= world.now + ROUNDING_MS;

/** True if both were under way at once, or `other` came before. */
const beganBefore = (other: Entry, entry: Entry): boolean =>
  other.world.now >= entry.world.takeStart &&
  other.world.now < Math.max(entry.world.now + 1, endOf(entry.recording) - ROUNDING_MS);

/** What the provider keeps is part of a request. So a recording answers only after the calls that it was recorded after. */
export class KeptConversations {
  /** Those in which a turn has missed. */
  readonly #changed = new Set<string>();

  constructor(
    private readonly take: { index: CassetteIndex; cursors: Cursors; bindings: Bindings; recorder: Recorder },
  ) {}

  /** Undefined for a request that carries its whole conversation. */
  allows({ print: { request } }: Side): Allows | undefined {
    if (!conversationOf(request) && !namedAnswerOf(request)) return undefined;
    this.take.index.loadAll();
    return (entry) => !this.#objection(entry, request);
  }

  /** Why a recording of this very request cannot answer it. */
  explain(asked: Side): string | undefined {
    const { cursors } = this.take;
    const equal = this.allows(asked) && cursors.all(asked).find(({ entry }) => !cursors.isSpent(entry));
    return equal && this.#objection(equal.entry, asked.print.request);
  }

  noteMiss({ print: { request } }: Side): void {
    const id = changes(request);
    if (id) this.#changed.add(id);
  }

  /** Why the request must not go live: the provider's conversation is as the recorded run left it, if it is there at all. */
  obstacle({ print: { request } }: Side): Obstacle | undefined {
    const present = conversationOf(request);
    if (!present) return undefined;
    const { index, cursors, recorder, bindings } = this.take;
    const id = bindings.recordedOf(present) ?? present;
    const knowsIt = ({ request: earlier, reply }: Entry['recording']): boolean =>
      changes(earlier) === id || (!isFetch(earlier.method) && reply.frames.some((frame) => frame.includes(`"${id}"`)));
    const isReplayed = (entry: Entry): boolean => !!cursors.usesOf(entry) && !recorder.own.has(entry.recording.id);
    return index.entries().some((entry) => isReplayed(entry) && knowsIt(entry.recording))
      ? { why: `the provider's conversation ${present} is from an earlier run, and still holds that run's turns` }
      : undefined;
  }

  #objection(entry: Entry, asked: Request): string | undefined {
    const { cursors, index } = this.take;
    const { isOnePass } = cursors.repeats;
    const { request } = entry.recording;
    const { writes, issuers } = historyOf(index.entries());
    const isUsed = (other: Entry): boolean => cursors.usesOf(other) > 0;
    const id = conversationOf(request);
    // Some servers give every run the same ids.
    const all = issuers.get(id ?? namedAnswerOf(request) ?? '') ?? [];
    const own = all.filter((other) => cameBefore(other, entry));
    if (own.length && !own.some(isUsed) && all.some(isUsed)) return 'it was recorded after another answer with that id';
    if (!id) return undefined;

    const others = (writes.get(id) ?? []).filter((other) => other !== entry);
    const earlier = others.filter((other) => cameBefore(other, entry));
    const present = conversationOf(asked) as string;
    // Under a bare `serve`, a conversation's first turn is the only sign that its test has begun again.
    if (!isOnePass && !earlier.length) this.#changed.delete(present);
    const rounds = !isOnePass && changes(request) ? cursors.usesOf(entry) : 0;
    if (this.#changed.has(present)) return `an earlier turn of the provider's conversation ${present} has changed`;
    if (earlier.some((other) => cursors.usesOf(other) <= rounds))
      return `it was recorded after a turn of the provider's conversation ${present} that has not been sent`;
    if (isOnePass && others.some((other) => isUsed(other) && !beganBefore(other, entry)))
      return `the provider's conversation ${present} now has a turn that it did not have when this was recorded`;
    return undefined;
  }
}
