import { isUtf8 } from 'node:buffer';
import type { Framing, Reply } from '../core/exchange.js';
import { decodeAwsEvent, encodeAwsEvent } from './aws-events.js';

/** Sees each byte once, and says whether a frame ends with it. */
type Cutter = (byte: number) => boolean;

const CUTTERS: Partial<Record<Framing, () => Cutter>> = {
  lines: () => (byte) => byte === 10,
  sse() {
    let isLineEmpty = false;
    return (byte) => {
      const ends = byte === 10 && isLineEmpty;
      if (byte !== 13) isLineEmpty = byte === 10 && !ends;
      return ends;
    };
  },
  array() {
    let depth = 0;
    let inString = false;
    let isEscaped = false;
    return (byte) => {
      if (inString) {
        inString = isEscaped || byte !== 34;
        isEscaped = !isEscaped && byte === 92;
      } else if (byte === 34) inString = true;
      else if (byte === 123) depth++;
      else if (byte === 125) return --depth === 0;
      return false;
    };
  },
  aws() {
    let seen = 0;
    let length = 0;
    return (byte) => {
      if (++seen <= 4) length = length * 256 + byte;
      if (seen < 16 || seen < length) return false;
      seen = length = 0;
      return true;
    };
  },
};

const SNIFFED_BYTES = 6;

function framingOf(contentType: string, path: string, head: string): Framing {
  if (/event-stream/i.test(contentType)) return 'sse';
  if (/amazon\.eventstream/i.test(contentType)) return 'aws';
  if (/ndjson|jsonl|stream\+json|json-?lines/i.test(contentType)) return 'lines';
  if (path.includes(':streamGenerateContent') && head.trimStart().startsWith('[')) return 'array';
  // Some gateways stream with no content type, or a wrong one.
  if (/^(?:data|event):/.test(head)) return 'sse';
  return /\/api\/(?:chat|generate)$/.test(path) && head.startsWith('{"') && !/json/i.test(contentType)
    ? 'lines'
    : 'whole';
}

const textOf = (bytes: Buffer): string | undefined => (isUtf8(bytes) ? bytes.toString() : undefined);

/** Cuts a reply's body into frames as it arrives, wherever the network cut it. */
export class Framer {
  framing?: Framing;
  size = 0;
  readonly #chunks: Buffer[] = [];
  readonly #frames: string[] = [];
  readonly #times: number[] = [];
  #pending: Buffer[] = [];
  #cutter?: Cutter;
  #isText = true;

  constructor(
    private readonly contentType: string,
    private readonly path: string,
  ) {}

  get isStream(): boolean {
    return (this.framing ?? framingOf(this.contentType, '', '')) !== 'whole';
  }

  get frameCount(): number {
    return this.#frames.length;
  }

  /** Returns the frames that this chunk completes. */
  push(chunk: Buffer, time: number): string[] {
    this.#chunks.push(chunk);
    this.size += chunk.length;
    if (this.framing) return this.#cut(chunk, time);
    return this.size < SNIFFED_BYTES ? [] : this.#begin(time);
  }

  /** Returns the last frame, if it had no terminator. */
  end(time: number): string[] {
    const frames = this.framing ? [] : this.#begin(time);
    if (this.#pending.length) this.#emit(time, frames);
    return frames;
  }

  /** The frames so far. A body that is not text is kept whole, in base64. */
  body(): Pick<Reply, 'framing' | 'frames' | 'times'> {
    if (this.#isText) return { framing: this.framing ?? 'whole', frames: [...this.#frames], times: [...this.#times] };
    return {
      framing: 'base64',
      frames: [Buffer.concat(this.#chunks).toString('base64')],
      times: this.#times.slice(-1),
    };
  }

  #begin(time: number): string[] {
    const head = Buffer.concat(this.#chunks);
    this.framing = framingOf(this.contentType, this.path, head.toString('latin1', 0, SNIFFED_BYTES));
    this.#cutter = CUTTERS[this.framing]?.();
    return this.#cut(head, time);
  }

  #cut(chunk: Buffer, time: number): string[] {
    const frames: string[] = [];
    const cutter = this.#cutter;
    let start = 0;
    for (let at = 0; cutter && at < chunk.length; at++) {
      if (!cutter(chunk[at] as number)) continue;
      this.#pending.push(chunk.subarray(start, at + 1));
      this.#emit(time, frames);
      start = at + 1;
    }
    if (start < chunk.length) this.#pending.push(chunk.subarray(start));
    return frames;
  }

  #emit(time: number, completed: string[]): void {
    const bytes = this.#pending.length === 1 ? (this.#pending[0] as Buffer) : Buffer.concat(this.#pending);
    this.#pending = [];
    this.#times.push(time);
    const frame = this.framing === 'aws' ? decodeAwsEvent(bytes) : textOf(bytes);
    if (frame === undefined) this.#isText = false;
    else {
      this.#frames.push(frame);
      completed.push(frame);
    }
  }
}

export const frameBytes = (framing: Framing, frame: string): Buffer =>
  framing === 'aws' ? encodeAwsEvent(frame) : Buffer.from(frame, framing === 'base64' ? 'base64' : 'utf8');

export const bodyBytes = ({ framing, frames }: Pick<Reply, 'framing' | 'frames'>): Buffer =>
  framing === 'aws' ? Buffer.concat(frames.map(encodeAwsEvent)) : frameBytes(framing, frames.join(''));
