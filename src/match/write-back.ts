import { applyEdits, disjoint, type Edit, patternSpans, type Span, wordOccurrences } from '../core/edit.js';
import type { Folders, Recording, Reply } from '../core/exchange.js';
import { at, type Json } from '../core/json.js';
import { findPlaceholders } from '../core/placeholder.js';
import { dialectOf, isGeneration } from '../dialects/choose.js';
import { eventsOf } from '../wire/event.js';
import { closingQuote, replaceScalar } from '../wire/json-literals.js';
import { stringifyExactly } from '../wire/json-number.js';
import { ReplyText, type TextKind } from '../wire/reply-text.js';
import type { Bindings } from './bindings.js';
import { withNumbers } from './bound-numbers.js';
import type { Comparison } from './comparison.js';
import type { Fingerprint } from './fingerprint.js';
import { findPaths, isUnder, type Landing, moveEdits, normalPath, oddFolders } from './paths.js';
import { findPorts, findUuids, SHORTEST_QUOTED } from './slots.js';

const textsAt = (text: string, spans: Span[]): string[] => [
  ...new Set(spans.map(({ start, end }) => text.slice(start, end))),
];
const isInteger = (value = ''): boolean => /^[1-9]\d{2,}$/.test(value);
const isUuid = (value: string): boolean => value.length === 36 && findUuids(value).length > 0;
const isPort = (value: string): boolean => /^\d{5}$/.test(value);

/**
 * Says where places of a text stand, from left to right. Quotes inside braces are a string even where the whole is
 * not JSON: a fenced block, a script, two calls in a row, or arguments that were cut off.
 */
function landingsIn(text: string): (index: number) => Landing {
  let [next, depth] = [0, 0];
  return (index) => {
    if (text.endsWith('file://', index)) return 'url';
    for (; next < index; next++) {
      if (text[next] === '{') depth++;
      else if (depth && text[next] === '}') depth--;
      else if (depth && text[next] === '"') next = closingQuote(text, next + 1);
    }
    return next > index ? 'string' : 'text';
  };
}

/** Recorded values and what takes their place. */
interface Plan {
  /** From a path as it is spelled in the reply, to its present folder and the number of segments under that. */
  paths: Map<string, [folder: string, kept: number]>;
  uuids: Map<string, string>;
  words: Map<string, string>;
  /** Bound values that a tool call may give as a JSON number. */
  numbers: Map<string, string>;
  ports: Map<string, string>;
  secrets: Map<string, string>;
}

/**
 * Project and home folders follow the machine even if only the reply names them, unless they are as short as
 * `/app` or `/root`, which a reply may well mean literally.
 */
export function movedFolders(recorded: Folders, present: Folders): Map<string, string> {
  const moved = new Map<string, string>();
  for (const kind of ['home', 'root', 'cwd'] as const) {
    for (const folder of recorded[kind] ?? []) {
      const now = present[kind]?.includes(folder) ? folder : present[kind]?.[0];
      if (now && folder.lastIndexOf('/') > 0) moved.set(folder, now);
    }
  }
  return moved;
}

/** Puts the present machine's values into one recorded reply. It reads the reply once, and keeps the last result. */
export class WriteBack {
  readonly #paths: string[];
  readonly #reply: Reply;
  readonly #joinsLines: boolean;
  /** Many times the size of the reply, so it is kept only until the first edit, and from a second one on. */
  #text?: ReplyText;
  readonly #all: string;
  readonly #ids: string[];
  readonly #ports: string[];
  readonly #placeholders: string[];
  readonly #odd: string[];
  readonly #bindRules: RegExp[];
  #last?: { key: string; reply: Reply };

  constructor(
    { request, reply, world }: Pick<Recording, 'request' | 'reply' | 'world'>,
    { learned, rules }: Fingerprint,
  ) {
    this.#bindRules = rules.bind;
    this.#reply = reply;
    this.#joinsLines = isGeneration(dialectOf(request));
    // The very texts that are edited later, so that a path in nested JSON has the same spelling both times.
    const texts = [reply.headers.location ?? ''];
    this.#read().edit((text) => {
      texts.push(text);
      return [];
    });
    this.#all = texts.join('\n');
    this.#odd = [...oddFolders(world.folders), ...oddFolders(learned)];
    this.#paths = textsAt(this.#all, findPaths(this.#all, this.#odd));
    this.#ids = textsAt(this.#all, findUuids(this.#all));
    this.#ports = textsAt(this.#all, findPorts(this.#all));
    this.#placeholders = textsAt(this.#all, findPlaceholders(this.#all));
  }

  /** The same reply object as long as the same values are to be replaced. */
  apply(comparison: Comparison, bindings: Bindings, reveal: (placeholder: string) => string | undefined): Reply {
    const plan = this.#plan(comparison, bindings, reveal);
    if (!Object.values(plan).some((map) => map.size)) {
      if (!this.#last) this.#text = undefined;
      return this.#reply;
    }
    const key = JSON.stringify(Object.values(plan).map((map) => [...map]));
    if (this.#last?.key !== key) {
      const { headers } = this.#reply;
      const location = headers.location && applyEdits(headers.location, this.#edits(headers.location, 'plain', plan));
      const frames = this.#read().edit((text, kind) => this.#edits(text, kind, plan));
      if (!this.#last) this.#text = undefined;
      const reply = { ...this.#reply, frames, headers: location ? { ...headers, location } : headers };
      this.#last = { key, reply: plan.numbers.size ? withNumbers(reply, plan.numbers) : reply };
    }
    return this.#last.reply;
  }

  #read(): ReplyText {
    this.#text ??= ReplyText.of(this.#reply, this.#joinsLines);
    return this.#text;
  }

  #plan(comparison: Comparison, bindings: Bindings, reveal: (placeholder: string) => string | undefined): Plan {
    const plan: Plan = {
      paths: new Map(),
      uuids: new Map(),
      words: new Map(),
      numbers: new Map(),
      ports: new Map(),
      secrets: new Map(),
    };
    const want = (map: Map<string, string>, recorded: string, present: string | undefined): void => {
      if (present !== undefined && present !== recorded) map.set(recorded, present);
    };
    const present = (value: string): string | undefined =>
      comparison.values.get(value) ?? bindings.presentOf(comparison.canonical(value));
    for (const id of this.#ids) want(plan.uuids, id, present(id));
    for (const port of this.#ports) want(plan.ports, port, present(port));
    for (const [recorded, now] of comparison.values) {
      if (recorded === now || isUuid(recorded) || comparison.folders.has(recorded) || !this.#all.includes(recorded))
        continue;
      // A short call id such as `call_1` in a reply is a new call's, not a quote.
      const isQuotable = comparison.isBound(recorded) || (recorded.length >= 12 && !isPort(recorded));
      if (isQuotable) plan.words.set(recorded, now);
    }
    for (const recorded of bindings.quotable()) {
      if (this.#all.includes(recorded)) want(plan.words, recorded, present(recorded));
    }
    for (const recorded of [...bindings.quotable(), ...comparison.values.keys()]) {
      const isRuled = !comparison.values.has(recorded) || comparison.isBound(recorded);
      if (isRuled && isInteger(recorded) && isInteger(present(recorded)))
        want(plan.numbers, recorded, present(recorded));
    }
    for (const recorded of this.#placeholders) {
      const now = comparison.secrets.get(recorded) ?? bindings.secretOf(recorded);
      want(plan.secrets, recorded, now && reveal(now));
    }
    if (this.#paths.length) {
      const moved = movedFolders(comparison.recorded.world.folders, comparison.present.world.folders);
      const pinned = [...comparison.pinned].map(normalPath);
      const folderOf = (folder: string): string | undefined =>
        comparison.folders.get(folder) ??
        (pinned.includes(folder) ? folder : undefined) ??
        (moved.has(folder) && pinned.some((path) => isUnder(path, folder)) ? folder : undefined) ??
        (this.#isOwn(folder, comparison) ? bindings.folderOf(folder) : undefined) ??
        moved.get(folder);
      for (const spelled of this.#paths) {
        const path = normalPath(spelled);
        for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) {
          const folder = folderOf(path.slice(0, end));
          if (folder === undefined) continue;
          if (folder !== path.slice(0, end)) plan.paths.set(spelled, [folder, path.slice(end).split('/').length - 1]);
          break;
        }
      }
    }
    return plan;
  }

  /** The temp folder that an earlier request bound says nothing about a `/tmp/x` that the model thought of itself. */
  #isOwn(folder: string, { recorded }: Comparison): boolean {
    return !recorded.world.folders.temp?.includes(folder);
  }

  #edits(text: string, kind: TextKind, plan: Plan): Edit[] {
    const edits: Edit[] = [];
    const replace = (values: Map<string, string>, find: (text: string) => Span[]): void => {
      for (const span of values.size ? find(text) : []) {
        const value = values.get(text.slice(span.start, span.end));
        if (value !== undefined) edits.push({ ...span, text: value });
      }
    };
    // A signed block was signed with the secret in it, so that alone goes back in.
    replace(plan.secrets, findPlaceholders);
    if (kind !== 'plain') return disjoint(edits);
    replace(plan.uuids, findUuids);
    replace(plan.words, () => [...plan.words.keys()].flatMap((word) => this.#quotes(text, word)));
    replace(plan.ports, findPorts);
    const landingAt = landingsIn(text);
    for (const { start, end } of plan.paths.size ? findPaths(text, this.#odd) : []) {
      const spelled = text.slice(start, end);
      const moved = plan.paths.get(spelled);
      if (!moved) continue;
      for (const edit of moveEdits(spelled, ...moved, landingAt(start)))
        edits.push({ ...edit, start: start + edit.start, end: start + edit.end });
    }
    return disjoint(edits);
  }

  /** An id as short as `7` is also a count and a word, so it is a quote only where its rule finds it. */
  #quotes(text: string, value: string): Span[] {
    if (value.length >= SHORTEST_QUOTED) return wordOccurrences(text, value);
    const spans = this.#bindRules.flatMap((pattern) => patternSpans(pattern, text));
    return spans.filter(({ start, end }) => text.slice(start, end) === value);
  }
}

/** A JSON-RPC reply with the present request's id in place of the recorded one. */
export function withRpcId(reply: Reply, recorded: Json, present: Json): Reply {
  const [then, now] = [at(recorded, 'id'), at(present, 'id')];
  if (then === now || now === undefined || at(present, 'jsonrpc') !== '2.0') return reply;
  const frames = eventsOf(reply).map((event, index) => {
    const frame = reply.frames[index] as string;
    return at(event.data, 'id') === then ? replaceScalar(frame, ['id'], stringifyExactly(now), event) : frame;
  });
  return { ...reply, frames };
}
