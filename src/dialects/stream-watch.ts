import type { Framing, Request } from '../core/exchange.js';
import { at, type Json } from '../core/json.js';
import { readEvent } from '../wire/event.js';
import { isGeneration } from './choose.js';
import type { Dialect } from './dialect.js';

/** Follows a stream to tell whether it is a whole answer. SDKs do not: most accept one that just stops. */
export class StreamWatch {
  isComplete = false;
  hasError = false;
  #isRecognised = false;
  #events = 0;
  readonly #finished = new Set<Json>();

  constructor(
    private readonly dialect: Dialect,
    private readonly request: Request,
  ) {}

  see(framing: Framing, frames: string[]): void {
    // A file of JSON lines, such as batch results, may list errors without being one.
    if (framing === 'whole' || (framing === 'lines' && !isGeneration(this.dialect))) return;
    for (const frame of frames) {
      const event = readEvent(framing, frame);
      const { data, name } = event;
      const progress = this.dialect.progress(event, this.request.body, this.#finished);
      const isError = name === 'error' || at(data, 'type') === 'error' || (at(data, 'error') && !at(data, 'jsonrpc'));
      if (isError || progress === 'error' || at(data, 'type') === 'response.failed') this.hasError = true;
      if (progress === 'complete') this.isComplete = true;
      if (progress) this.#isRecognised = true;
      if (event.payload) this.#events++;
    }
  }

  /** Why the stream, now over, is not worth saving; undefined if it is. */
  fault(endedCleanly: boolean, isStream: boolean): string | undefined {
    if (this.hasError) return 'the stream carried an error';
    if (this.isComplete) return undefined;
    if (!endedCleanly) return 'the reply broke off';
    const isEmpty = isStream && isGeneration(this.dialect) && !this.#events;
    return this.#isRecognised || isEmpty ? 'the stream ended before its last event' : undefined;
  }
}
