import { isObject, type Json, type JsonObject, labelOf, mapChildren, textAt, without } from '../core/json.js';
import type { Step } from '../core/step.js';
import { fullTextOf } from './full-text.js';

const TEXT_TYPES = new Set<Json | undefined>(['text', 'input_text', 'output_text']);

/** A list of content blocks without cache marks; a single text block becomes its text. */
export function plainContent(content: Json): Json {
  if (!Array.isArray(content)) return content;
  const blocks = content.some(isCachePoint) ? content.filter((block) => !isCachePoint(block)) : content;
  const plain = mapChildren(blocks, (block) => {
    if (!isObject(block)) return block;
    return block.type === 'tool_result' ? plainMessage(block) : without(block, 'cache_control');
  }) as Json[];
  const [only] = plain;
  const isText = plain.length === 1 && isObject(only) && TEXT_TYPES.has(only.type) && Object.keys(only).length === 2;
  return (isText ? textAt(only, 'text') : undefined) ?? plain;
}

const isCachePoint = (block: Json): boolean =>
  isObject(block) && block.cachePoint !== undefined && Object.keys(block).length === 1;

export const plainMessage = (message: JsonObject): JsonObject =>
  mapChildren(without(message, 'cache_control'), (value, key) =>
    key === 'content' ? plainContent(value) : value,
  ) as JsonObject;

/** OpenAI's APIs take `content: null` to mean that there is none. */
export const withoutNullContent = (message: JsonObject): JsonObject =>
  message.content === null ? without(message, 'content') : message;

/** Content as words. A block that is not text is named in brackets. */
export function textOf(content: Json | undefined): string {
  if (content === undefined || content === null) return '';
  if (Array.isArray(content)) return content.map(textOf).filter(Boolean).join('\n');
  if (!isObject(content)) return String(content);
  if (content.json !== undefined) return JSON.stringify(content.json);
  if (content.parts) return textOf(content.parts);
  return (
    textAt(content, 'text') ?? textAt(content, 'refusal') ?? `[${labelOf(content.type ?? Object.keys(content)[0])}]`
  );
}

export type Words = Pick<Step, 'text' | 'full'>;

export function wordsOf(content: Json | undefined): Words {
  const text = textOf(content);
  const full = typeof content === 'object' && text.includes('[') ? fullTextOf(content) : text;
  return full === text ? { text } : { text, full };
}

export function argumentsOf(value: Json | undefined): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

export function speakerOf(message: Json): Step['kind'] {
  const role = textAt(message, 'role')?.toLowerCase();
  if (role === 'system' || role === 'developer') return 'system';
  return role === 'assistant' || role === 'model' || role === 'chatbot' ? 'assistant' : 'user';
}

export const said = (kind: Step['kind'], text: string | undefined): Step[] => (text ? [{ kind, text }] : []);

export function saidIn(kind: Step['kind'], content: Json | undefined): Step[] {
  const words = wordsOf(content);
  return words.text ? [{ kind, ...words }] : [];
}

export const errorIf = (isError: unknown): Pick<Step, 'isError'> => (isError ? { isError: true } : {});

/** Its `text` is empty, so only a transcript has it. */
export const inlineResult = (full: string, { id, name, isError }: Pick<Step, 'id' | 'name' | 'isError'>): Step => ({
  kind: 'result',
  id,
  name,
  text: '',
  full,
  isInline: true,
  ...errorIf(isError),
});
