// Where a value first stood in an exchange with a model.

import { unescape as decodePercents } from 'node:querystring';
import { type Recording, SOCKET } from '../core/exchange.js';
import { at, type Json, labelOf, textAt } from '../core/json.js';
import type { Step } from '../core/step.js';
import { choiceOf, dataOf, otherChoices } from '../dialects/choices.js';
import { conversationOf, previousAnswerOf } from '../dialects/kept-state.js';
import { looksRandom } from './randomness.js';
import { textsOf } from './texts.js';

export type Generation = Pick<Recording, 'request' | 'reply'>;

/** The fields and block types in which providers give what their own tools found. */
const TOOL_OUTPUT =
  /result|(?:tool|function).?response|citation|annotation|grounding|^(?:documents|sources|context|outputs|logs)$/i;
const ARGUMENTS = /^(?:args|arguments|input)$/;
/** Images, documents and stored files, whose words the model reads and Reprise cannot. */
const ATTACHMENT =
  /"type":"(?:(?:input_)?(?:image|file|audio|video)|image_url|document|container_upload|file_search)"|"(?:inline_?data|file_?data|file_?search)":\{|"(?:cached_?content|bytes)":"|"(?:images|file_ids)":\["/i;

/** The model's text, reasoning and tool calls, in all its choices. */
export const modelSteps = (generation: Generation): Step[] =>
  [0, ...otherChoices(generation.reply)].flatMap((index) =>
    choiceOf(generation, index).steps.filter(({ kind }) => kind !== 'result'),
  );

/** The forms in which the model may have seen a value: it decodes base64, escapes for URLs and builds Basic logins. */
function spellingsOf(value: string): string[] {
  const decoded = Buffer.from(value, 'base64').toString('latin1');
  const password = /^[!-~]*?:([!-~]+)$/.exec(decoded)?.[1] ?? '';
  const encoded = Buffer.from(value).toString('base64');
  return [
    value,
    JSON.stringify(value).slice(1, -1),
    decodePercents(value),
    encoded.slice(0, -4),
    ...(looksRandom(password) ? [password] : []),
  ];
}

const holds = (texts: string[], spellings: string[]): boolean =>
  texts.some((text) => spellings.some((spelling) => text.includes(spelling)));

export const isWritten = (steps: Step[], value: string): boolean =>
  steps.some(({ text }) => text.includes(value) || text.includes(JSON.stringify(value).slice(1, -1)));

/** For each string that holds the value, in order, whether it is a tool's output. */
function sourcesIn(data: Json, spellings: string[], isOutput: boolean): boolean[] {
  if (typeof data === 'string') return holds([data], spellings) ? [isOutput] : [];
  if (typeof data !== 'object' || data === null) return [];
  const isResult = isOutput || TOOL_OUTPUT.test(labelOf(at(data, 'type')));
  // A response's `output` lists all its items, and a call's is what the tool gave.
  const isCall = !!(textAt(data, 'type')?.endsWith('_call') || at(data, 'arguments'));
  return Object.entries(data).flatMap(([key, child]) => {
    if (ARGUMENTS.test(key)) return holds(textsOf(child), spellings) ? [isResult] : [];
    return sourcesIn(child, spellings, isResult || TOOL_OUTPUT.test(key) || (isCall && /^(?:output|error)$/.test(key)));
  });
}

/** True if the request, or a tool that the provider ran, gave the model the value. */
export function wasShown(generation: Generation, value: string, reveal: (text: string) => string): boolean {
  const spellings = spellingsOf(value);
  if (holds(textsOf(generation.request.body).map(reveal), spellings)) return true;
  const sources = dataOf(generation.reply).flatMap((data) => sourcesIn(data, spellings, false));
  if (!sources.includes(true)) return false;
  // A tool may print what the model's call gave it. But citations follow the text that they informed.
  const calls = modelSteps(generation).filter(({ kind }) => kind === 'call');
  return sources[0] === true || !isWritten(calls, value);
}

export const hasAttachment = ({ request }: Generation): boolean => ATTACHMENT.test(JSON.stringify(request.body));

export const continuesConversation = ({ request }: Generation): boolean =>
  request.method === SOCKET || !!(previousAnswerOf(request) ?? conversationOf(request));
