import type { Edit, Span } from '../core/edit.js';

export type Path = (string | number)[];

/** A string in JSON text. The span lies inside the quotes. */
export interface Literal extends Span {
  path: Path;
  isKey: boolean;
  value: string;
}

export function closingQuote(text: string, from: number): number {
  for (let at = text.indexOf('"', from); at >= 0; at = text.indexOf('"', at + 1)) {
    let slashes = 0;
    while (text[at - slashes - 1] === '\\') slashes++;
    if (slashes % 2 === 0) return at;
  }
  return text.length;
}

/** The value of a JSON string, given the text between its quotes. */
export const decoded = (spelling: string): string => (spelling.includes('\\') ? JSON.parse(`"${spelling}"`) : spelling);

/** The strings of valid JSON text, each with its place. */
export function literalsOf(text: string, span: Span = { start: 0, end: text.length }): Literal[] {
  const literals: Literal[] = [];
  const path: Path = [];
  let isKey = false;
  for (let at = span.start; at < span.end; at++) {
    const character = text[at];
    const last = path.length - 1;
    if (character === '"') {
      const end = closingQuote(text, at + 1);
      const value = decoded(text.slice(at + 1, end));
      if (isKey) path[last] = value;
      literals.push({ start: at + 1, end, path: [...path], isKey, value });
      isKey = false;
      at = end;
    } else if (character === '{' || character === '[') {
      isKey = character === '{';
      path.push(isKey ? '' : 0);
    } else if (character === '}' || character === ']') {
      isKey = false;
      path.pop();
    } else if (character === ',') {
      isKey = typeof path[last] === 'string';
      if (!isKey) path[last] = (path[last] as number) + 1;
    }
  }
  return literals;
}

/** The span of the string, object or list that follows a key in valid JSON text. Undefined for any other value. */
export function valueAfter(text: string, key: Literal): Span | undefined {
  const start = key.end + (/^"\s*:\s*/.exec(text.slice(key.end, key.end + 20))?.[0].length ?? Number.NaN);
  if (!/["[{]/.test(text[start] ?? '')) return undefined;
  for (let at = start, depth = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = closingQuote(text, at + 1);
    else if (character === '{' || character === '[') depth++;
    else if (character === '}' || character === ']') depth--;
    if (!depth) return { start, end: at + 1 };
  }
  return undefined;
}

const escapeLength = (text: string, at: number): number => (text[at + 1] === 'u' ? 6 : 2);

/** Turns edits of a literal's value into edits of the text around it. Everything else keeps its spelling. */
export function editsInText(text: string, literal: Span, edits: Edit[]): Edit[] {
  let raw = literal.start;
  let reached = 0;
  const reach = (offset: number): number => {
    for (; reached < offset; reached++) raw += text[raw] === '\\' ? escapeLength(text, raw) : 1;
    return raw;
  };
  return edits.map((edit) => ({
    start: reach(edit.start),
    end: reach(edit.end),
    text: JSON.stringify(edit.text).slice(1, -1),
  }));
}

/** Replaces the string or number at `path` in JSON text with other JSON text, and keeps every other byte. */
export function replaceScalar(text: string, path: Path, json: string, span?: Span): string {
  const key = literalsOf(text, span).find(
    (literal) => literal.isKey && literal.path.length === path.length && literal.path.every((k, i) => k === path[i]),
  );
  if (!key) return text;
  const rest = text.slice(key.end + 1).replace(/^(\s*:\s*)(?:"(?:[^"\\]|\\.)*"|[\w.+-]+)/, (_, colon) => colon + json);
  return text.slice(0, key.end + 1) + rest;
}
