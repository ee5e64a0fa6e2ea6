import { isObject, type Json } from '../../core/json.js';

const LONGEST_INLINE = 100;

const entriesOf = (value: object): [string, Json][] => Object.entries(value).filter(([, child]) => child !== undefined);

/** On one line, or undefined if that would be longer than `room`. */
function inline(value: Json, room: number): string | undefined {
  if (typeof value !== 'object' || !value)
    return typeof value === 'string' && value.length > room ? undefined : JSON.stringify(value);
  const isList = Array.isArray(value);
  if (room < 0 || (isList && value.length > room)) return undefined;
  let text = '';
  for (const [key, child] of entriesOf(value)) {
    const label = isList ? '' : `${JSON.stringify(key)}: `;
    const own = inline(child, room - text.length - label.length - 2);
    if (own === undefined) return undefined;
    text += `${text && ', '}${label}${own}`;
  }
  return text.length > room ? undefined : isList ? `[${text}]` : text ? `{ ${text} }` : '{}';
}

/** JSON for a reviewer: what is short, and a list of numbers such as a vector, takes one line. */
export function printJson(value: Json, indent: string): string {
  const isNumbers = Array.isArray(value) && value.every((item) => typeof item === 'number');
  if (isNumbers && value.length > LONGEST_INLINE / 4) return JSON.stringify(value);
  const short = inline(value, LONGEST_INLINE);
  if (short || typeof value !== 'object' || !value) return short ?? JSON.stringify(value);
  const inner = `${indent}  `;
  const lines = entriesOf(value).map(
    ([key, child]) => `${isObject(value) ? `${JSON.stringify(key)}: ` : ''}${printJson(child, inner)}`,
  );
  const [open, close] = isObject(value) ? '{}' : '[]';
  return `${open}\n${inner}${lines.join(`,\n${inner}`)}\n${indent}${close}`;
}
