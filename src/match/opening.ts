import { shortHash } from '../core/digest.js';
import { applyEdits } from '../core/edit.js';
import { MCP, type World } from '../core/exchange.js';
import { concatenated } from '../core/grouped.js';
import { at, type Json, mapChildren, textAt } from '../core/json.js';
import { slug } from '../core/text.js';
import { modelInHeaders } from '../dialects/apis.js';
import type { Dialect } from '../dialects/dialect.js';
import { isNow } from './clock.js';
import type { Fingerprint, Piece, Scan } from './fingerprint.js';
import { isUnder, normalPath } from './paths.js';
import { findSlots } from './slot-kinds.js';
import { findSlotsInPath, newScope, type Slot, shapeOf } from './slots.js';

const SLUG_WORDS = 6;
const SLUG_LENGTH = 40;

const itemsOf = ({ body }: Pick<Fingerprint, 'body'>, fields: string[]): Json[] =>
  concatenated(fields.map((field) => at(body, field) ?? []).map((value) => (Array.isArray(value) ? value : [value])));

export const messagesOf = (print: Pick<Fingerprint, 'body' | 'dialect'>): Json[] =>
  itemsOf(print, print.dialect.fields.messages);

/** The messages before the model first speaks, and what the user says in them. */
function openingOf(print: Pick<Fingerprint, 'body' | 'dialect'>): {
  messages: Json[];
  said: string[];
  isWhole: boolean;
} {
  const messages: Json[] = [];
  const said: string[] = [];
  for (const message of messagesOf(print)) {
    const steps = print.dialect.steps(message);
    if (steps.some(({ kind }) => kind !== 'user' && kind !== 'system')) return { messages, said, isWhole: false };
    messages.push(message);
    for (const { kind, text } of steps) if (kind === 'user') said.push(text);
  }
  return { messages, said, isWhole: true };
}

export const isOpening = (print: Scan): boolean => openingOf(print).isWhole;

/**
 * As much of a conversation's body as the name of its file depends on, with its last message. Undefined if the name
 * depends on all of the body.
 */
export function openingBody(body: Json, dialect: Dialect): { body: Json; last?: Json } | undefined {
  const { messages, said } = openingOf({ body, dialect });
  const cut = mapChildren(body, (value, field) => {
    if (dialect.fields.tools.includes(field) || dialect.fields.system.includes(field)) return [];
    return dialect.fields.messages.includes(field) && Array.isArray(value) ? messages : value;
  });
  return said.length ? { body: cut, last: messages.at(-1) } : undefined;
}

/** What is left of a slot once the machine and the day are taken away. */
function label({ kind, value }: Slot, { learned }: Fingerprint, world: World): string {
  if (kind === 'time') return isNow(value, world) ? '' : value;
  if (kind !== 'path') return kind === 'named' ? value : '';
  const path = normalPath(value);
  let tail = path;
  for (const [folderKind, folders] of [...Object.entries(learned), ...Object.entries(world.folders)]) {
    for (const folder of folderKind === 'fresh' ? [] : folders) {
      if (!isUnder(path, folder) || path.length - folder.length >= tail.length) continue;
      tail = path.slice(folder.length);
      if (folderKind === 'temp') tail = tail.replace(/^\/[^/]*/, '');
    }
  }
  return shapeOf(tail, findSlotsInPath(tail));
}

function words(text: string, print: Fingerprint): string {
  const start = text.slice(0, 400);
  const slots = findSlots(start, 'said', print.rules, newScope(print.unusual));
  const blanks = slots.map((slot) => ({ ...slot, text: ' ' }));
  // A long word with a digit may be a secret whose label is yet to come.
  const plain = slug(applyEdits(start, blanks).replace(/[!-~]{12,}/g, (word) => (/\d/.test(word) ? ' ' : word)));
  return [...plain.split('-').slice(0, SLUG_WORDS).join('-')].slice(0, SLUG_LENGTH).join('').replace(/-$/, '');
}

/** All that was said to one MCP server is one trajectory. */
export const mcpFileOf = (route: string): string =>
  `mcp-${slug(route).slice(0, SLUG_LENGTH)}-${shortHash(route, 12)}.json`;

/** The name of the file for a request's conversation: `SLUG-HASH.json`. It is an index, and nothing depends on it. */
export function fileNameOf(print: Fingerprint, world: World): string {
  const { request, dialect, body, pieces } = print;
  if (request.method === MCP) return mcpFileOf(request.route);
  const { messages, said } = openingOf(print);
  // Not the system prompt or the tools, so that the name outlives an edit of them.
  const asked = messages.filter((message) => dialect.steps(message).some(({ kind }) => kind === 'user'));
  const values = new Set([at(body, 'model'), ...asked]);
  const spell = ({ shape, slots }: Piece): string => shape + slots.map((slot) => label(slot, print, world)).join();
  const opening = said.length
    ? `${request.route} ${request.path.replace(dialect.framingSuffix ?? '', '')}${modelInHeaders(request.headers) ?? ''} ${pieces.filter(({ value }) => values.has(value)).map(spell)}`
    : pieces.map(spell).join();
  // Coding agents put blocks such as <environment_context> around what the user typed.
  const topic = said.findLast((text) => !text.startsWith('<')) ?? said[0];
  const fallback = `${request.method === 'POST' ? '' : request.method} ${request.path.replace(/^.*?\/v\d\w*\/|^\//, '').replaceAll('/', ' ')} ${textAt(body, 'input') ?? ''}`;
  return `${words(topic ?? fallback, print) || 'request'}-${shortHash(opening, 12)}.json`;
}
