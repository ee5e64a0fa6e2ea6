// An agent sends its whole history on every turn. A file stores each system prompt, tool and message once.
import { digest } from '../../core/digest.js';
import { at, isItemList, isObject, type Json, type JsonObject, mapChildren } from '../../core/json.js';
import { Memo } from '../../core/memo.js';
import { TextReader, TextWriter } from './long-texts.js';
import { AnswerReader, AnswerWriter, isModelsMessage } from './quoted-answers.js';
import { EarlierLists, type Identity, itemsAt, SHORTEST_SHARED } from './runs.js';

const MARKERS = ['$same', '$lines', '$text', '$json', '$literal'];

const identities = new Memo<Identity>();
const identity = (value: Json): Identity =>
  identities.get(value, () => {
    const text = JSON.stringify(value);
    return { key: digest(text), size: text.length };
  });

/**
 * A value that an earlier exchange has in the same field becomes `{"$same": ID}`, and a run of list items
 * `{"$same": ID, "items": [FROM, TO]}`.
 */
export class BodyWriter {
  readonly texts = new TextWriter();
  readonly answers = new AnswerWriter();
  /** By field and identity. */
  readonly #values = new Map<string, string>();
  /** By field. */
  readonly #lists = new Map<string, EarlierLists<string>>();

  /** Call it for each exchange, before its reply is written. */
  write(id: string, body: Json, isText = false): Json {
    this.texts.begin(id);
    if (!isObject(body)) return isText ? this.texts.write(body as string) : body;
    return mapChildren(body, (value, field) => {
      if (isItemList(value)) return this.#list(id, field, value);
      const { key, size } = identity(value);
      const earlier = this.#values.get(`${field} ${key}`);
      if (earlier) return { $same: earlier };
      if (size >= SHORTEST_SHARED) this.#values.set(`${field} ${key}`, id);
      return this.#inner(value, field, false);
    });
  }

  #list(id: string, field: string, list: Json[]): Json[] {
    const earlier = this.#lists.get(field) ?? new EarlierLists<string>();
    this.#lists.set(field, earlier);
    const items = list.map(identity);
    const runs = earlier.runsIn(items);
    earlier.add(id, items, runs);
    return runs.map((run) => {
      if (typeof run !== 'number') return { $same: run.owner, items: [run.from, run.to] };
      return this.#inner(list[run] as Json, '', isModelsMessage(list[run] as Json));
    });
  }

  #inner(value: Json, key: string, isModels: boolean): Json {
    const quote = isModels && this.answers.referenceTo(value, key);
    if (quote) return quote;
    if (typeof value === 'string') return this.texts.write(value);
    if (isObject(value) && MARKERS.some((marker) => Object.hasOwn(value, marker))) return { $literal: value };
    return mapChildren(value, (child, own) => this.#inner(child, own, isModels));
  }
}

/** Undoes `BodyWriter`. Shared values come back as the same objects. */
export class BodyReader {
  readonly texts = new TextReader();
  readonly answers = new AnswerReader();
  readonly #bodies = new Map<Json | undefined, JsonObject>();

  read(id: string, body: Json, isText = false): Json {
    if (!isObject(body)) return body;
    if (isText) return body.$lines ? this.texts.read(id, body) : body;
    const inner = (value: Json): Json => {
      if (!isObject(value)) return mapChildren(value, inner);
      if (value.$literal !== undefined) return value.$literal;
      if (value.$lines !== undefined) return this.texts.read(id, value);
      return value.$text !== undefined || value.$json !== undefined
        ? this.answers.read(value)
        : mapChildren(value, inner);
    };
    const whole = mapChildren(body, (value, field) => {
      if (at(value, '$same') !== undefined) return this.#earlier(value, field);
      if (!isItemList(value)) return inner(value);
      const list: Json[] = [];
      for (const item of value) {
        if (at(item, '$same') === undefined) list.push(inner(item));
        else for (const shared of this.#range(item, field)) list.push(shared);
      }
      return list;
    });
    this.#bodies.set(id, whole as JsonObject);
    return whole;
  }

  #earlier(reference: Json, field: string): Json {
    const value = at(this.#bodies.get(at(reference, '$same')), field);
    if (value !== undefined) return value;
    throw new Error(`"${field}" refers to exchange ${JSON.stringify(at(reference, '$same'))}, which is not above it`);
  }

  #range(reference: Json, field: string): Json[] {
    const list = this.#earlier(reference, field);
    const items = Array.isArray(list) && itemsAt(list, at(reference, 'items'));
    if (items) return items;
    throw new Error(`"${field}" refers to items that exchange ${JSON.stringify(at(reference, '$same'))} does not have`);
  }
}
