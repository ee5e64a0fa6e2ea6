import { type Framing, isStreamed, type Reply, type Request } from '../core/exchange.js';
import { at, type Json } from '../core/json.js';
import { type Event, eventsOf, isKeepAlive, readEvent } from '../wire/event.js';
import { dialectOf, isGeneration } from './choose.js';
import type { Dialect } from './dialect.js';
import { isRefusal } from './failure.js';

/** Follows a stream to tell whether it is a whole answer. SDKs do not: most accept one that just stops. */
export class StreamWatch {
  isComplete = false;
  hasError = false;
  #hasFailure = false;
  #isRecognised = false;
  #hasContent = false;
  #hasLastEvent = false;
  readonly #finished = new Set<Json>();

  constructor(
    readonly dialect: Dialect,
    readonly request: Request,
  ) {}

  /** Reads a reply that is already over. */
  static of(request: Request, reply: Reply): StreamWatch {
    const watch = new StreamWatch(dialectOf(request), request);
    watch.see(reply.framing, reply.frames, eventsOf(reply));
    return watch;
  }

  /** True if its only error is a refusal of the request, which is then its last event. */
  get isRefused(): boolean {
    return this.hasError && !this.#hasFailure && isGeneration(this.dialect);
  }

  /** True if it has an error that may not come again. */
  get hasFailed(): boolean {
    return this.hasError && !this.isRefused;
  }

  /** Returns whether the frames held more than keep-alives. Pass `events` if the frames are already parsed. */
  see(framing: Framing, frames: string[], events?: Event[]): boolean {
    // A file of JSON lines, such as batch results, may list errors without being one.
    if (framing === 'whole' || (framing === 'lines' && !isGeneration(this.dialect))) return false;
    let hasContent = false;
    for (const [index, frame] of frames.entries()) {
      const event = events?.[index] ?? readEvent(framing, frame);
      const { data, name } = event;
      const progress = this.dialect.progress(event, this.request.body, this.#finished);
      const isError = name === 'error' || at(data, 'type') === 'error' || (at(data, 'error') && !at(data, 'jsonrpc'));
      if (isError || progress === 'error' || at(data, 'type') === 'response.failed') {
        this.hasError = true;
        this.#hasFailure ||= !isRefusal(data);
      }
      if (progress === 'complete' || this.isRefused) this.#hasLastEvent = true;
      // Without its closing bracket, an array is not JSON that a client could read.
      this.isComplete ||= this.#hasLastEvent && (framing !== 'array' || frame.trim() === ']');
      if (progress) this.#isRecognised = true;
      hasContent ||= !isKeepAlive(event) && /^[^:\s]/m.test(frame);
    }
    this.#hasContent ||= hasContent;
    return hasContent;
  }

  /** Why the stream, now over, is not worth saving; undefined if it is. */
  fault(endedCleanly: boolean, framing: Framing): string | undefined {
    if (this.hasError) return 'the stream carried an error';
    if (this.isComplete) return undefined;
    if (!endedCleanly) return 'the reply broke off';
    const isEmpty = isStreamed(framing) && isGeneration(this.dialect) && !this.#hasContent;
    return this.#isRecognised || isEmpty ? 'the stream ended before its last event' : undefined;
  }
}
