import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import type { Exchange, Headers, Recording, Redacted, Reply, Request } from '../core/exchange.js';
import { isItemList, isObject, type Json, mapChildren, textAt, updateAt } from '../core/json.js';
import { Memo } from '../core/memo.js';
import { dialectOf, isGeneration } from '../dialects/choose.js';
import { answerOf, tokensOf } from '../dialects/conversation.js';
import { eventsOf } from '../wire/event.js';
import { withoutChecksums } from '../wire/headers.js';
import { ReplyText, type TextKind } from '../wire/reply-text.js';
import { Finder } from './finder.js';
import { known } from './known.js';
import { labelledIn } from './labelled.js';
import { Learned } from './learned.js';
import { redactLogprobs } from './logprobs.js';
import { ModelValues } from './model-values.js';
import { Placeholders } from './placeholders.js';
import { looksRandom } from './randomness.js';
import { keptHeaders } from './reply-headers.js';
import { SHORTEST_SECRET } from './shapes.js';
import { CREDENTIAL_FIELDS, credentialPlaces, isCredentialHeader } from './sources.js';
import { textsOf } from './texts.js';
import { namedValues } from './user-patterns.js';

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

/** Redacts requests and replies. Learning a request's credential gives another redactor. */
export class Redactor {
  readonly #parts = new Memo<Part>();
  #next?: LRUCache<string, Redactor>;

  private constructor(
    private readonly finder: Finder,
    /** The same for all the redactors of a process. */
    private readonly learned: Learned,
  ) {}

  /** `variables` are [name, secret]; `patterns` have the flags `dg`. */
  static create(variables: [string, string][], patterns: RegExp[]): Redactor {
    const all = variables.map(([name, secret]) => known(secret, name));
    const fixed = all.filter(({ secret }) => secret.length >= SHORTEST_SECRET);
    const short = all.filter(({ secret }) => secret.length < SHORTEST_SECRET);
    const placeholders = new Placeholders();
    const shared = { fixed, short, issued: [], patterns, placeholders, modelValues: new ModelValues(placeholders) };
    return new Redactor(new Finder(shared), new Learned());
  }

  get modelValues(): ModelValues {
    return this.finder.shared.modelValues;
  }

  /** The credentials that it has been taught. */
  get credentials(): string[] {
    return this.finder.credentials.map(({ secret }) => secret);
  }

  knowing(secret: string): Redactor {
    if (!this.finder.isNew(secret)) return this;
    this.#next ??= new LRUCache({ maxSize: 32, sizeCalculation: () => 1 });
    let next = this.#next.get(secret);
    if (!next) {
      next = new Redactor(this.finder.knowing(secret), this.learned);
      // Keys that rotate would otherwise make an endless chain.
      if (next.finder.credentials.length < 4) this.#next.set(secret, next);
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
    for (const secret of secrets) this.learned.add(secret);
  }

  hasLearned(secret: string): boolean {
    return this.learned.has(secret);
  }

  /** Grows with each secret that is learned. */
  get learnedCount(): number {
    return this.learned.count;
  }

  reveal(placeholder: string): string | undefined {
    return this.finder.shared.placeholders.reveal(placeholder);
  }

  text(text: string, kind: TextKind = 'plain'): string {
    return this.finder.text(text, this.learned, kind);
  }

  request(request: Request): Redacted<Request> {
    const { learned } = this;
    return this.#request(request, learned, (value, field) => {
      const part = this.#part(value, field);
      if (part.seen === learned.count) return part.hidden;
      part.texts ??= textsOf(value, field);
      if (learned.mayBeIn(part.texts, part.seen)) {
        const hidden = this.finder.value(value, field, { learned });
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
    return this.#request(request, learned, (value, field) => this.finder.value(value, field, { learned }));
  }

  reply(reply: Reply, request: Request): Redacted<Reply> {
    this.modelValues.note({ request, reply });
    const frames =
      reply.framing === 'base64'
        ? reply.frames.map((frame) => this.finder.binary(frame, this.learned))
        : this.#textFrames(reply, request);
    const isEdited = !isDeepStrictEqual(frames, reply.frames);
    const headers = keptHeaders(isEdited ? withoutChecksums(reply.headers) : reply.headers, request.method);
    // An entity tag is often a digest of the body, from which a weak secret could be cracked.
    if (headers.etag && isEdited)
      this.learn((headers.etag.match(/[^"]+/g) ?? []).filter((tag) => this.finder.isNew(tag)));
    return { ...reply, headers: this.#headers(headers, this.learned), frames } as Redacted<Reply>;
  }

  exchange(exchange: Exchange): Redacted<Exchange> {
    // The reply comes first, as it may label a value that the request shows.
    const reply = exchange.reply && this.reply(exchange.reply, exchange.request);
    const request = this.request(exchange.request);
    const [error, note] = [exchange.error, exchange.note].map((text) => text && this.text(text));
    const clean: Exchange = { ...exchange, reply, request, error, note };
    return clean as Redacted<Exchange>;
  }

  recording(recording: Recording): Redacted<Recording> {
    this.modelValues.adopt(recording.modelWrote);
    // The reply comes first, as it may label a value that the request shows.
    const reply = this.reply(recording.reply, recording.request);
    const request = this.request(recording.request);
    const origin = recording.origin && this.text(recording.origin);
    const told = recording.told?.map((each) => ({ ...each, text: this.text(each.text) }));
    const modelWrote = this.modelValues.among(() => [
      ...textsOf([request.path, request.query, request.body]),
      ReplyText.of(reply, isGeneration(dialectOf(request))).all(),
    ]);
    const clean: Recording = {
      ...recording,
      request,
      reply,
      origin,
      told,
      modelWrote,
      tokens: tokensOf({ request, reply }),
    };
    return clean as Redacted<Recording>;
  }

  #textFrames(reply: Reply, request: Request): string[] {
    const { finder, learned } = this;
    const labelled = new Set<string>();
    for (const field of reply.framing === 'whole' ? CREDENTIAL_FIELDS : [])
      finder.noteIssued(textAt(eventsOf(reply)[0]?.data, field) ?? '', labelled);
    const named = namedValues(finder.shared.patterns, () => [
      ...answerOf({ request, reply }).steps.map(({ text }) => text),
      ...eventsOf(reply).map(({ data }) => JSON.stringify(data ?? null)),
    ]);
    const search = { labelled, learned, isListed: labelledIn(reply.frames) };
    const edit = (): string[] =>
      ReplyText.of(reply, isGeneration(dialectOf(request))).edit(finder.editor(search, named));
    let frames = edit();
    const { count } = learned;
    this.learn(labelled);
    if (learned.count > count) frames = edit();
    return frames === reply.frames
      ? frames
      : redactLogprobs(reply, frames, (text) => finder.editor({ learned })(text, 'plain'));
  }

  #request(
    request: Request,
    learned: Learned | undefined,
    part: (value: Json, field: string) => Json,
  ): Redacted<Request> {
    const text = (raw: string): string => this.finder.text(raw, learned);
    let body = request.body;
    for (const place of credentialPlaces(body)) {
      const [, scheme = '', secret = ''] = /^(Bearer +)?(.*)$/is.exec(textAt(body, ...place) ?? '') ?? [];
      if (secret && !secret.includes('REDACTED__'))
        body = updateAt(body, place, () => scheme + this.finder.shared.placeholders.of(secret, 'credential'));
    }
    if (request.form === 'base64') body = this.finder.binary(body as string, learned);
    else if (!isObject(body)) body = part(body, '');
    else {
      body = mapChildren(body, (value, key) =>
        isItemList(value) ? mapChildren(value, (item) => part(item, key)) : part(value, key),
      );
      if (Object.keys(body as object).some((key) => text(key) !== key)) body = this.finder.value(body, '', { learned });
    }
    const { method, route, form } = request;
    const [path, query, headers] = [text(request.path), text(request.query), this.#headers(request.headers, learned)];
    return { method, route, path, query, headers, form, body } as Redacted<Request>;
  }

  #part(value: Json, field: string): Part {
    return this.#parts.get(value, () => {
      const labelled = new Set<string>();
      const plain = this.finder.value(value, field, { labelled });
      return { plain, labelled: labelled.size ? [...labelled] : undefined, hidden: plain, seen: 0 };
    });
  }

  #headers(headers: Headers, learned?: Learned): Headers {
    return mapChildren(headers, (value) => this.finder.text(value as string, learned)) as Headers;
  }
}
