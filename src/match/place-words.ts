import { at, type Json, listAt } from '../core/json.js';
import type { Step } from '../core/step.js';
import { stepsOf, toolName } from '../dialects/conversation.js';
import type { Path } from '../wire/json-literals.js';
import type { Patch } from './differences.js';
import type { Fingerprint } from './fingerprint.js';

/** `setup` is a system prompt or a tool definition. */
export type Topic = 'setup' | 'result' | 'message' | 'setting';

export interface PlaceWords {
  place: string;
  topic: Topic;
  /** The tool whose result it is. */
  tool?: string;
}

const FROM_MODEL = new Set<Step['kind']>(['assistant', 'reasoning', 'call']);

/** Which call to the model first sent message `index`; by default, which call the request is. */
export function turnOf({ body, dialect }: Fingerprint, index?: number): number {
  const messages = dialect.fields.messages.flatMap((field) => listAt(body, field));
  let turn = 1;
  let wasModel = false;
  for (const message of messages.slice(0, index === undefined ? undefined : index + 1)) {
    const isModel = dialect.steps(message).some(({ kind }) => FROM_MODEL.has(kind));
    if (isModel && !wasModel) turn++;
    wasModel = isModel;
  }
  return turn;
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
  return text;
}

function messageWords(print: Fingerprint, patch: Patch, message: Json): PlaceWords {
  const [, , index, , block] = patch.path;
  const steps = print.dialect.steps(message);
  const call = patch.path[3] === 'tool_calls' ? steps.filter(({ kind }) => kind === 'call')[Number(block)] : undefined;
  const said = call ?? (typeof block === 'number' ? steps[block] : undefined) ?? steps[0];
  const turn = turnOf(print, typeof index === 'number' ? index : 0);
  const change =
    patch.path.length > 3 ? '' : patch.op === 'insert' ? ' (added)' : patch.op === 'remove' ? ' (removed)' : '';
  if (!said && at(message, 'tools')) return { place: dotted(message, patch.path.slice(3), true), topic: 'setup' };
  if (said?.kind === 'system') return { place: `system prompt${change}`, topic: 'setup' };
  if (said?.kind === 'result') {
    const tool = said.name ?? stepsOf(print.request).find(({ kind, id }) => kind === 'call' && id === said.id)?.name;
    return { place: `result of ${tool ?? 'a tool'}, turn ${turn}${change}`, topic: 'result', tool };
  }
  if (said?.kind === 'call') return { place: `call to ${said.name}, turn ${turn - 1}${change}`, topic: 'message' };
  const isModel = said && FROM_MODEL.has(said.kind);
  return {
    place: `${isModel ? 'assistant' : 'user'} message, turn ${isModel ? turn - 1 : turn}${change}`,
    topic: 'message',
  };
}

/** Where a difference is, in words that a user knows. */
export function placeWords(patch: Patch, recorded: Fingerprint): PlaceWords {
  const [part, field, index] = patch.path;
  if (part === 'headers') return { place: `header ${field}`, topic: 'setting' };
  if (part !== 'body') return { place: part === 'form' ? 'kind of body' : `URL ${part}`, topic: 'setting' };
  const { fields } = recorded.dialect;
  const inBody = patch.path.slice(1);
  if (fields.system.includes(field as string)) return { place: 'system prompt', topic: 'setup' };
  if (fields.tools.includes(field as string)) {
    if (patch.op !== 'insert' || !toolName(patch.value))
      return { place: dotted(recorded.body, inBody, true), topic: 'setup' };
    return { place: `${dotted(recorded.body, inBody.slice(0, -1), true)}[${toolName(patch.value)}]`, topic: 'setup' };
  }
  if (!fields.messages.includes(field as string))
    return { place: dotted(recorded.body, inBody, false) || 'body', topic: 'setting' };
  const isNew = patch.op === 'insert' && patch.path.length === 3;
  const message = isNew ? patch.value : at(recorded.body, ...inBody.slice(0, typeof index === 'number' ? 2 : 1));
  return messageWords(recorded, patch, message ?? null);
}
