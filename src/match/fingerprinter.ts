import { digest } from '../core/digest.js';
import type { Folders, Request } from '../core/exchange.js';
import { isItemList, isObject, type Json, type JsonObject } from '../core/json.js';
import { Memo } from '../core/memo.js';
import { dialectOf } from '../dialects/choose.js';
import type { Dialect } from '../dialects/dialect.js';
import { RequestWalker } from './differing-slots.js';
import { type Fingerprint, fieldsInOrder, type Piece } from './fingerprint.js';
import { formForRules } from './form-body.js';
import { inKeyOrder } from './key-order.js';
import { unusualFolders } from './paths.js';
import { PlainForm } from './plain-form.js';
import { positionOfBody, positionOfChild, positionOfField, type RequestPosition } from './positions.js';
import { isSchemaProperties, orderOf } from './property-order.js';
import type { Rules } from './rules.js';
import { urlOf } from './scoped/places.js';
import { findSlots } from './slot-kinds.js';
import { type Marks, NO_SLOTS, newScope, type Scope, type Slot, shapeOf, type TextRole } from './slots.js';

/** `join` gives a flat string, where `+` would give a rope that every later turn has to walk. */
const compact = (text: string): string => [text.length > 40 ? digest(text) : text, ';'].join('');
const isEpoch = (value: number): boolean => (value > 1.6e9 && value < 2e9) || (value > 1.6e12 && value < 2e12);
const NO_FOLDERS: Folders = {};
const PLAIN_KEY = /^(?!REDACTED__)[\w$]{0,31}$/;

/** Serializes a value so that two results are equal only if the values are equal outside their slots. */
class Serializer {
  readonly slots: Slot[] = [];
  order = '';

  constructor(
    private readonly rules: Rules,
    private readonly scope: Scope,
    private readonly dialect: Dialect,
    private readonly root: Json,
  ) {}

  value(value: Json, position: RequestPosition): string {
    if (typeof value === 'string') return this.text(value, position.role);
    if (typeof value === 'number' && position.isPayload && (isEpoch(value) || this.#isInScope(String(value))))
      return `#${this.text(String(value), 'data')}`;
    if (typeof value !== 'object' || value === null) return `${value},`;
    if (!Array.isArray(value)) return this.#object(value, position);
    let text = '[';
    for (const item of value) text += this.value(item, position);
    return `${text}]`;
  }

  text(text: string, role: TextRole): string {
    const slots = findSlots(text, role, this.rules, this.scope);
    for (const slot of slots) if (slot.kind !== 'ignored') this.slots.push(slot);
    const shape = shapeOf(text, slots);
    return `"${shape.length}:${shape}`;
  }

  #isInScope(number: string): boolean {
    return this.scope.bound.has(number) || this.scope.ports.has(number);
  }

  #object(object: JsonObject, position: RequestPosition): string {
    const keys = Object.keys(object);
    if (!keys.every((key) => PLAIN_KEY.test(key))) return this.#withSlottedKeys(object, position);
    let text = '{';
    for (const key of keys.sort()) text += `${key}=${this.#child(object, key, position)}`;
    return `${text}}`;
  }

  #child(object: JsonObject, key: string, position: RequestPosition): string {
    if (isSchemaProperties(key, object[key])) this.order += `${orderOf(object[key])};`;
    return this.value(object[key] as Json, positionOfChild(position, object, key, this.dialect, this.root));
  }

  #withSlottedKeys(object: JsonObject, position: RequestPosition): string {
    const entries = Object.keys(object).map((key) => {
      const first = this.slots.length;
      const name = this.text(key, position.role);
      const inKey = this.slots.slice(first);
      return { name, inKey, value: this.#child(object, key, position), slots: this.slots.splice(first) };
    });
    let text = '{';
    for (const { name, value, slots } of inKeyOrder(entries)) {
      text += name + value;
      for (const slot of slots) this.slots.push(slot);
    }
    return `${text}}`;
  }
}

/** A piece depends on the unusual folders and the bound values that were known when it was read. */
interface Variant {
  context: string;
  piece: Piece;
}
const MOST_VARIANTS = 5;

interface DialectCache {
  plain: PlainForm;
  walker: RequestWalker;
  pieces: Map<RequestPosition, Memo<Variant[]>>;
}

export class Fingerprinter {
  readonly #caches = new Map<Dialect, DialectCache>();

  constructor(readonly rules: Rules) {}

  /** For comparing two requests with no fingerprints. */
  walker(dialect: Dialect): RequestWalker {
    return this.#cacheOf(dialect).walker;
  }

  /** The body in plain form, with nothing ignored. */
  plain(request: Request, dialect = dialectOf(request)): Json {
    let { body } = request;
    if (request.form === 'text' && !this.rules.isEmpty) body = formForRules(body as string, this.rules);
    else if (request.form === 'json') body = this.#cacheOf(dialect).plain.of(body);
    return this.rules.scoped?.plain(request, body, dialect) ?? body;
  }

  /** `unusual` are the known folders that a path finder would otherwise cut short. */
  of(request: Request, unusual: readonly string[], dialect = dialectOf(request)): Fingerprint {
    const { scoped } = this.rules;
    const stripped = this.rules.strip(request.body);
    const body = this.plain({ ...request, body: scoped?.strip(request, stripped, dialect) ?? stripped }, dialect);
    const marks = scoped?.marks(request, body, dialect);
    const scope = newScope(unusual);
    const pieces = [this.#target(request, dialect, scope)];
    let context = [...unusual, ...scope.bound.list, ...scope.ports.list].join('\0');
    let learned = NO_FOLDERS;
    let shapes = pieces[0]?.shape as string;
    let fillings = pieces[0]?.filling as string;
    let order = '';
    const add = (value: Json, position: RequestPosition): void => {
      const piece = this.#piece(value, position, dialect, scope, context, marks?.get(value));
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
    if (!isObject(body)) add(body, positionOfBody(request));
    for (const field of isObject(body) ? fieldsInOrder(body, dialect) : []) {
      const value = (body as JsonObject)[field] as Json;
      const position = positionOfField(field, dialect, request);
      shapes += `\0${field}${isItemList(value) ? '[' : '='}`;
      if (isItemList(value)) for (const item of value) add(item, position);
      else add(value, position);
    }
    const more = learned === NO_FOLDERS ? [] : unusualFolders(learned).filter((folder) => !unusual.includes(folder));
    if (more.length) return this.of(request, unusualFolders({ unusual: [...unusual, ...more] }), dialect);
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
      unusual,
      rules: this.rules,
    };
  }

  #cacheOf(dialect: Dialect): DialectCache {
    let cache = this.#caches.get(dialect);
    if (!cache) {
      cache = { plain: new PlainForm(dialect), walker: new RequestWalker(dialect, this.rules), pieces: new Map() };
      this.#caches.set(dialect, cache);
    }
    return cache;
  }

  #target(request: Request, dialect: Dialect, scope: Scope): Piece {
    const { method, route, headers, form } = request;
    const url = urlOf(request);
    const marks = this.rules.scoped?.marksOfUrl(request);
    const serializer = new Serializer(this.rules, marks?.length ? { ...scope, marks } : scope, dialect, null);
    const text = `${method} ${route} ${form} ${serializer.text(url, 'url')}`;
    const listed = JSON.stringify(Object.entries(headers).sort());
    // A gateway's header may hold its whole config, with a key in it.
    return pieceOf(
      url,
      text + (listed.includes('REDACTED__') ? serializer.text(listed, 'literal') : listed),
      serializer,
    );
  }

  #piece(
    value: Json,
    position: RequestPosition,
    dialect: Dialect,
    outer: Scope,
    context: string,
    marks?: Marks[],
  ): Piece {
    const memos = this.#cacheOf(dialect).pieces;
    if (!memos.has(position)) memos.set(position, new Memo());
    const variants = (memos.get(position) as Memo<Variant[]>).get(value, newVariants);
    for (const variant of variants)
      if (variant.context === context && haveSameMarks(variant.piece.marks, marks)) return variant.piece;
    const scope: Scope = { ...outer, learned: {}, marks };
    const known = { bound: scope.bound.size, ports: scope.ports.size };
    const serializer = new Serializer(this.rules, scope, dialect, value);
    const piece = pieceOf(value, serializer.value(value, position), serializer);
    if (marks) piece.marks = marks;
    if (Object.keys(scope.learned).length) piece.learned = scope.learned;
    for (const kind of ['bound', 'ports'] as const)
      if (scope[kind].size > known[kind]) piece[kind] = scope[kind].list.slice(known[kind]);
    if (variants.push({ context, piece }) > MOST_VARIANTS) variants.shift();
    return piece;
  }
}

const haveSameMarks = (a?: readonly Marks[], b?: readonly Marks[]): boolean =>
  a === b || (a?.length === b?.length && !!a?.every((each, index) => each === b?.[index]));

const newVariants = (): Variant[] => [];

const pieceOf = (value: Json, serialized: string, { slots, order }: Serializer): Piece => ({
  value,
  shape: compact(serialized),
  filling: slots.length ? compact(slots.map((slot) => slot.value).join('\0')) : '',
  slots: slots.length ? slots : NO_SLOTS,
  order: order && compact(order),
});
