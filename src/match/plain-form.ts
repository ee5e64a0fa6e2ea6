import { isDeepStrictEqual } from 'node:util';
import { at, isObject, type Json, type JsonObject, mapChildren, updateAt } from '../core/json.js';
import { Memo } from '../core/memo.js';
import { plainContent } from '../dialects/content.js';
import { type Dialect, isOneResult } from '../dialects/dialect.js';
import { inOneOrder, UNORDERED, type Unordered } from './client-order.js';
import { type Client, isFrom } from './profiles.js';
import { RequiredOrder } from './required-order.js';
import {
  GLOB,
  GREP,
  hasUnorderedGlob,
  resultsInOneOrder,
  withFindingsSorted,
  withPathsSorted,
} from './result-order.js';

interface Message {
  plain: Json;
  calls: string[];
  /** Those of the calls that search for files by name. */
  globs?: string[];
  callsGrep?: boolean;
  /** For each content block, the id of the call that it answers. */
  results: (string | undefined)[];
  /** The field that holds those blocks; undefined if the whole message is one result. */
  blocks?: string;
  sorted?: { order: string; plain: Json };
  globbed?: { ids: string; message: Message };
  grepped?: Message;
  /** The message as it counts if this client sent it. */
  ordered?: { client: Client; message: Message };
}

/** Whether the request at hand is a client's. */
type IsFrom = (client: Client) => boolean;

const NONE: string[] = [];

/** Puts results into the order of their calls. Results that cannot be told apart by id stay as they are. */
function inCallOrder<T>(items: T[], ids: (string | undefined)[], calls: string[]): T[] {
  const places = ids.flatMap((id, index) => (id ? [index] : []));
  if (new Set(places.map((place) => ids[place])).size < places.length) return items;
  // What stands between two results, such as an image, may belong to the one before it.
  if ((places.at(-1) ?? 0) - (places[0] ?? 0) >= places.length) return items;
  const sorted = places.toSorted((a, b) => {
    const [x, y] = [ids[a] as string, ids[b] as string];
    return calls.indexOf(x) - calls.indexOf(y) || (x < y ? -1 : 1);
  });
  if (sorted.every((place, index) => place === places[index])) return items;
  return items.map((item, index) => (ids[index] ? (items[sorted[places.indexOf(index)] as number] as T) : item));
}

function grepped(message: Message): Message {
  const { plain, calls, results, blocks } = message;
  message.grepped ??= { plain: withFindingsSorted(plain), calls, results, blocks };
  return message.grepped;
}

/** The message with the paths sorted in its results of these calls. */
function globbed(message: Message, globs: string[]): Message {
  const ids = globs.join();
  if (message.globbed?.ids !== ids) {
    const { plain, calls, results, blocks } = message;
    const sort = (result: Json, index: number): Json =>
      globs.includes(results[index] as string) ? withPathsSorted(result) : result;
    const sorted = blocks ? updateAt(plain, [blocks], (all) => (all as Json[]).map(sort)) : sort(plain, 0);
    message.globbed = { ids, message: { plain: sorted, calls, results, blocks } };
  }
  return message.globbed.message;
}

/** Gives a request body the one form that stands for all its equivalent forms. Unchanged parts keep their identity. */
export class PlainForm {
  readonly #messages = new Memo<Message>();
  readonly #blocks = new WeakMap<object, Json>();
  readonly #ordered = new Memo<{ value: Json }>();
  readonly #unordered: Unordered[];
  readonly #required: RequiredOrder;

  constructor(private readonly dialect: Dialect) {
    this.#unordered = UNORDERED.filter((list) => list.dialect === dialect.name);
    this.#required = new RequiredOrder(dialect.schemas);
  }

  of(body: Json): Json {
    if (!isObject(body)) return body;
    const { fields, bookkeeping, defaults } = this.dialect;
    const entries: [string, Json][] = [];
    const senders: Partial<Record<Client, boolean>> = {};
    const isSender: IsFrom = (client) => {
      senders[client] ??= isFrom(client, body, this.dialect);
      return senders[client];
    };
    for (const [field, value] of Object.entries(this.dialect.plainBody?.(body) ?? body)) {
      if (bookkeeping.includes(field) || (field === 'id' && body.jsonrpc === '2.0')) continue;
      if (
        Object.hasOwn(defaults, field) &&
        (value === defaults[field] || (isObject(value) && isDeepStrictEqual(value, defaults[field])))
      )
        continue;
      if (fields.messages.includes(field)) entries.push([field, this.#conversation(value, body.tools, isSender)]);
      else if (fields.system.includes(field) || fields.tools.includes(field))
        entries.push([field, this.#setup(this.#inOrder(this.#required.sort(field, value), isSender))]);
      else entries.push([field, this.#required.sort(field, value)]);
    }
    return Object.fromEntries(entries);
  }

  #inOrder(setup: Json, isSender: IsFrom): Json {
    if (!this.#unordered.length) return setup;
    const sort = (part: Json): Json =>
      this.#ordered.get(part, () => ({ value: inOneOrder(part, this.#unordered) })).value;
    const sorted = Array.isArray(setup) ? mapChildren(setup, sort) : sort(setup);
    return sorted !== setup && this.#unordered.every(({ client }) => isSender(client)) ? sorted : setup;
  }

  #setup(value: Json): Json {
    if (isObject(value)) return mapChildren(value, (child, key) => (key === 'tools' ? plainContent(child) : child));
    if (!Array.isArray(value)) return value;
    const blocks = mapChildren(value, (block) => {
      if (!isObject(block) || block.cache_control === undefined) return block;
      if (!this.#blocks.has(block)) this.#blocks.set(block, this.dialect.plain(block));
      return this.#blocks.get(block) as Json;
    });
    return plainContent(blocks);
  }

  #conversation(value: Json, tools: Json | undefined, isSender: IsFrom): Json {
    if (this.dialect.takesBareText && typeof value === 'string') return [{ role: 'user', content: value }];
    if (!Array.isArray(value) || !isObject(value[0])) return value;
    const list: Json[] = [];
    let calls: string[] = [];
    let globs = NONE;
    let callsGrep = false;
    let run: (string | undefined)[] = [];
    const endRun = (): void => {
      if (run.length > 1) list.push(...inCallOrder(list.splice(-run.length), run, calls));
      run = [];
      calls = [];
      globs = NONE;
      callsGrep = false;
    };
    for (const item of value) {
      let message = this.#message(item);
      if (message.ordered && isSender(message.ordered.client)) message = message.ordered.message;
      const isResult = !message.blocks && message.results[0];
      if (run.length && !isResult) endRun();
      if (message.globs && hasUnorderedGlob(tools) && isSender('opencode')) globs = [...globs, ...message.globs];
      if (message.callsGrep && isSender('opencode')) callsGrep = true;
      if (callsGrep && message.results.length) message = grepped(message);
      if (globs.length && message.results.length) message = globbed(message, globs);
      if (isResult) run.push(isResult);
      for (const call of message.calls) calls.push(call);
      list.push(message.blocks && message.results.length > 1 ? this.#sorted(message, calls) : message.plain);
      if (message.blocks) [calls, globs, callsGrep] = [[], NONE, false];
    }
    endRun();
    return list;
  }

  #message(item: Json): Message {
    if (!isObject(item)) return { plain: item, calls: [], results: [] };
    return this.#messages.get(item, () => {
      const plain = this.dialect.plain(item);
      // Most messages are a role and a text, with no room for an id.
      if (typeof plain.content === 'string' && plain.role && Object.keys(plain).length === 2)
        return { plain, calls: NONE, results: NONE };
      const steps = this.dialect.steps(plain);
      const calls = steps.flatMap(({ kind, id }) => (kind === 'call' && id ? [id] : []));
      // Results among a model's own blocks come from server-side tools, and their place is content.
      const hasResults = steps.some(({ kind }) => kind === 'result') && plain.role !== 'assistant';
      const results = hasResults ? steps.map(({ kind, id }) => (kind === 'result' ? id : undefined)) : [];
      const { blocksField = 'content' } = this.dialect;
      const blocks =
        hasResults && !isOneResult(plain, this.dialect) && Array.isArray(plain[blocksField]) ? blocksField : undefined;
      if (hasResults) {
        const [own, sorted] = [{ plain, calls, results, blocks }, resultsInOneOrder(plain, steps)];
        return { ...own, ordered: sorted && { client: sorted.client, message: { ...own, plain: sorted.plain } } };
      }
      const globs = steps.flatMap(({ kind, name, id }) => (kind === 'call' && name === GLOB && id ? [id] : []));
      const callsGrep = steps.some(({ kind, name }) => kind === 'call' && name === GREP);
      return { plain, calls, results, globs: globs.length ? globs : undefined, callsGrep };
    });
  }

  #sorted(message: Message, calls: string[]): Json {
    const order = calls.join();
    if (message.sorted?.order !== order) {
      const key = message.blocks as string;
      const blocks = at(message.plain, key) as Json[];
      const sorted = inCallOrder(blocks, message.results, calls);
      message.sorted = {
        order,
        plain: sorted === blocks ? message.plain : { ...(message.plain as JsonObject), [key]: sorted },
      };
    }
    return message.sorted.plain;
  }
}
