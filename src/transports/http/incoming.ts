import type { IncomingHttpHeaders } from 'node:http';
import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { digest, sampleOf } from '../../core/digest.js';
import type { Request } from '../../core/exchange.js';
import type { Json } from '../../core/json.js';
import { cacheBytes } from '../../core/memory.js';
import { splitQuery } from '../../core/query.js';
import type { Fingerprint } from '../../match/fingerprint.js';
import type { Fingerprinter } from '../../match/fingerprinter.js';
import { alwaysCounts, countedHeaders, SOMETIMES_COUNTED, VIRTUAL_KEY } from '../../match/headers.js';
import type { Redactor } from '../../redact/redactor.js';
import { isCredentialParameter } from '../../redact/shapes.js';
import { isCredentialHeader, secretsInHeader } from '../../redact/sources.js';
import { asRecorded, type Readings } from '../../take/quoted-secrets.js';
import type { Take } from '../../take/take.js';
import type { Call } from '../../upstream/client.js';
import { canonicalPath, ROUTES } from '../../upstream/routes.js';
import { JsonBodyParser } from '../../wire/json-body.js';
import { readBody } from '../../wire/request-body.js';

/** A request as it came in. */
export interface Incoming extends Call {
  /** The body after decompression. */
  content: Buffer;
  /** The path of the client's URL up to and with `/ROUTE`. */
  prefix: string;
}

/** A longer body is looked up by a sample of its bytes, and then compared in full. */
const LONGEST_IN_KEY = 2048;
/** About what a fingerprint takes in memory, beyond the request's own text. */
const PRINT_BYTES = 2000;
const MOST_SEEN = 20_000;

type HeaderRole = 'matched' | 'maybe matched' | 'credential' | 'other';

/** A request that has been read. It reads the same again for a take with the same rules and secrets. */
interface Remembered {
  fingerprinter: Fingerprinter;
  before: Redactor;
  after: Redactor;
  learnedCount: number;
  readings: Readings;
  /** The body, unless all of it is in the key. */
  content?: Buffer;
}

function splitUrl(route: string, rest: string): { path: string; query: string; credentials: string[] } {
  const [path, search] = splitQuery(canonicalPath(route, rest));
  if (!search) return { path, query: '', credentials: [] };
  let parameters = new URLSearchParams(search);
  // Bytes that are not UTF-8 all decode to one character, so those stay escaped.
  if (String(parameters).includes('%EF%BF%BD'))
    parameters = new URLSearchParams(search.replace(/%(?=[89a-f])/gi, '%25'));
  const credentials: string[] = [];
  for (const [name, value] of [...parameters]) {
    if (!isCredentialParameter(name, value, ROUTES.has(route) || /:\w+$/.test(path))) continue;
    credentials.push(value);
    parameters.delete(name);
  }
  parameters.sort();
  // Only what would be ambiguous stays escaped, so that paths, dates and secrets in the values can be found.
  const spell = (text: string): string => text.replace(/[%&=#]/g, encodeURIComponent);
  return {
    path,
    query: [...parameters].map(([name, value]) => `${spell(name)}=${spell(value)}`).join('&'),
    credentials,
  };
}

/** Turns what came in into a redacted request with its fingerprint. */
export class RequestReader {
  readonly #json: JsonBodyParser;
  readonly #roles = new LRUCache<string, HeaderRole>({ max: 500 });
  readonly #remembered = new LRUCache<string, Remembered>({
    maxSize: cacheBytes(32 << 20),
    sizeCalculation: ({ content }, key) => key.length + (content?.length ?? 0) + PRINT_BYTES,
  });
  /** Not limited by `max`, which would allocate all its room at the start. */
  readonly #seen = new LRUCache<string, true>({ maxSize: MOST_SEEN, sizeCalculation: () => 1 });
  readonly #extraHeaders: string[];

  constructor(maxDepth: number, extraHeaders: readonly string[]) {
    this.#json = new JsonBodyParser(maxDepth);
    this.#extraHeaders = extraHeaders.map((name) => name.toLowerCase());
  }

  /** The take learns the request's credentials on the way. */
  read(take: Take, incoming: Incoming): Readings {
    const { method, route, rest, headers, content } = incoming;
    const isLong = content.length > LONGEST_IN_KEY;
    let key = `${method} ${route} ${rest} ${headers['content-type']}`;
    for (const name in headers) if (this.#role(name) !== 'other') key += `\n${name} ${headers[name]}`;
    key += isLong ? `\n\nlong ${sampleOf(content)}` : `\n\nshort ${content.toString('latin1')}`;
    const known = this.#remembered.get(key);
    // Bodies that differ between the samples, say by a fresh id, would push each other out and never be found.
    if (known?.content && !known.content.equals(content)) return this.#read(take, incoming);
    if (
      known?.fingerprinter === take.index.fingerprinter &&
      known.learnedCount === take.redactor.learnedCount &&
      take.secrets.repeatStep(known.before, known.after)
    )
      return known.readings;
    const before = take.redactor;
    const readings = this.#read(take, incoming);
    // Most requests come only once, and keeping them costs more than reading them.
    const mark = digest(key);
    if (!this.#seen.has(mark)) this.#seen.set(mark, true);
    else
      this.#remembered.set(key, {
        fingerprinter: take.index.fingerprinter,
        before,
        after: take.redactor,
        learnedCount: take.redactor.learnedCount,
        readings,
        content: isLong ? Buffer.from(content) : undefined,
      });
    return readings;
  }

  /** Teaches the take the credentials in a request's or a reply's headers. */
  learn(take: Take, headers: IncomingHttpHeaders): void {
    for (const name in headers) {
      if (this.#role(name) !== 'credential') continue;
      for (const value of [headers[name] ?? []].flat()) {
        for (const secret of secretsInHeader(name, value)) take.secrets.add(secret);
      }
    }
  }

  /** Undefined if the bytes are not JSON. */
  parse(bytes: Buffer): Json | undefined {
    return this.#json.parse(bytes);
  }

  /** For a body that has been parsed already. */
  fingerprint(take: Take, call: Omit<Call, 'bytes'>, body: Pick<Request, 'form' | 'body'>): Fingerprint {
    return asRecorded(take, this.#readings(take, call, body));
  }

  #read(take: Take, incoming: Incoming): Readings {
    const { headers, content } = incoming;
    return this.#readings(take, incoming, readBody(content, headers['content-type'] ?? '', this.#json));
  }

  #readings(
    take: Take,
    { method, route, rest, headers }: Omit<Call, 'bytes'>,
    { form, body }: Pick<Request, 'form' | 'body'>,
  ): Readings {
    const { path, query, credentials } = splitUrl(route, rest);
    this.learn(take, headers);
    for (const secret of credentials) take.secrets.add(secret);
    take.secrets.addFieldsOf(body);
    const { redactor, run, index } = take;
    const counted = countedHeaders(
      { method, route, path, query, form, body },
      headers,
      (name) => this.#role(name) === 'matched',
    );
    const request = { method, route, path, query, headers: counted, form, body };
    const plain = index.fingerprinter.of(redactor.plain(request), run.odd);
    const hidden = redactor.learnedCount ? redactor.request(request) : plain.request;
    return {
      plain,
      hidden: isDeepStrictEqual(hidden, plain.request) ? plain : index.fingerprinter.of(hidden, run.odd),
    };
  }

  #role(name: string): HeaderRole {
    let role = this.#roles.peek(name);
    if (!role) {
      role = SOMETIMES_COUNTED.includes(name) ? 'maybe matched' : 'other';
      if (alwaysCounts(name) || this.#extraHeaders.includes(name)) role = 'matched';
      if (isCredentialHeader(name) && name !== VIRTUAL_KEY) role = 'credential';
      this.#roles.set(name, role);
    }
    return role;
  }
}
