import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { applyEdits, type Edit, patternSpans } from '../core/edit.js';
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
import { findKnown, type Known, known, withRoom } from './known.js';
import { Learned } from './learned.js';
import { redactLogprobs } from './logprobs.js';
import { Placeholders } from './placeholders.js';
import { looksRandom } from './randomness.js';
import { type Found, findShapes, isBase64, longRuns, SHORTEST_SECRET } from './shapes.js';
import { CREDENTIAL_FIELDS, credentialPlaces, isCredentialHeader, keptHeaders } from './sources.js';
import { binaryText, textsOf } from './texts.js';
import { namedValues } from './user-patterns.js';

/** Where a text stands. */
interface Place {
  field?: string;
  /** Whole strings that the user's patterns have found. */
  named?: Set<unknown>;
  /** Hears of each secret that only its surroundings give away, and says whether to hide it. */
  hides?(secret: string): boolean;
  /** Secrets to hide even with no label. */
  learned?: Learned;
}

/** A message, a tool or another top-level value. */
interface Part {
  /** With the secrets hidden that it gives away by itself. */
  plain: Json;
  labelled?: string[];
  /** With the first `seen` learned secrets hidden too. */
  hidden: Json;
  seen: number;
  texts?: string[];
}

/** What all the redactors of a process have in common. */
interface Shared {
  fixed: Known[];
  /** What replies have handed out. No earlier request can have held these. */
  issued: Known[];
  learned: Learned;
  patterns: RegExp[];
  placeholders: Placeholders;
}

/** Replaces secrets with placeholders. Learning a request's credential gives another redactor. */
export class Redactor {
  readonly #parts = new Memo<Part>();
  #next?: LRUCache<string, Redactor>;

  private constructor(
    private readonly shared: Shared,
    private readonly credentials: Known[],
  ) {}

  /** `variables` are [name, secret]; `patterns` have the flags `dg`. */
  static create(variables: [string, string][], patterns: RegExp[]): Redactor {
    const fixed = variables.map(([name, secret]) => known(secret, name));
    return new Redactor({ fixed, issued: [], learned: new Learned(), patterns, placeholders: new Placeholders() }, []);
  }

  knowing(secret: string): Redactor {
    if (!this.#isNew(secret)) return this;
    this.#next ??= new LRUCache({ maxSize: 32, sizeCalculation: () => 1 });
    let next = this.#next.get(secret);
    if (!next) {
      next = new Redactor(this.shared, [...withRoom(this.credentials), known(secret)]);
      // Keys that rotate would otherwise make an endless chain.
      if (next.credentials.length < 4) this.#next.set(secret, next);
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

  /** From now on these are hidden with no label too, in every take. */
  learn(secrets: Iterable<string>): void {
    for (const secret of secrets) this.shared.learned.add(secret);
  }

  hasLearned(secret: string): boolean {
    return this.shared.learned.has(secret);
  }

  /** Grows with each secret that is learned. */
  get learnedCount(): number {
    return this.shared.learned.count;
  }

  reveal(placeholder: string): string | undefined {
    return this.shared.placeholders.reveal(placeholder);
  }

  text(text: string, kind: TextKind = 'plain'): string {
    return applyEdits(text, this.#find(text, kind, { learned: this.shared.learned }));
  }

  request(request: Request): Redacted<Request> {
    const { learned } = this.shared;
    return this.#request(request, learned, (value, field) => {
      const part = this.#part(value, field);
      if (part.seen === learned.count) return part.hidden;
      part.texts ??= textsOf(value, field);
      if (learned.mayBeIn(part.texts, part.seen)) {
        const hidden = this.#value(value, field, { learned });
        if (!isDeepStrictEqual(hidden, part.hidden)) part.hidden = hidden;
      }
      part.seen = learned.count;
      return part.hidden;
    });
  }

  /**
   * Learns a request's labelled secrets, but leaves any learned one where it has no label. So the result does not
   * depend on the order of requests. `clean` are parts of the body that have been redacted already.
   */
  plain(request: Request, clean?: ReadonlySet<Json>): Redacted<Request> {
    return this.#request(request, undefined, (value, field) => {
      if (clean?.has(value)) return value;
      const { plain, labelled } = this.#part(value, field);
      if (labelled) this.learn(labelled);
      return plain;
    });
  }

  /** A plain request with just these secrets hidden too. */
  hiding(request: Request, secrets: string[]): Redacted<Request> {
    const learned = Learned.of(secrets);
    return this.#request(request, learned, (value, field) => this.#value(value, field, { learned }));
  }

  reply(reply: Reply, request: Request): Redacted<Reply> {
    const headers = this.#headers(keptHeaders(reply.headers, request.method), this.shared.learned);
    if (reply.framing === 'base64')
      return {
        ...reply,
        headers,
        frames: reply.frames.map((frame) => this.#binary(frame, this.shared.learned)),
      } as Redacted<Reply>;
    const { issued, patterns, learned } = this.shared;
    for (const field of reply.framing === 'whole' ? CREDENTIAL_FIELDS : []) {
      const secret = textAt(eventsOf(reply)[0]?.data, field) ?? '';
      if (this.#isNew(secret)) issued.splice(0, issued.length, ...withRoom(issued), known(secret));
    }
    const named = namedValues(patterns, () => [
      ...answerOf({ request, reply }).steps.map(({ text }) => text),
      ...eventsOf(reply).map(({ data }) => JSON.stringify(data ?? null)),
    ]);
    const edit = (hides: Place['hides']): string[] =>
      ReplyText.of(reply, isGeneration(dialectOf(request))).edit((text, kind, field) =>
        this.#find(text, kind, { field, named, hides, learned }),
      );
    const labelled = new Set<string>();
    let frames = edit(this.#noting(labelled));
    if (labelled.size) {
      // What the stored request shows is not hidden by a placeholder here, which replay could not fill in.
      for (const { secret = '' } of Learned.of(labelled).find(textsOf(request.body).join('\n')))
        labelled.delete(secret);
      this.learn(labelled);
      frames = edit((secret) => labelled.has(secret) || !this.#isNew(secret));
    }
    if (frames !== reply.frames)
      frames = redactLogprobs(reply, frames, (text) => this.#find(text, 'plain', { learned }));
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
    return ![this.credentials, this.shared.fixed, this.shared.issued].some((list) => list.some(isIt));
  }

  #noting(labelled: Set<string>): Place['hides'] {
    return (secret) => {
      if (this.#isNew(secret)) labelled.add(secret);
      return true;
    };
  }

  #request(
    request: Request,
    learned: Learned | undefined,
    part: (value: Json, field: string) => Json,
  ): Redacted<Request> {
    const text = (raw: string): string => this.#text(raw, learned);
    let body = request.body;
    for (const place of credentialPlaces(body)) {
      const [, scheme = '', secret = ''] = /^(Bearer +)?(.*)$/is.exec(textAt(body, ...place) ?? '') ?? [];
      if (secret && !secret.includes('REDACTED__'))
        body = updateAt(body, place, () => scheme + this.shared.placeholders.of(secret, 'credential'));
    }
    if (request.form === 'base64') body = this.#binary(body as string, learned);
    else if (!isObject(body)) body = part(body, '');
    else {
      body = mapChildren(body, (value, key) =>
        isItemList(value) ? mapChildren(value, (item) => part(item, key)) : part(value, key),
      );
      if (Object.keys(body as object).some((key) => text(key) !== key)) body = this.#value(body, '', { learned });
    }
    const { method, route, form } = request;
    const [path, query, headers] = [text(request.path), text(request.query), this.#headers(request.headers, learned)];
    return { method, route, path, query, headers, form, body } as Redacted<Request>;
  }

  #part(value: Json, field: string): Part {
    return this.#parts.get(value, () => {
      const labelled = new Set<string>();
      const plain = this.#value(value, field, { hides: this.#noting(labelled) });
      return { plain, labelled: labelled.size ? [...labelled] : undefined, hidden: plain, seen: 0 };
    });
  }

  #value(value: Json, field: string, { hides, learned }: Place): Json {
    const named = namedValues(this.shared.patterns, () => [JSON.stringify({ [field]: value })]);
    const change = (text: string, key: string): string =>
      key === 'base64'
        ? this.#binary(text, learned)
        : applyEdits(
            text,
            this.#find(text, isOpaqueKey(key) ? 'opaque' : 'plain', { field: key, named, hides, learned }),
          );
    return mapStrings(value, change, field);
  }

  #text(text: string, learned?: Learned): string {
    return applyEdits(text, this.#find(text, 'plain', { learned }));
  }

  #headers(headers: Headers, learned?: Learned): Headers {
    return mapChildren(headers, (value) => this.#text(value as string, learned)) as Headers;
  }

  #binary(base64: string, learned?: Learned): string {
    const bytes = binaryText(base64);
    const clean = this.#text(bytes, learned);
    // Matching does not look inside base64, so here every secret gets the same placeholder.
    return clean === bytes
      ? base64
      : Buffer.from(clean.replace(PLACEHOLDER, 'REDACTED__binary__'), 'latin1').toString('base64');
  }

  #find(text: string, kind: TextKind, { field, named, hides, learned }: Place): Edit[] {
    const { fixed, issued, patterns, placeholders } = this.shared;
    if (text.length < SHORTEST_SECRET && !patterns.length) return [];
    const found: Found[] = [];
    const runs = longRuns(text);
    for (const list of [fixed, this.credentials, issued]) {
      for (const each of list) findKnown(text, runs.joined, each, found);
    }
    if (kind !== 'opaque') {
      for (const shape of findShapes(text, runs, field)) {
        const isLabelled = shape.kind === 'token' || shape.kind === 'password';
        if (!isLabelled || hides?.(text.slice(shape.start, shape.end)) !== false) found.push(shape);
      }
      if (patterns.length && !isEncoded(text) && !isBase64(text)) {
        for (const pattern of patterns)
          for (const span of patternSpans(pattern, text)) found.push({ ...span, kind: 'secret' });
      }
      if (named?.has(text)) found.push({ start: 0, end: text.length, kind: 'secret' });
    }
    return placeholders.edits(text, learned?.count ? found.concat(learned.find(text)) : found);
  }
}
