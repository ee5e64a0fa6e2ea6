import { at, type Json, listAt } from '../core/json.js';
import { isFromModel } from '../core/step.js';
import { WeakCache } from '../core/weak-cache.js';
import { speakerOf } from '../dialects/content.js';
import { toolName } from '../dialects/conversation.js';
import type { Fingerprint } from '../match/fingerprint.js';
import type { Patch, Topic } from '../take/miss.js';
import type { Path } from '../wire/json-literals.js';

export interface PlaceWords {
  place: string;
  topic: Topic;
  /** The tool whose result it is. */
  tool?: string;
}

/** The turn that first sent each message, and the tool behind each call id. */
interface History {
  turns: number[];
  tools: Map<string | undefined, string | undefined>;
}

const histories = new WeakCache<Fingerprint, History>();
const historyOf = (print: Fingerprint): History => histories.get(print, readHistory);

function readHistory(print: Fingerprint): History {
  const history: History = { turns: [], tools: new Map() };
  let turn = 1;
  let wasModel = false;
  for (const message of print.dialect.fields.messages.flatMap((field) => listAt(print.body, field))) {
    const steps = print.dialect.steps(message);
    const isModel: boolean = steps.length ? steps.some(isFromModel) : wasModel;
    if (isModel && !wasModel) turn++;
    wasModel = isModel;
    history.turns.push(turn);
    for (const { kind, id, name } of steps) if (kind === 'call') history.tools.set(id, name);
  }
  return history;
}

/** Which call to the model first sent message `index`; by default, which call the request is. */
export function turnOf(print: Fingerprint, index = Number.POSITIVE_INFINITY): number {
  const { turns } = historyOf(print);
  return turns[Math.min(index, turns.length - 1)] ?? 1;
}

/** A path with names for tools, and without the wrappers that every tool has. */
function dotted(root: Json | undefined, path: Path, isTools: boolean): string {
  let here = root;
  let text = '';
  for (const [depth, key] of path.entries()) {
    here = at(here, key);
    const isWrapper = isTools && typeof path[depth - 1] === 'number' && (key === 'function' || key === 'toolSpec');
    if (typeof key === 'number') text += `[${(isTools && toolName(here)) || key}]`;
    else if (!isWrapper) text += `${text && '.'}${key}`;
  }
  return isTools ? text.replace(/^tools\[\d+\]\.function_?declarations|^toolConfig\.tools/i, 'tools') : text;
}

/** Keys that only lead to what a message says. */
const WRAPPERS =
  /^(?:content|parts|text|output|tool_calls|function|arguments|input|args|function_?(?:call|response)|response|tool(?:Use|Result)|json|value|result)$/i;
/** Below these, every key is the tool's own, even one that is named like a wrapper. */
const TOOL_DATA = /^(?:arguments|input|args|response|json|value|result)$/;

/** Where the keys begin that are not wrappers; -1 if there are none. */
function firstOwnKey(path: Path): number {
  return path.findIndex((key, depth) => {
    const parent = String(path[depth - 1]);
    // Gemini asks for a tool's result under `response.output`.
    if (parent === 'response' && key === 'output') return false;
    return TOOL_DATA.test(parent) || (typeof key === 'string' && !WRAPPERS.test(key));
  });
}

/**
 * The field that a patch changes, given its `path` inside a message or system prompt. Wrappers are left out, unless
 * one is itself what changes, as when `content` becomes null.
 */
function detailOf({ op }: Patch, path: Path): string {
  const own = firstOwnKey(path);
  if (own >= 0) return `, at ${dotted(undefined, path.slice(own), false)}`;
  const wrapper = path.findLast((key) => typeof key === 'string');
  if (op === 'reword' || wrapper === undefined) return '';
  return `, ${wrapper === path.at(-1) ? 'at' : 'in'} ${wrapper}`;
}

/** A patch's path inside its top-level field, or inside its item if that field is a list. */
const pathInside = ({ path }: Patch): Path => path.slice(typeof path[2] === 'number' ? 3 : 2);

function messageWords(print: Fingerprint, patch: Patch, message: Json): PlaceWords {
  const [, , index, key, block] = patch.path;
  const isNewBlock = patch.op === 'insert' && patch.path.length === 5;
  const steps = print.dialect.steps(isNewBlock ? { ...Object(message), [key as string]: [patch.value] } : message);
  const position = isNewBlock ? 0 : block;
  const call = key === 'tool_calls' ? steps.filter(({ kind }) => kind === 'call')[Number(position)] : undefined;
  const text = key === 'content' ? steps.find(({ kind }) => kind !== 'reasoning') : undefined;
  const said = call ?? (typeof position === 'number' ? steps[position] : undefined) ?? text ?? steps[0];
  const turn = turnOf(print, typeof index === 'number' ? index : 0);
  const detail = detailOf(patch, pathInside(patch));
  if (!said && at(message, 'tools'))
    return { place: dotted(message, pathInside(patch), true) || 'tools', topic: 'setup' };
  if ((said?.kind ?? speakerOf(message)) === 'system') return { place: `system prompt${detail}`, topic: 'setup' };
  if (said?.kind === 'result') {
    const tool = said.name ?? (said.id && historyOf(print).tools.get(said.id));
    return { place: `result of ${tool ?? 'a tool'}, turn ${turn}${detail}`, topic: 'result', tool };
  }
  const isModel = said && isFromModel(said);
  const what = said?.kind === 'call' ? `call to ${said.name}` : `${isModel ? 'assistant' : 'user'} message`;
  return { place: `${what}, turn ${isModel ? Math.max(1, turn - 1) : turn}${detail}`, topic: 'message' };
}

function wordsFor(patch: Patch, recorded: Fingerprint): PlaceWords {
  const [part, field, index] = patch.path;
  if (part === 'headers') return { place: `header ${field}`, topic: 'setting' };
  if (part !== 'body')
    return { place: part === 'form' ? 'kind of body' : part === 'route' ? part : `URL ${part}`, topic: 'setting' };
  const { fields } = recorded.dialect;
  const inBody = patch.path.slice(1);
  // A top-level field that is added, removed or of another type.
  const isWholeField = inBody.length === 1 && patch.op !== 'reword';
  if (fields.system.includes(field as string)) {
    const detail = isWholeField ? `, at ${field}` : detailOf(patch, pathInside(patch));
    return { place: `system prompt${detail}`, topic: 'setup' };
  }
  // Bedrock keeps the choice of tool beside the definitions.
  if (fields.tools.includes(field as string) && index !== 'toolChoice') {
    if (patch.op !== 'insert') return { place: dotted(recorded.body, inBody, true), topic: 'setup' };
    const name = toolName(patch.value) ?? inBody.at(-1);
    return { place: `${dotted(recorded.body, inBody.slice(0, -1), true)}[${name}]`, topic: 'setup' };
  }
  if (!fields.messages.includes(field as string))
    return { place: dotted(recorded.body, inBody, false) || 'body', topic: 'setting' };
  if (isWholeField) return { place: String(field), topic: 'message' };
  const isNew = patch.op === 'insert' && patch.path.length === 3;
  const message = isNew ? patch.value : at(recorded.body, ...inBody.slice(0, typeof index === 'number' ? 2 : 1));
  return messageWords(recorded, patch, message ?? null);
}

/** Where a difference is, in words that a user knows. */
export function placeWords(patch: Patch, recorded: Fingerprint): PlaceWords {
  const words = wordsFor(patch, recorded);
  const note = patch.op === 'insert' ? ' (added)' : patch.op === 'remove' ? ' (removed)' : '';
  return { ...words, place: words.place + note };
}
