import { applyEdits, disjoint, type Edit, patternSpans, type Span } from '../core/edit.js';
import type { Recording, Reply } from '../core/exchange.js';
import { at, type Json, mapChildren, mapStrings, tryParse } from '../core/json.js';
import { findPlaceholders } from '../core/placeholder.js';
import { Words } from '../core/words.js';
import { dialectOf, isGeneration } from '../dialects/choose.js';
import { answerOf } from '../dialects/conversation.js';
import { eventsOf } from '../wire/event.js';
import { HEADER_VALUE } from '../wire/headers.js';
import { closingQuote, replaceScalar } from '../wire/json-literals.js';
import { stringifyExactly } from '../wire/json-number.js';
import { ReplyText, type TextKind } from '../wire/reply-text.js';
import type { Bindings } from './bindings.js';
import { withNumbers } from './bound-numbers.js';
import type { Comparison } from './comparison.js';
import type { Fingerprint } from './fingerprint.js';
import { findPaths, type Landing, moveEdits, normalPath, oddFolders } from './paths.js';
import { Shown } from './shown.js';
import { findKnownPorts, findPorts, findUuids, SHORTEST_QUOTED } from './slots.js';

const textsAt = (text: string, spans: Span[]): string[] => [
  ...new Set(spans.map(({ start, end }) => text.slice(start, end))),
];
const isInteger = (value = ''): boolean => /^[1-9]\d{2,}$/.test(value);
const isUuid = (value: string): boolean => value.length === 36 && findUuids(value).length > 0;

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
  /** The same, under a folder such as `/app`. That is too common a string to be replaced outside a tool call. */
  pathsInCalls: Map<string, [folder: string, kept: number]>;
  uuids: Map<string, string>;
  words: Map<string, string>;
  /** Bound values and ports that a tool call may give as a JSON number. */
  numbers: Map<string, string>;
  ports: Map<string, string>;
  secrets: Map<string, string>;
}

/** Puts the present machine's values into one recorded reply. It reads the reply once, and keeps the last result. */
export class WriteBack {
  readonly #paths: string[];
  readonly #reply: Reply;
  readonly #isGeneration: boolean;
  /** Many times the size of the reply, so it is kept only until the first edit, and from a second one on. */
  #text?: ReplyText;
  readonly #all: string;
  readonly #ids: string[];
  readonly #ports: string[];
  readonly #shown: Shown;
  readonly #placeholders: string[];
  readonly #odd: string[];
  readonly #bindRules: RegExp[];
  #inCalls?: Set<string>;
  #last?: { key: string; reply: Reply };

  constructor(
    private readonly recording: Pick<Recording, 'request' | 'reply' | 'world'>,
    print: Fingerprint,
  ) {
    const [{ request, reply, world }, { learned, rules }] = [recording, print];
    this.#shown = new Shown(recording, print);
    this.#bindRules = rules.bind;
    this.#reply = reply;
    this.#isGeneration = isGeneration(dialectOf(request));
    // The very texts that are edited later, so that a path in nested JSON has the same spelling both times.
    const texts = Object.values(reply.headers);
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
      const editsOf = this.#editor(plan);
      const headers = mapChildren(this.#reply.headers, (value) => {
        const edited = applyEdits(value as string, editsOf(value as string, 'plain'));
        // A folder's name may have letters that no header can carry.
        return HEADER_VALUE.test(edited) ? edited : value;
      }) as Reply['headers'];
      const frames = this.#read().edit(editsOf);
      if (!this.#last) this.#text = undefined;
      const reply = { ...this.#reply, frames, headers };
      this.#last = { key, reply: plan.numbers.size ? withNumbers(reply, plan.numbers) : reply };
    }
    return this.#last.reply;
  }

  #read(): ReplyText {
    this.#text ??= ReplyText.of(this.#reply, this.#isGeneration);
    return this.#text;
  }

  #plan(comparison: Comparison, bindings: Bindings, reveal: (placeholder: string) => string | undefined): Plan {
    const plan: Plan = {
      paths: new Map(),
      pathsInCalls: new Map(),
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
    const quotable = new Set(bindings.quotable());
    const earlierPorts = this.#ports.filter((port) => !comparison.values.has(port));
    const earlier = this.#shown.among([...earlierPorts, ...quotable].filter((value) => !comparison.values.has(value)));
    for (const recorded of [...comparison.values.keys(), ...earlier]) {
      const now = present(recorded);
      if (now === recorded || isUuid(recorded) || comparison.folders.has(recorded)) continue;
      const isRuled = comparison.isBound(recorded) || quotable.has(recorded);
      const isPort = !isRuled && (comparison.isPort(recorded) || earlierPorts.includes(recorded));
      // A short call id such as `call_1` in a reply is a new call's, not a quote.
      if (isPort || isRuled || recorded.length >= 12) want(isPort ? plan.ports : plan.words, recorded, now);
      if ((isPort || isRuled) && isInteger(recorded) && isInteger(now)) want(plan.numbers, recorded, now);
    }
    // Most replies quote few of them, and a plan that is empty spares the reply its editing.
    for (const values of [plan.words, plan.ports]) {
      const quoted = new Set(textsAt(this.#all, new Words(values.keys()).find(this.#all)));
      for (const recorded of values.keys()) if (!quoted.has(recorded)) values.delete(recorded);
    }
    for (const recorded of this.#placeholders) {
      const now = comparison.secrets.get(recorded) ?? bindings.secretOf(recorded);
      want(plan.secrets, recorded, now && reveal(now));
    }
    if (this.#paths.length) this.#planPaths(plan, this.#shown.folders(comparison, bindings));
    return plan;
  }

  #planPaths(plan: Plan, folderOf: (recorded: string) => string | undefined): void {
    for (const spelled of this.#paths) {
      const path = normalPath(spelled);
      for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) {
        const [recorded, folder] = [path.slice(0, end), folderOf(path.slice(0, end))];
        if (folder === undefined) continue;
        const isCommon = !recorded.lastIndexOf('/') && !this.recording.world.folders.temp?.includes(recorded);
        const paths = this.#isGeneration && isCommon ? plan.pathsInCalls : plan.paths;
        if (folder !== recorded) paths.set(spelled, [folder, path.slice(end).split('/').length - 1]);
        break;
      }
    }
  }

  #editor(plan: Plan): (text: string, kind: TextKind) => Edit[] {
    const [words, ports] = [new Words(plan.words.keys()), new Words(plan.ports.keys())];
    return (text, kind) => {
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
      replace(plan.words, () => this.#quotes(text, words));
      replace(plan.ports, () => findKnownPorts(text, ports));
      return disjoint([...edits, ...this.#pathEdits(text, plan)]);
    };
  }

  #pathEdits(text: string, { paths, pathsInCalls }: Plan): Edit[] {
    const isInCall = pathsInCalls.size > 0 && this.#callTexts().has(text);
    const landingAt = landingsIn(text);
    return (paths.size || isInCall ? findPaths(text, this.#odd) : []).flatMap(({ start, end }) => {
      const spelled = text.slice(start, end);
      const moved = paths.get(spelled) ?? (isInCall ? pathsInCalls.get(spelled) : undefined);
      const edits = moved ? moveEdits(spelled, ...moved, landingAt(start)) : [];
      return edits.map((edit) => ({ ...edit, start: start + edit.start, end: start + edit.end }));
    });
  }

  /** Each string in the arguments of the reply's tool calls, as `ReplyText` hands them out. */
  #callTexts(): Set<string> {
    if (this.#inCalls) return this.#inCalls;
    const texts = new Set<string>();
    const note = (text: string): string => {
      if (!texts.has(text) && texts.add(text) && /^\s*[{[]/.test(text)) mapStrings(tryParse(text) ?? null, note);
      return text;
    };
    for (const { kind, text } of answerOf(this.recording).steps) if (kind === 'call') note(text);
    this.#inCalls = texts;
    return texts;
  }

  /** An id as short as `7` is also a count and a word, so it is a quote only where its rule finds it. */
  #quotes(text: string, words: Words): Span[] {
    const isShort = ({ start, end }: Span): boolean => end - start < SHORTEST_QUOTED;
    const ruled = this.#bindRules.flatMap((pattern) => patternSpans(pattern, text));
    return [...words.find(text).filter((span) => !isShort(span)), ...ruled.filter(isShort)];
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
