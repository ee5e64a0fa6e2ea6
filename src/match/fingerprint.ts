import { digest, recalledDigest } from '../core/digest.js';
import type { Folders, Request } from '../core/exchange.js';
import { isItemList, isObject, type Json, type JsonObject } from '../core/json.js';
import { Memo } from '../core/memo.js';
import { dialectOf } from '../dialects/choose.js';
import type { Dialect } from '../dialects/dialect.js';
import { formForRules } from './form-body.js';
import { inKeyOrder } from './key-order.js';
import { oddFolders } from './paths.js';
import { PlainForm } from './plain-form.js';
import { isSchemaProperties, orderOf } from './property-order.js';
import { type Place, placeOfBody, placeOfChild, placeOfField } from './reading.js';
import type { Rules } from './rules.js';
import { findSlots, findUuids, newScope, type Reading, type Scope, type Slot, shapeOf } from './slots.js';

/** A message, a tool or another top-level value, with its slots taken out. */
export interface Piece {
  value: Json;
  shape: string;
  /** Covers the slots' values; empty if there are none. */
  filling: string;
  slots: Slot[];
  /** Covers the order of the properties in its schemas; empty if it has none. */
  order: string;
  learned?: Folders;
  /** What it adds to the scope of the later pieces. */
  bound?: string[];
  ports?: string[];
}

export interface Fingerprint {
  request: Request;
  dialect: Dialect;
  /** The body as it is compared. */
  body: Json;
  /** Equal for requests that can match. */
  shape: string;
  /** Equal for requests that match without any explaining. */
  exact: string;
  hasSlots: boolean;
  /** Equal for requests whose schemas list their properties in the same order. */
  order: string;
  /** The first is the method, URL and headers. */
  pieces: Piece[];
  /** Folders that the client's own blocks name. */
  learned: Folders;
  odd: readonly string[];
  rules: Rules;
}

/** Joined and not added, because each turn reads it again, and `join` gives a string in one piece. */
const compact = (text: string): string => [text.length > 40 ? recalledDigest(text) : text, ';'].join('');
const isEpoch = (value: number): boolean => (value > 1.6e9 && value < 2e9) || (value > 1.6e12 && value < 2e12);
const NO_FOLDERS: Folders = {};
const PLAIN_KEY = /^(?!REDACTED__)[\w$]{0,31}$/;
const NO_SLOTS: Slot[] = [];

/** Spells a value so that two spellings are equal only if the values are equal outside their slots. */
class Speller {
  readonly slots: Slot[] = [];
  order = '';

  constructor(
    private readonly rules: Rules,
    private readonly scope: Scope,
    private readonly dialect: Dialect,
    private readonly root: Json,
  ) {}

  value(value: Json, place: Place): string {
    if (typeof value === 'string') return this.text(value, place.reading);
    if (typeof value === 'number' && place.isPayload && (isEpoch(value) || this.#isInScope(String(value))))
      return `#${this.text(String(value), 'data')}`;
    if (typeof value !== 'object' || value === null) return `${value},`;
    if (!Array.isArray(value)) return this.#object(value, place);
    let text = '[';
    for (const item of value) text += this.value(item, place);
    return `${text}]`;
  }

  text(text: string, reading: Reading): string {
    const slots = findSlots(text, reading, this.rules, this.scope);
    for (const slot of slots) if (slot.kind !== 'ignored') this.slots.push(slot);
    const shape = shapeOf(text, slots);
    return `"${shape.length}:${shape}`;
  }

  #isInScope(number: string): boolean {
    return this.scope.bound.has(number) || this.scope.ports.has(number);
  }

  #object(object: JsonObject, place: Place): string {
    const keys = Object.keys(object);
    if (!keys.every((key) => PLAIN_KEY.test(key))) return this.#withSlottedKeys(object, place);
    let text = '{';
    for (const key of keys.sort()) text += `${key}=${this.#child(object, key, place)}`;
    return `${text}}`;
  }

  #child(object: JsonObject, key: string, place: Place): string {
    if (isSchemaProperties(key, object[key])) this.order += `${orderOf(object[key])};`;
    return this.value(object[key] as Json, placeOfChild(place, key, this.dialect, this.root));
  }

  #withSlottedKeys(object: JsonObject, place: Place): string {
    const entries = Object.keys(object).map((key) => {
      const first = this.slots.length;
      const name = this.text(key, place.reading);
      const inKey = this.slots.slice(first);
      return { name, inKey, value: this.#child(object, key, place), slots: this.slots.splice(first) };
    });
    let text = '{';
    for (const { name, value, slots } of inKeyOrder(entries)) {
      text += name + value;
      for (const slot of slots) this.slots.push(slot);
    }
    return `${text}}`;
  }
}

/** A piece depends on the odd folders and the bound values that were known when it was read. */
interface Variant {
  context: string;
  piece: Piece;
}
const MOST_VARIANTS = 5;

interface Workshop {
  plain: PlainForm;
  pieces: Map<Place, Memo<Variant[]>>;
}

export class Fingerprinter {
  readonly #workshops = new Map<Dialect, Workshop>();

  constructor(readonly rules: Rules) {}

  /** The body in plain form, with nothing ignored. */
  plain(request: Request): Json {
    if (request.form === 'text' && !this.rules.isEmpty) return formForRules(request.body as string, this.rules);
    return request.form === 'json' ? this.#workshop(dialectOf(request)).plain.of(request.body) : request.body;
  }

  /** `odd` are the known folders that a path finder would otherwise cut short. */
  of(request: Request, odd: readonly string[]): Fingerprint {
    const dialect = dialectOf(request);
    const body = this.plain({ ...request, body: this.rules.strip(request.body) });
    const scope = newScope(odd);
    const pieces = [this.#target(request, dialect, scope)];
    let context = [...odd, ...scope.bound.list, ...scope.ports.list].join('\0');
    let learned = NO_FOLDERS;
    let shapes = pieces[0]?.shape as string;
    let fillings = pieces[0]?.filling as string;
    let order = '';
    const add = (value: Json, place: Place): void => {
      const piece = this.#piece(value, place, dialect, scope, context);
      pieces.push(piece);
      shapes += piece.shape;
      fillings += piece.filling;
      order += piece.order;
      if (piece.learned) learned = { ...piece.learned, ...learned };
      if (!piece.bound && !piece.ports) return;
      for (const word of piece.bound ?? []) scope.bound.add(word);
      for (const port of piece.ports ?? []) scope.ports.add(port);
      context = digest(JSON.stringify([context, piece.bound, piece.ports]));
    };
    if (!isObject(body)) add(body, placeOfBody(request));
    for (const field of isObject(body) ? fieldsInOrder(body, dialect) : []) {
      const value = (body as JsonObject)[field] as Json;
      const place = placeOfField(field, dialect, request);
      shapes += `\0${field}${isItemList(value) ? '[' : '='}`;
      if (isItemList(value)) for (const item of value) add(item, place);
      else add(value, place);
    }
    const more = learned === NO_FOLDERS ? [] : oddFolders(learned).filter((folder) => !odd.includes(folder));
    if (more.length) return this.of(request, oddFolders({ odd: [...odd, ...more] }));
    const shape = digest(shapes);
    return {
      request,
      dialect,
      body,
      shape,
      exact: fillings || order ? digest(`${shape}${fillings}\0${order}`) : shape,
      hasSlots: !!fillings,
      order,
      pieces,
      learned,
      odd,
      rules: this.rules,
    };
  }

  #workshop(dialect: Dialect): Workshop {
    let workshop = this.#workshops.get(dialect);
    if (!workshop) {
      workshop = { plain: new PlainForm(dialect), pieces: new Map() };
      this.#workshops.set(dialect, workshop);
    }
    return workshop;
  }

  #target({ method, route, path, query, headers, form }: Request, dialect: Dialect, scope: Scope): Piece {
    const speller = new Speller(this.rules, scope, dialect, null);
    const url = query ? `${path}?${query}` : path;
    const text = `${method} ${route} ${form} ${speller.text(url, 'url')}`;
    const listed = JSON.stringify(Object.entries(headers).sort());
    // A gateway's header may hold its whole config, with a key in it.
    return pieceOf(url, text + (listed.includes('REDACTED__') ? speller.text(listed, 'literal') : listed), speller);
  }

  #piece(value: Json, place: Place, dialect: Dialect, outer: Scope, context: string): Piece {
    const memos = this.#workshop(dialect).pieces;
    if (!memos.has(place)) memos.set(place, new Memo());
    const variants = (memos.get(place) as Memo<Variant[]>).get(value, newVariants);
    for (const variant of variants) if (variant.context === context) return variant.piece;
    const scope: Scope = { ...outer, learned: {} };
    const known = { bound: scope.bound.size, ports: scope.ports.size };
    const speller = new Speller(this.rules, scope, dialect, value);
    const piece = pieceOf(value, speller.value(value, place), speller);
    if (Object.keys(scope.learned).length) piece.learned = scope.learned;
    for (const kind of ['bound', 'ports'] as const)
      if (scope[kind].size > known[kind]) piece[kind] = scope[kind].list.slice(known[kind]);
    if (variants.push({ context, piece }) > MOST_VARIANTS) variants.shift();
    return piece;
  }
}

const newVariants = (): Variant[] => [];

const pieceOf = (value: Json, spelling: string, { slots, order }: Speller): Piece => ({
  value,
  shape: compact(spelling),
  filling: slots.length ? compact(slots.map((slot) => slot.value).join('\0')) : '',
  slots: slots.length ? slots : NO_SLOTS,
  order: order && compact(order),
});

/** The messages come last, so that all before them is the same on every turn. */
export function fieldsInOrder(body: JsonObject, { fields }: Dialect): string[] {
  const all = Object.keys(body).sort();
  return [
    ...all.filter((field) => !fields.messages.includes(field)),
    ...all.filter((field) => fields.messages.includes(field)),
  ];
}

export const slotsOf = ({ pieces }: Fingerprint): Slot[] => pieces.flatMap((piece) => piece.slots);

export const pathsOf = (print: Fingerprint): string[] =>
  slotsOf(print).flatMap(({ kind, value }) => (kind === 'path' ? [value] : []));

export const holdsAny = ({ pieces }: Fingerprint, values: readonly string[]): boolean =>
  pieces.some(({ slots }) => slots.some((slot) => values.some((value) => slot.value.includes(value))));

/** The ids whose bindings hold for a whole take. */
export function idsIn({ kind, value }: Slot): string[] {
  if (kind === 'path') return findUuids(value).map(({ start, end }) => value.slice(start, end));
  return kind === 'id' || kind === 'bound' || kind === 'named' ? [value] : [];
}

export const idsOf = (print: Fingerprint): string[] => slotsOf(print).flatMap(idsIn);
