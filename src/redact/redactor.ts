import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { applyEdits, disjoint, type Edit, eachMatch, patternSpans, type Span } from '../core/edit.js';
import {
  type Headers,
  isOpaqueKey,
  PLACEHOLDER,
  type Recording,
  type Redacted,
  type Reply,
  type Request,
} from '../core/exchange.js';
import { isItemList, isObject, type Json, mapChildren, mapStrings, textAt, updateAt } from '../core/json.js';
import { Memo } from '../core/memo.js';
import { isEncoded } from '../core/text.js';
import { dialectOf, isGeneration } from '../dialects/choose.js';
import { answerOf, viewOf } from '../dialects/conversation.js';
import { eventsOf } from '../wire/event.js';
import { ReplyText, type TextKind } from '../wire/reply-text.js';
import { findKnown, type Known, known, unescaped } from './known.js';
import { redactLogprobs } from './logprobs.js';
import { looksRandom } from './randomness.js';
import { type Found, findShapes, isBase64, longRuns, SHORTEST_SECRET } from './shapes.js';
import { CREDENTIAL_FIELDS, credentialPlaces, isCredentialHeader } from './sources.js';
import { namedValues } from './user-patterns.js';

/** Reply headers that clients act on. No other is stored. */
const KEPT_HEADERS =
  /^(?:content-(?:type|disposition|range|encoding|language)|(?:operation-)?location|retry-after(?:-ms)?|x-should-retry|(?:x-|x-amzn-)?request-?id|openai-(?:model|poll-after-ms)|x-goog-upload-.*|x-amzn-(?:errortype|bedrock-.*))$/;
const MOST_CREDENTIALS = 256;

/** Where a text stands. */
interface Place {
  field?: string;
  /** Whole strings that the user's patterns have found. */
  named?: Set<unknown>;
  /** Hears of each secret that only its surroundings give away, and says whether to hide it. */
  hides?(secret: string): boolean;
}

interface Part {
  value: Json;
  labelled?: string[];
}

/** Makes room in the middle, so that cookies or tokens that rotate cannot push out the keys that came first. */
const withRoom = (list: Known[]): Known[] =>
  list.length < MOST_CREDENTIALS ? list : list.toSpliced(MOST_CREDENTIALS / 2, 1);

/** Gives each secret its placeholder. The suffix is random, because a digest of a weak secret could be cracked. */
class Placeholders {
  readonly #bySecret = new LRUCache<string, string>({
    maxSize: 8 << 20,
    sizeCalculation: (_, secret) => secret.length + 100,
  });
  readonly #secrets = new LRUCache<string, string>({
    maxSize: 8 << 20,
    sizeCalculation: (secret) => secret.length + 100,
  });

  of(secret: string, kind: string, variable?: string): string {
    let placeholder = this.#bySecret.get(secret);
    if (!placeholder) {
      const named = variable && `REDACTED__${variable.match(/[A-Za-z0-9]+/g)?.join('_')}__`;
      placeholder =
        named && !this.#secrets.has(named) ? named : `REDACTED__${kind}_${randomBytes(4).toString('hex')}__`;
      this.#bySecret.set(secret, placeholder);
      this.#secrets.set(placeholder, secret);
    }
    return placeholder;
  }

  reveal(placeholder: string): string | undefined {
    return this.#secrets.get(placeholder);
  }
}

/** Replaces secrets with placeholders. Learning a request's credential gives another redactor. */
export class Redactor {
  readonly #parts = new Memo<Part>();
  #learned?: LRUCache<string, Redactor>;

  private constructor(
    private readonly fixed: Known[],
    private readonly credentials: Known[],
    /** What replies have handed out. All redactors share the list: no earlier request can have held these. */
    private readonly issued: Known[],
    private readonly patterns: RegExp[],
    private readonly placeholders: Placeholders,
  ) {}

  /** `variables` are [name, secret]; `patterns` have the flags `dg`. */
  static create(variables: [string, string][], patterns: RegExp[]): Redactor {
    return new Redactor(
      variables.map(([name, secret]) => known(secret, name)),
      [],
      [],
      patterns,
      new Placeholders(),
    );
  }

  knowing(secret: string): Redactor {
    if (!this.#isNew(secret)) return this;
    this.#learned ??= new LRUCache({ maxSize: 32, sizeCalculation: () => 1 });
    let next = this.#learned.get(secret);
    if (!next) {
      const credentials = [...withRoom(this.credentials), known(secret)];
      next = new Redactor(this.fixed, credentials, this.issued, this.patterns, this.placeholders);
      // Keys that rotate would otherwise make an endless chain.
      if (credentials.length < 4) this.#learned.set(secret, next);
    }
    return next;
  }

  /** Learns the credentials that a request body carries in its own fields. */
  knowingFieldsOf(body: Json): Redactor {
    return credentialPlaces(body).reduce<Redactor>((redactor, place) => {
      const value = textAt(body, ...place)?.replace(/^Bearer +/i, '') ?? '';
      // A header such as `accept: application/json` must not make its words a secret everywhere.
      const isWords = !looksRandom(value) || /[ /]/.test(value);
      const isPlain = place.at(-2) === 'headers' && !isCredentialHeader(String(place.at(-1))) && isWords;
      return isPlain ? redactor : redactor.knowing(value);
    }, this);
  }

  /** Redacts a request, and learns its labelled secrets: it or a reply may quote them with no label. */
  reading(request: Request): [Redactor, Redacted<Request>] {
    const labelled: string[] = [];
    const clean = this.request(request, undefined, labelled);
    const room = Math.max(0, MOST_CREDENTIALS / 2 - this.credentials.length);
    const next = labelled.slice(0, room).reduce<Redactor>((redactor, secret) => redactor.knowing(secret), this);
    return [next, next === this ? clean : next.request(request)];
  }

  reveal(placeholder: string): string | undefined {
    return this.placeholders.reveal(placeholder);
  }

  text(text: string, kind: TextKind = 'plain'): string {
    return applyEdits(text, this.#find(text, kind));
  }

  /** `clean` are parts of the body that have been redacted already. */
  request(request: Request, clean?: ReadonlySet<Json>, labelled?: string[]): Redacted<Request> {
    const part = (value: Json, field: string): Json => (clean?.has(value) ? value : this.#part(value, field, labelled));
    let body = request.body;
    for (const place of credentialPlaces(body)) {
      const [, scheme = '', secret = ''] = /^(Bearer +)?(.*)$/is.exec(textAt(body, ...place) ?? '') ?? [];
      if (secret && !secret.includes('REDACTED__'))
        body = updateAt(body, place, () => scheme + this.placeholders.of(secret, 'credential'));
    }
    if (request.form === 'base64') body = this.#binary(body as string);
    else if (!isObject(body)) body = this.#part(body, '', labelled);
    else {
      body = mapChildren(body, (value, key) =>
        isItemList(value) ? mapChildren(value, (item) => part(item, key)) : part(value, key),
      );
      if (Object.keys(body as object).some((key) => this.text(key) !== key)) body = this.#part(body, '');
    }
    const { method, route, form } = request;
    const [path, query] = [this.text(request.path), this.text(request.query)];
    return { method, route, path, query, headers: this.#headers(request.headers), form, body } as Redacted<Request>;
  }

  reply(reply: Reply, request: Request): Redacted<Reply> {
    const headers = this.#headers(
      Object.fromEntries(Object.entries(reply.headers).filter(([name]) => KEPT_HEADERS.test(name))),
    );
    if (reply.framing === 'base64')
      return { ...reply, headers, frames: reply.frames.map((frame) => this.#binary(frame)) } as Redacted<Reply>;
    const issued =
      reply.framing === 'whole' ? CREDENTIAL_FIELDS.map((field) => textAt(eventsOf(reply)[0]?.data, field) ?? '') : [];
    for (const secret of issued) {
      if (this.#isNew(secret)) this.issued.splice(0, this.issued.length, ...withRoom(this.issued), known(secret));
    }
    const named = namedValues(this.patterns, () => [
      ...answerOf({ request, reply }).steps.map(({ text }) => text),
      ...eventsOf(reply).map(({ data }) => JSON.stringify(data ?? null)),
    ]);
    // What the stored request shows is not hidden by a placeholder here, which replay could not fill in.
    let asked: string | undefined;
    const hides = (secret: string): boolean => {
      asked ??= JSON.stringify(request.body);
      return !asked.includes(secret);
    };
    let frames = ReplyText.of(reply, isGeneration(dialectOf(request))).edit((text, kind, field) =>
      this.#find(text, kind, { field, named, hides }),
    );
    if (frames !== reply.frames) frames = redactLogprobs(reply, frames, (text) => this.#find(text, 'plain'));
    return { ...reply, headers, frames } as Redacted<Reply>;
  }

  recording(recording: Recording): Redacted<Recording> {
    const request = this.request(recording.request);
    const reply = this.reply(recording.reply, request);
    const origin = recording.origin && this.text(recording.origin);
    const clean: Recording = { ...recording, request, reply, origin, ...viewOf({ request, reply }) };
    return clean as Redacted<Recording>;
  }

  #isNew(secret: string): boolean {
    if (secret.length < SHORTEST_SECRET || secret.includes('REDACTED__')) return false;
    const isIt = (each: Known): boolean => each.secret === secret;
    return !this.credentials.some(isIt) && !this.fixed.some(isIt) && !this.issued.some(isIt);
  }

  #part(value: Json, field: string, heard?: string[]): Json {
    const clean = (): Part => {
      let labelled: string[] | undefined;
      const hides = (secret: string): boolean => {
        labelled ??= [];
        if (this.#isNew(secret)) labelled.push(secret);
        return true;
      };
      const named = namedValues(this.patterns, () => [JSON.stringify({ [field]: value })]);
      const change = (text: string, key: string): string =>
        key === 'base64'
          ? this.#binary(text)
          : applyEdits(text, this.#find(text, isOpaqueKey(key) ? 'opaque' : 'plain', { field: key, named, hides }));
      return { value: mapStrings(value, change, field), labelled };
    };
    const part = this.#parts.get(value, clean);
    if (part.labelled) heard?.push(...part.labelled.slice(0, MOST_CREDENTIALS));
    return part.value;
  }

  #headers(headers: Headers): Headers {
    return mapChildren(headers, (value) => this.text(value as string)) as Headers;
  }

  #binary(base64: string): string {
    const bytes = Buffer.from(base64, 'base64').toString('latin1');
    const clean = this.text(bytes);
    // Matching does not look inside base64, so here every secret gets the same placeholder.
    return clean === bytes
      ? base64
      : Buffer.from(clean.replace(PLACEHOLDER, 'REDACTED__binary__'), 'latin1').toString('base64');
  }

  #find(text: string, kind: TextKind, { field, named, hides }: Place = {}): Edit[] {
    if (text.length < SHORTEST_SECRET && !this.patterns.length) return [];
    const found: Found[] = [];
    const runs = longRuns(text);
    for (const list of [this.fixed, this.credentials, this.issued]) {
      for (const each of list) findKnown(text, runs, each, found);
    }
    if (kind !== 'opaque') {
      for (const shape of findShapes(text, runs, field)) {
        const isLabelled = shape.kind === 'token' || shape.kind === 'password';
        if (!isLabelled || hides?.(text.slice(shape.start, shape.end)) !== false) found.push(shape);
      }
      if (this.patterns.length && !isEncoded(text) && !isBase64(text)) {
        for (const pattern of this.patterns)
          for (const span of patternSpans(pattern, text)) found.push({ ...span, kind: 'secret' });
      }
      if (named?.has(text)) found.push({ start: 0, end: text.length, kind: 'secret' });
    }
    if (!found.length) return [];
    const done: Span[] = [];
    eachMatch(PLACEHOLDER, text, ({ 0: match, index }) => done.push({ start: index, end: index + match.length }));
    const fresh = found.filter(
      ({ start, end }) => end > start && !done.some((span) => span.start < end && start < span.end),
    );
    // Secrets that overlap become one, so that no end of either is left.
    fresh.sort((a, b) => a.start - b.start || b.end - a.end);
    let open: Span | undefined;
    for (const span of fresh) {
      if (open && span.start < open.end) open.end = Math.max(open.end, span.end);
      else open = span;
    }
    return disjoint(fresh).map(({ start, end, kind: what, variable, secret }) => ({
      start,
      end,
      text: this.placeholders.of(unescaped(text.slice(start, end), secret), what, variable),
    }));
  }
}
