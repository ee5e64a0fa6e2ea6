import { LRUCache } from 'lru-cache';
import { digest, sampleOf } from '../../core/digest.js';
import type { Request } from '../../core/exchange.js';
import { cacheBytes } from '../../core/memory.js';
import type { Fingerprinter } from '../../match/fingerprinter.js';
import type { Redactor } from '../../redact/redactor.js';
import { type Readings, scan } from '../../take/quoted-secrets.js';
import type { Take } from '../../take/take.js';
import type { RequestReader } from '../request-reader.js';
import type { Incoming } from './incoming.js';

/** A longer body is looked up by a sample of its bytes, and then compared in full. */
const LONGEST_IN_KEY = 2048;
/** About what a fingerprint takes in memory, beyond the request's own text. */
const PRINT_BYTES = 2000;
const MOST_SEEN = 20_000;

/** It reads the same again for a take with the same rules and secrets. */
interface ScannedRequest {
  fingerprinter: Fingerprinter;
  before: Redactor;
  after: Redactor;
  learnedCount: number;
  readings: Readings;
  /** The body, unless all of it is in the key. */
  content?: Buffer;
}

/** Recognises a whole request by its bytes. A shared `reprise serve` gets the same ones from every run of a suite. */
export class RepeatedRequests {
  readonly #scanned = new LRUCache<string, ScannedRequest>({
    maxSize: cacheBytes(32 << 20),
    sizeCalculation: ({ content }, key) => key.length + (content?.length ?? 0) + PRINT_BYTES,
  });
  /** Not limited by `max`, which would allocate all its room at the start. */
  readonly #seen = new LRUCache<string, true>({ maxSize: MOST_SEEN, sizeCalculation: () => 1 });

  constructor(private readonly reader: RequestReader) {}

  /** Gives the `Readings` of a request that has come before. Any other is only read. */
  read(take: Take, incoming: Incoming): Request | Readings {
    const { method, route, rest, headers, content } = incoming;
    const { fingerprinter } = take.index;
    const isLong = content.length > LONGEST_IN_KEY;
    let key = `${method} ${route} ${rest} ${headers['content-type']}`;
    for (const name in headers) if (this.reader.reads(name)) key += `\n${name} ${headers[name]}`;
    key += isLong ? `\n\nlong ${sampleOf(content)}` : `\n\nshort ${content.joined().toString('latin1')}`;
    const known = this.#scanned.get(key);
    // Bodies that differ between the samples, say by a fresh id, would push each other out and never be found.
    if (known?.content && !content.equals(known.content)) return this.reader.read(take, incoming);
    if (
      known?.fingerprinter === fingerprinter &&
      known.learnedCount === take.redactor.learnedCount &&
      take.secrets.repeatStep(known.before, known.after)
    )
      return known.readings;

    const before = take.redactor;
    const request = this.reader.read(take, incoming);
    const mark = digest(key);
    // Most requests come only once, and keeping them costs more than reading them.
    if (!this.#seen.has(mark)) {
      this.#seen.set(mark, true);
      return request;
    }
    const readings = scan(take, request);
    const { redactor: after } = take;
    const copy = isLong ? Buffer.from(content.joined()) : undefined;
    this.#scanned.set(key, { fingerprinter, before, after, learnedCount: after.learnedCount, readings, content: copy });
    return readings;
  }
}
