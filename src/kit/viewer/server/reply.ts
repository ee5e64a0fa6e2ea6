import { asRepriseError, RepriseError } from '../../../core/error.js';
import type { Json } from '../../../core/json.js';
import { stringifyExactly } from '../../../wire/json-number.js';
import type { Page } from '../api.js';

/** A reply to the page, in a form that can pass between threads. */
export interface ViewerReply {
  status: number;
  type: string;
  body: string | Uint8Array;
}

export type Query = Record<string, string | undefined>;
export type Endpoints = Record<string, (query: Query) => ViewerReply | Promise<ViewerReply>>;

const STATUS: Record<string, number> = { bad_request: 400, bad_usage: 400, forbidden: 403, not_found: 404 };
const LONGEST_PAGE = 500;

export const json = (value: unknown, status = 200): ViewerReply => ({
  status,
  type: 'application/json; charset=utf-8',
  body: stringifyExactly(value as Json),
});

export function failure(error: unknown, redact: (text: string) => string): ViewerReply {
  const { code, message } = asRepriseError(error);
  return json({ error: { code, message: redact(message) } }, STATUS[code] ?? 500);
}

/** The failure page cannot load the viewer's styles, which need the token too. */
export const FAILURE_STYLE =
  ':root{color-scheme:light dark}body{max-width:36em;margin:20vh auto;padding:0 24px;font:16px/1.5 system-ui,sans-serif}';

/** As `failure`, for a person who has opened the address in a browser. */
export function failurePage(error: unknown, redact: (text: string) => string): ViewerReply {
  const { code, message } = asRepriseError(error);
  const text = redact(message).replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  const body = `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Reprise</title><style>${FAILURE_STYLE}</style><h1>Reprise cannot show this page</h1><p>${text}</p></html>`;
  return { status: STATUS[code] ?? 500, type: 'text/html; charset=utf-8', body };
}

export function needed(query: Query, name: string): string {
  const value = query[name];
  if (!value) throw new RepriseError('bad_request', `The query needs "${name}".`);
  return value;
}

export function countIn(query: Query, name: string, otherwise?: number): number {
  if (query[name] === undefined && otherwise !== undefined) return otherwise;
  const text = needed(query, name);
  if (!/^\d{1,15}$/.test(text)) throw new RepriseError('bad_request', `"${name}" must be a whole number.`);
  return Number(text);
}

export function pageOf<T>(names: string[], query: Query, rowOf: (name: string) => T): Page<T> {
  const offset = countIn(query, 'offset', 0);
  const limit = Math.min(countIn(query, 'limit', 100), LONGEST_PAGE);
  return { total: names.length, offset, items: names.slice(offset, offset + limit).map(rowOf) };
}
