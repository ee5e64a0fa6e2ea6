// Keeps a take's event streams in step with the requests that cause their events.
import { isFetch, type Request, type StreamSteps } from '../core/exchange.js';
import { mayCause, streamSubjectOf } from '../dialects/event-streams.js';
import type { Side } from '../match/comparison.js';
import type { CassetteIndex } from './cassette-index.js';
import type { Allows, Cursors, Match } from './cursors.js';
import { entryAt, referenceTo } from './end-order.js';
import { Entry } from './entry.js';
import type { Obstacle } from './miss.js';
import type { Attempt, Recorder } from './recorder.js';

/** A request that was recorded or replayed. */
type Cause = Attempt | Entry;

/** A live GET, which may turn out to be an event stream. */
export interface LiveStream {
  request: Request;
  /** Undefined until its headers have shown that it is one. */
  frameCount?(): number;
  after?: Cause;
  cues: { frame: number; cause: Cause }[];
}

/** A replayed stream that is still open. */
export interface ReplayedStream {
  request: Request;
  /** A request that may cause its events has been replayed. */
  wake(): void;
  /** Such a request has missed. */
  fail(): void;
}

const isLost = (cause: Cause): cause is Attempt =>
  !(cause instanceof Entry) && !!(cause.isAbandoned || cause.isSuperseded);

export class EventStreams {
  readonly live = new Set<LiveStream>();
  readonly replayed = new Set<ReplayedStream>();
  /** Live calls that have no whole reply yet, and are no GETs. */
  readonly #running = new Set<Attempt>();
  /** By route, the latest request that is no GET. Null if it missed. */
  readonly #latest = new Map<string, Cause | null>();
  /** For a stream that may be replayed again: how often each of its cues had been used when it last ended. */
  readonly #usedBefore = new Map<string, Map<string, number>>();

  constructor(private readonly take: { index: CassetteIndex; cursors: Cursors; recorder: Recorder }) {}

  /** Gives what `stepsOf` needs, for a GET. `end` must follow. */
  begin(attempt: Attempt): LiveStream | undefined {
    const { request } = attempt.asked.print;
    if (!isFetch(request.method)) {
      this.#running.add(attempt);
      this.#note(request, attempt);
    }
    if (request.method !== 'GET') return undefined;
    const running = [...this.#running].filter(({ asked }) => mayCause(asked.print.request, request));
    // A stream that names its subject is tied to the earlier requests by that: see `KeptConversations`.
    const after = streamSubjectOf(request) ? undefined : (this.#latest.get(request.route) ?? undefined);
    const stream = { request, after, cues: running.map((cause) => ({ frame: 0, cause })) };
    this.live.add(stream);
    return stream;
  }

  end(attempt: Attempt, stream?: LiveStream): void {
    this.#running.delete(attempt);
    if (stream) this.live.delete(stream);
  }

  noteReplayed(request: Request, entry: Entry): void {
    this.#note(request, entry);
    for (const stream of this.replayed) if (mayCause(request, stream.request)) stream.wake();
  }

  noteMiss(request: Request): void {
    this.#note(request, null);
    for (const stream of this.replayed) if (mayCause(request, stream.request)) stream.fail();
  }

  /** True if a live stream would never get its events, were this request replayed. */
  needsLive(request: Request): boolean {
    return [...this.live].some((stream) => stream.frameCount && mayCause(request, stream.request));
  }

  /** Why the request must not go live. */
  obstacle(request: Request): Obstacle | undefined {
    const stream = [...this.replayed].find((each) => mayCause(request, each.request));
    return stream && { why: `the event stream ${stream.request.path} is being replayed, and would not get its events` };
  }

  /** Of equal streams, one that was recorded after the latest request comes first. `next` looks among those allowed. */
  find(next: (allows: Allows) => Match | undefined): Match | undefined {
    let hasPassedOver = false;
    const match = next(({ recording: { stream, request } }) => {
      if (!stream?.after) return true;
      const latest = this.#latest.get(request.route);
      const isNext = latest instanceof Entry && latest.key === entryAt(this.take.index, stream.after)?.key;
      hasPassedOver ||= !isNext;
      return isNext;
    });
    return match ?? (hasPassedOver ? next((entry) => this.#allows(entry)) : undefined);
  }

  /** False for a recorded stream if a changed request has come before it. */
  #allows({ recording: { stream, request } }: Entry): boolean {
    if (!stream?.after) return true;
    const latest = this.#latest.get(request.route);
    if (latest === null) return false;
    return latest === undefined || latest instanceof Entry || this.hasCome(stream.after);
  }

  /** Why a recording of this very request cannot answer it. */
  explain(asked: Side): string | undefined {
    const { cursors } = this.take;
    const equal = asked.print.request.method === 'GET' ? cursors.all(asked) : [];
    const isHeld = equal.some(({ entry }) => !cursors.isSpent(entry) && !this.#allows(entry));
    return isHeld ? 'its events were recorded after a request that has changed' : undefined;
  }

  /** With `stream`, the request must have come since that stream was last replayed, as in an earlier pass of `serve`. */
  hasCome(reference: string, stream?: Entry): boolean {
    return this.#usesOf(reference) > ((stream && this.#usedBefore.get(stream.key)?.get(reference)) ?? 0);
  }

  /** A replayed stream is over. */
  noteEnd({ key, recording }: Entry): void {
    const cues = recording.stream?.cues ?? [];
    this.#usedBefore.set(key, new Map(cues.map(({ after }) => [after, this.#usesOf(after)])));
  }

  /** What is stored with a live stream that has this many frames. */
  stepsOf({ after, cues }: LiveStream, frameCount: number, leftMs?: number): StreamSteps | undefined {
    const causes = cues.map(({ cause }) => cause);
    const steps: StreamSteps = {};
    if (after && !isLost(after) && !causes.includes(after)) steps.after = this.#referenceTo(after);
    for (const { frame, cause } of cues) {
      if (frame >= frameCount) break;
      steps.cues ??= [];
      steps.cues.push({ frame, after: this.#referenceTo(this.#retryOf(cause, causes) ?? cause) });
    }
    if (leftMs !== undefined) steps.leftMs = leftMs;
    return Object.keys(steps).length ? steps : undefined;
  }

  /** A try that failed is not saved, so in replay its retry stands for it. */
  #retryOf(cause: Cause, causes: Cause[]): Cause | undefined {
    if (!isLost(cause)) return undefined;
    const exactOf = (each: Cause): string => (each instanceof Entry ? each : each.asked).print.exact;
    return causes.slice(causes.indexOf(cause)).find((each) => !isLost(each) && exactOf(each) === exactOf(cause));
  }

  #referenceTo(cause: Cause): string {
    return referenceTo(cause.file, cause instanceof Entry ? cause.recording.id : this.take.recorder.lastingId(cause));
  }

  #usesOf(reference: string): number {
    const entry = entryAt(this.take.index, reference);
    return entry ? this.take.cursors.usesOf(entry) : 0;
  }

  #note(request: Request, cause: Cause | null): void {
    if (isFetch(request.method)) return;
    this.#latest.set(request.route, cause);
    if (!cause) return;
    for (const stream of this.live) {
      if (!mayCause(request, stream.request)) continue;
      stream.cues.push({ frame: stream.frameCount?.() ?? 0, cause });
      // Other streams may name the recording that it replaces.
      if (stream.frameCount && !(cause instanceof Entry)) this.take.recorder.lastingId(cause);
    }
  }
}
