import type { Folders, Request, World } from '../core/exchange.js';
import { concatenated } from '../core/grouped.js';
import type { Json, JsonObject } from '../core/json.js';
import type { TraceContext } from '../core/trace-context.js';
import type { Dialect } from '../dialects/dialect.js';
import type { Rules } from './rules.js';
import { findUuids, type Marks, type Slot } from './slots.js';

/** A message, a tool or another top-level value, with its slots taken out. */
export interface Piece {
  value: Json;
  shape: string;
  /** Covers the slots' values; empty if there are none. */
  filling: string;
  slots: readonly Slot[];
  /** Covers the order of the properties in its schemas; empty if it has none. */
  order: string;
  learned?: Folders;
  /** What scoped rules have found in it. */
  marks?: readonly Marks[];
  /** What it adds to the scope of the later pieces. */
  bound?: string[];
  ports?: string[];
}

/** A request with the slots that a comparison needs. */
export interface Scan {
  request: Request;
  dialect: Dialect;
  /** The body as it is compared. */
  body: Json;
  /** Equal for requests whose schemas list their properties in the same order. */
  order: string;
  pieces: Pick<Piece, 'value' | 'slots'>[];
  /** Folders that the client's own blocks name. */
  learned: Folders;
  unusual: readonly string[];
  rules: Rules;
}

/** A scan of the whole request, with hashes to look it up by. */
export interface Fingerprint extends Scan {
  /** Equal for requests that can match. */
  shape: string;
  /** Equal for requests that match without any explaining. */
  exact: string;
  hasSlots: boolean;
  /** The first is the method, URL and headers. */
  pieces: Piece[];
}

/** A request with the circumstances in which it was sent. */
export interface Side<Print extends Scan = Fingerprint> {
  print: Print;
  world: World;
  trace?: TraceContext;
  aliases?: Record<string, string>;
  /** True for a recording whose source did not keep the order of keys. */
  hasSortedKeys?: boolean;
}

/** The messages come last, so that all before them is the same on every turn. */
export function fieldsInOrder(body: JsonObject, { fields }: Dialect): string[] {
  const all = Object.keys(body).sort();
  return [
    ...all.filter((field) => !fields.messages.includes(field)),
    ...all.filter((field) => fields.messages.includes(field)),
  ];
}

export const slotsOf = ({ pieces }: Scan): Slot[] => concatenated(pieces.map((piece) => piece.slots));

export const pathsOf = (print: Scan): string[] =>
  slotsOf(print)
    .filter(({ kind }) => kind === 'path')
    .map(({ value }) => value);

export const holdsAny = ({ pieces }: Fingerprint, values: readonly string[]): boolean =>
  pieces.some(({ slots }) => slots.some((slot) => values.some((value) => slot.value.includes(value))));

/** The ids whose bindings hold for a whole take. */
export function idsIn({ kind, value }: Slot): string[] {
  if (kind === 'path') return findUuids(value).map(({ start, end }) => value.slice(start, end));
  return kind === 'id' || kind === 'bound' || kind === 'named' ? [value] : [];
}

export const idsOf = (print: Fingerprint): string[] => slotsOf(print).flatMap(idsIn);
