import type { IncomingHttpHeaders } from 'node:http';
import { LRUCache } from 'lru-cache';
import { inCurrentForm } from '../core/current-form.js';
import type { Request } from '../core/exchange.js';
import type { Json } from '../core/json.js';
import { splitQuery } from '../core/query.js';
import type { Fingerprint } from '../match/fingerprint.js';
import { alwaysCounts, countedHeaders, SOMETIMES_COUNTED, VIRTUAL_KEY } from '../match/headers.js';
import { isCredentialParameter } from '../redact/shapes.js';
import { isCredentialHeader, secretsInHeader } from '../redact/sources.js';
import { asRecorded, scan } from '../take/quoted-secrets.js';
import type { Take } from '../take/take.js';
import type { Call } from '../upstream/client.js';
import { canonicalPath, ROUTES } from '../upstream/routes.js';
import { JsonBodyParser } from '../wire/json-body.js';
import { readBody } from '../wire/request-body.js';
import type { Incoming } from './http/incoming.js';

type HeaderRole = 'matched' | 'maybe matched' | 'credential' | 'other';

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

/** Turns what came in into a `Request`, and teaches the take the credentials that came with it. */
export class RequestReader {
  readonly #json: JsonBodyParser;
  readonly #roles = new LRUCache<string, HeaderRole>({ max: 500 });
  readonly #extraHeaders: string[];

  constructor(maxDepth: number, extraHeaders: readonly string[]) {
    this.#json = new JsonBodyParser(maxDepth);
    this.#extraHeaders = extraHeaders.map((name) => name.toLowerCase());
  }

  /** The result is not redacted. */
  read(take: Take, incoming: Incoming): Request {
    const { headers, content } = incoming;
    return this.#request(take, incoming, readBody(content.joined(), headers['content-type'] ?? '', this.#json));
  }

  /** Reads, redacts and scans a message whose body has been parsed already. */
  fingerprint(take: Take, call: Omit<Call, 'bytes'>, body: Pick<Request, 'form' | 'body'>): Fingerprint {
    return asRecorded(take, scan(take, this.#request(take, call, body)));
  }

  /** Whether a header bears on how a request is read. */
  reads(header: string): boolean {
    return this.#role(header) !== 'other';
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

  #request(
    take: Take,
    { method, route, rest, headers }: Omit<Call, 'bytes'>,
    { form, body }: Pick<Request, 'form' | 'body'>,
  ): Request {
    const { path, query, credentials } = splitUrl(route, rest);
    this.learn(take, headers);
    for (const secret of credentials) take.secrets.add(secret);
    take.secrets.addFieldsOf(body);
    const isMatched = (name: string): boolean => this.#role(name) === 'matched';
    const counted = countedHeaders({ method, route, path, query, form, body }, headers, isMatched);
    return inCurrentForm({ method, route, path, query, headers: counted, form, body });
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
