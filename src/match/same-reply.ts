import { isDeepStrictEqual } from 'node:util';
import { applyEdits } from '../core/edit.js';
import type { Reply } from '../core/exchange.js';
import { at, type Json } from '../core/json.js';
import { PLACEHOLDER } from '../core/placeholder.js';
import { openaiResponses } from '../dialects/openai-responses/dialect.js';
import { type Event, eventsOf, isKeepAlive } from '../wire/event.js';
import type { Path } from '../wire/json-literals.js';
import { parseExactly } from '../wire/json-number.js';
import { joinedTextName, placeName } from '../wire/reply-text.js';
import { findTimes } from './clock.js';

/** Values that a provider makes up anew for each reply, and that a client may quote. */
const ID_KEY = /^(?:id|\w+_id|[a-z]+(?:Use|Call)?Id|signature|thought_?[sS]ignature|encrypted_(?:content|index))$/;
/** When a thing was made, and how long that took. */
const STAMP_KEY =
  /^(?:created|(?:created|updated|modified|completed|expires)(?:_at|At)|(?:create|update|expiration)Time|(?:total|load)_duration)$/;
/** A generation's clocks, counters and padding. In another API, a key such as `departure_time` is the answer. */
const NOISE_KEY =
  /^(?:\w+_(?:at|duration|time)|\w*[lL]atency\w*|sla_metrics|timestamp|timings|system_fingerprint|obfuscation|p|sequence_number|updated)$/;
/** Below these keys is the model's own data, where an `id` is content. */
const CONTENT_KEY = /^(?:input|args|arguments|parameters|parsed|actions?|\w*schema|data|results?|structuredContent)$/;
/** What a stream sends once and with no index, so that only order and number tell such items apart. */
const ORDERED_KEY = /^(?:functionCall|executableCode|codeExecutionResult|annotations|data|toolName)$/;
/**
 * Outside a generation, these are part of the answer: what the body is, where to go next, and what a client sends back
 * to page or to cache. With the old ones kept, its next request would miss. Any other header may change freely.
 */
const ANSWER_HEADER =
  /^(?:content-(?:type|disposition|range|encoding|language|length)|link|etag|last-modified|x-total(?:-count|-pages)?)$|^x-goog-upload-|(?:location|page|cursor|continuation|next)(?:-token)?$/;

/** In another API, `created` may be a count or a list, and a `completed_at` that is null says that it is not done. */
const isStamp = (key: string, value: Json): boolean =>
  STAMP_KEY.test(key) && typeof value !== 'object' && (key !== 'created' || /\d{4}/.test(String(value)));

/** The Responses API repeats the request, with the bookkeeping and the date that matching has forgiven. */
function isEcho({ data }: Event, path: Path): boolean {
  return path.length === (path[0] === 'response' ? 2 : 1) && Array.isArray(at(data, ...path.slice(0, -1), 'output'));
}

const withoutTimes = (text: string): string =>
  applyEdits(
    text,
    findTimes(text).map((time) => ({ ...time, text: '' })),
  );
const withoutSecrets = (text: string): string => text.replace(PLACEHOLDER, 'REDACTED');

/** What a reply says, apart from its ids, its timestamps and where it was cut. */
class Essence {
  /** The envelope around the deltas, which repeats with the chunking. */
  readonly facts = new Set<string>();
  /** Joined deltas, and counts of which only the last is final. */
  readonly totals = new Map<string, string>();
  readonly ids = new Set<string>();
  readonly #isDeltas: boolean;

  constructor(
    reply: Reply,
    private readonly isGeneration: boolean,
  ) {
    this.#isDeltas = reply.framing !== 'whole' && (isGeneration || reply.framing === 'sse');
    this.facts.add(`${reply.status} ${reply.framing}`);
    for (const [name, value] of Object.entries(reply.headers)) {
      if (!isGeneration && ANSWER_HEADER.test(name)) this.totals.set(name, value);
    }
    for (const event of eventsOf(reply)) {
      if (this.#isDeltas && isKeepAlive(event)) continue;
      if (event.data === undefined) this.#append('raw', event.payload);
      else this.#walk(event, parseExactly(event.payload), [], false);
    }
    for (const [name, text] of this.totals) this.totals.set(name, withoutSecrets(text));
  }

  #append(name: string, text: string): void {
    if (text) this.totals.set(name, (this.totals.get(name) ?? '') + text);
  }

  #walk(event: Event, value: Json, path: Path, isContent: boolean): void {
    const key = String(path.at(-1));
    if (!isContent && (this.isGeneration ? STAMP_KEY.test(key) || NOISE_KEY.test(key) : isStamp(key, value))) return;
    if (this.isGeneration && openaiResponses.bookkeeping.includes(key) && isEcho(event, path)) return;
    if (key === 'id' && path.length === 1 && at(event.data, 'jsonrpc') && !at(event.data, 'method')) return;
    if (typeof value !== 'object' || value === null) {
      const isPrompt = key === 'instructions' && typeof value === 'string' && isEcho(event, path);
      this.#leaf(event, isPrompt ? withoutTimes(value) : value, path, isContent);
      return;
    }
    const keys = Array.isArray(value) ? [...value.keys()] : Object.keys(value).sort();
    if (!keys.length && (isContent || !this.#isDeltas)) this.#leaf(event, value, path, true);
    for (const child of keys) {
      this.#walk(event, at(value, child) as Json, [...path, child], isContent || CONTENT_KEY.test(key));
    }
  }

  #leaf(event: Event, value: Json, path: Path, isContent: boolean): void {
    if (!isContent && typeof value === 'string') {
      const lane = this.#isDeltas ? joinedTextName(event, path, (id) => [...this.ids.add(id)].indexOf(id)) : undefined;
      if (lane) this.#append(lane, value);
      else if (this.#isId(event, path)) this.ids.add(value);
      if (lane || this.#isId(event, path)) return;
    }
    const fact = `${this.#isDeltas ? placeName(event, path) : path} ${JSON.stringify(value)}\n`;
    // Ollama's calls have no index either.
    const isCall = path.includes('tool_calls') && path.at(-1) === 'name' && !!value;
    const isOrdered = isCall || path.some((key) => ORDERED_KEY.test(String(key)));
    if (isContent || !this.#isDeltas || isOrdered) this.#append('content', fact);
    else if (/usage/i.test(path.join())) this.totals.set(path.join(), String(value));
    else if (value !== null) this.facts.add(withoutSecrets(fact));
  }

  #isId({ data }: Event, path: Path): boolean {
    const key = String(path.at(-1));
    if (key === 'data') return at(data, ...path.slice(0, -1), 'type') === 'redacted_thinking';
    return ID_KEY.test(key) && (this.isGeneration || path.length === 1);
  }
}

/** If two replies differ only in ids, timestamps and chunking: each new id, with the old one. Otherwise undefined. */
export function renamedIds(old: Reply, fresh: Reply, isGeneration: boolean): Map<string, string> | undefined {
  const [a, b] = [new Essence(old, isGeneration), new Essence(fresh, isGeneration)];
  if (a.ids.size !== b.ids.size || !isDeepStrictEqual([a.facts, a.totals], [b.facts, b.totals])) return undefined;
  const oldIds = [...a.ids];
  return new Map(
    [...b.ids].map((id, index): [string, string] => [id, oldIds[index] as string]).filter(([id, was]) => id !== was),
  );
}
