import { digest } from '../core/digest.js';
import { applyEdits, type Edit, wordOccurrences } from '../core/edit.js';
import { at, isItemList, isObject, type Json, type JsonObject, mapStrings, textAt } from '../core/json.js';
import { isEncoded } from '../core/text.js';
import { Words } from '../core/words.js';
import { toolName } from '../dialects/conversation.js';
import { isNow } from '../match/clock.js';
import type { Comparison, Side } from '../match/comparison.js';
import { type Fingerprint, fieldsInOrder, type Piece } from '../match/fingerprint.js';
import { LITERAL, positionOfBody, positionOfChild, positionOfField, type RequestPosition } from '../match/positions.js';
import { isSchemaProperties, orderOf } from '../match/property-order.js';
import type { Rules } from '../match/rules.js';
import { findSlots } from '../match/slot-kinds.js';
import { type Scope, type Slot, shapeOf, type TextRole } from '../match/slots.js';
import type { Patch } from '../take/miss.js';
import type { Path } from '../wire/json-literals.js';
import { EXACT_NUMBER } from '../wire/json-number.js';
import { brief, type Excerpt, excerptsOf, gist } from './excerpts.js';
import { hunksOf, swapsOf, toShapeOffset } from './text-diff.js';

export interface Difference {
  patch: Patch;
  excerpts: Excerpt[];
  /** A digest of the changed values, without their context, by which equal changes are grouped. */
  change: string;
  /** For a text: the edits that turn the recorded one into the present one, but for what matching forgives. */
  swaps?: Edit[];
  /** True if the recording has a placeholder here, so that the present text may be a secret unknown to this machine. */
  mayBeSecret?: boolean;
}

/** Past this many differences, each further text is diffed roughly. */
const CAREFUL_DIFFERENCES = 30;
const HIDDEN = '(not shown: it stands where a secret stood)';

const scopes = new WeakMap<Fingerprint, Scope>();
export function slotsIn(text: string, role: TextRole, print: Fingerprint, rules: Rules): Slot[] {
  const known = (kind: 'bound' | 'ports'): Words => new Words(print.pieces.flatMap((piece) => piece[kind] ?? []));
  if (!scopes.has(print)) {
    const { request, pieces, unusual } = print;
    const inUrl = rules.scoped?.marksOfUrl(request) ?? [];
    const marks = [new Map([...inUrl, ...pieces.flatMap((piece) => piece.marks ?? [])].flatMap((each) => [...each]))];
    scopes.set(print, { unusual, bound: known('bound'), ports: known('ports'), learned: {}, marks });
  }
  return findSlots(text, role, rules, scopes.get(print) as Scope);
}

const isWords = (value: Json | undefined): value is string =>
  typeof value === 'string' && !value.startsWith(EXACT_NUMBER) && !isEncoded(value);

const secretsIn = (text: string): number => text.split('REDACTED__').length - 1;
const hidesSecret = (recorded: string, present: string): boolean =>
  !!present && secretsIn(recorded) > secretsIn(present);

const areAlike = (a: Json | undefined, b: Json | undefined): boolean =>
  toolName(a) === toolName(b) && textAt(a, 'role') === textAt(b, 'role');

/** Finds the differences between a request and a recorded one that matching does not forgive. */
export class Differ {
  readonly #found: Difference[] = [];
  readonly #pieces = new Map<Fingerprint, Map<Json, Piece>>();
  readonly #recorded: Side;
  readonly #present: Side;

  constructor(
    private readonly comparison: Comparison<Fingerprint>,
    private readonly rules: Rules,
    private readonly carefulDifferences = CAREFUL_DIFFERENCES,
  ) {
    this.#recorded = comparison.recorded;
    this.#present = comparison.present;
  }

  differences(): Difference[] {
    const [a, b] = [this.#recorded.print, this.#present.print];
    for (const key of ['method', 'route', 'form', 'path', 'query', 'headers'] as const) {
      this.#value(
        a.request[key],
        b.request[key],
        [key],
        key === 'path' || key === 'query' ? { role: 'url', depth: 0 } : LITERAL,
        null,
      );
    }
    if (!isObject(a.body) || !isObject(b.body)) this.#value(a.body, b.body, ['body'], positionOfBody(a.request), null);
    else {
      for (const field of fieldsInOrder({ ...a.body, ...b.body }, b.dialect)) {
        const [x, y] = [at(a.body, field), at(b.body, field)];
        const position = positionOfField(field, b.dialect, b.request);
        if (isItemList(x) && isItemList(y)) this.#list(x, y, ['body', field], position, undefined);
        else this.#value(x, y, ['body', field], position, y ?? null);
      }
    }
    return this.#found;
  }

  #note(patch: Patch, recorded: Json | undefined, present: Json | undefined): void {
    const [a, b] = [JSON.stringify(recorded) ?? '', JSON.stringify(present) ?? ''];
    const mayBeSecret = hidesSecret(a, b);
    const { dialect } = this.#present.print;
    const isMessage = patch.path.length === 3 && dialect.fields.messages.includes(patch.path[1] as string);
    const show = (value: Json | undefined): string | undefined =>
      (isMessage && isObject(value) && gist(dialect.steps(value))) || brief(value);
    const excerpts = [{ recorded: show(recorded), present: mayBeSecret ? HIDDEN : show(present) }];
    this.#found.push({ patch, excerpts, change: digest(`${a} ${b}`), mayBeSecret });
  }

  #value(a: Json | undefined, b: Json | undefined, path: Path, position: RequestPosition, message: Json): void {
    if (isWords(a) && isWords(b)) this.#text(a, b, path, position.role);
    else if (Array.isArray(a) && Array.isArray(b)) this.#list(a, b, path, position, message);
    else if (isObject(a) && isObject(b)) this.#object(a, b, path, position, message);
    else if (a === b || (position.isPayload && this.#areTimes(a, b))) return;
    else this.#note(b === undefined ? { op: 'remove', path } : { op: 'set', path, value: this.#asRecorded(b) }, a, b);
  }

  #areTimes(a: Json | undefined, b: Json | undefined): boolean {
    const slot = (value: Json | undefined): Slot => ({ kind: 'time', value: String(value), start: 0, end: 0 });
    return typeof a === 'number' && typeof b === 'number' && this.comparison.slot(slot(a), slot(b));
  }

  #object(a: JsonObject, b: JsonObject, path: Path, position: RequestPosition, message: Json): void {
    if (isSchemaProperties(String(path.at(-1)), b) && !this.#recorded.hasSortedKeys) this.#order(a, b, path);
    const spare = Object.keys(b).filter((key) => !Object.hasOwn(a, key));
    for (const key of Object.keys(a).sort()) {
      // A key may itself be a path or an id.
      const renamed = Object.hasOwn(b, key)
        ? -1
        : spare.findIndex((other) => this.#isForgiven(key, other, this.#slots(key, other, position.role)));
      const other = renamed < 0 ? key : (spare.splice(renamed, 1)[0] as string);
      this.#value(
        a[key],
        at(b, other),
        [...path, key],
        positionOfChild(position, b, key, this.#present.print.dialect, message),
        message,
      );
    }
    for (const key of spare) this.#value(undefined, b[key], [...path, key], position, message);
  }

  /**
   * Notes reordered schema properties. Call it before the object's other patches, as patches are applied last to first.
   */
  #order(a: JsonObject, b: JsonObject, path: Path): void {
    const only = (object: JsonObject, other: JsonObject): JsonObject =>
      Object.fromEntries(Object.entries(object).filter(([key]) => Object.hasOwn(other, key)));
    const [then, now] = [only(a, b), only(b, a)];
    if (orderOf({ ...then, ...b }) === orderOf(b)) return;
    // If only a property was inserted, the reorder patch is needed but has no excerpt: the insertion is reported
    // itself.
    const [recorded, present] = [then, now].map((each) => `in the order ${Object.keys(each).join(', ')}`);
    const excerpts = recorded === present ? [] : [{ recorded, present }];
    this.#found.push({
      patch: { op: 'reorder', path, keys: Object.keys(b) },
      excerpts,
      change: digest(JSON.stringify(excerpts)),
    });
  }

  /** `message` is undefined for a top-level list, whose items are the messages. */
  #list(a: Json[], b: Json[], path: Path, position: RequestPosition, message: Json | undefined): void {
    const [then, now] = [this.#recorded.print, this.#present.print];
    const pair = (i: number, j: number): void => {
      const [x, y] = message === undefined ? [this.#pieceOf(a[i], then), this.#pieceOf(b[j], now)] : [];
      if (x && !x.filling && x.shape === y?.shape && x.order === y.order) return;
      this.#value(a[i], b[j], [...path, i], position, message ?? (b[j] as Json));
    };
    const isAligned = a.length === b.length && a.every((item, index) => areAlike(item, b[index]));
    const hunks = isAligned ? [] : hunksOf(this.#keys(a, then), this.#keys(b, now), (x, y) => x === y);
    let [i, j] = [0, 0];
    for (const { at: start, count, to } of [...hunks, { at: a.length, count: 0, to: b.length }]) {
      for (; i < start; i++, j++) pair(i, j);
      for (; i < start + count && j < to && areAlike(a[i], b[j]); i++, j++) pair(i, j);
      for (; i < start + count; i++) this.#note({ op: 'remove', path: [...path, i] }, a[i], undefined);
      for (; j < to; j++)
        this.#note({ op: 'insert', path: [...path, i], value: this.#asRecorded(b[j] as Json) }, undefined, b[j]);
    }
  }

  #pieceOf(value: Json | undefined, print: Fingerprint): Piece | undefined {
    if (!this.#pieces.has(print)) this.#pieces.set(print, new Map(print.pieces.map((piece) => [piece.value, piece])));
    return isObject(value) ? this.#pieces.get(print)?.get(value) : undefined;
  }

  /** The keys by which two lists are aligned: a tool's name, or else the item without its slots. */
  #keys(items: Json[], print: Fingerprint): string[] {
    const loose = (text: string): string => shapeOf(text, slotsIn(text, 'said', print, this.rules));
    return items.map(
      (item) =>
        (at(item, 'role') ? undefined : toolName(item)) ??
        this.#pieceOf(item, print)?.shape ??
        JSON.stringify(mapStrings(item, loose)),
    );
  }

  #slots(a: string, b: string, role: TextRole): [Slot[], Slot[]] {
    return [slotsIn(a, role, this.#recorded.print, this.rules), slotsIn(b, role, this.#present.print, this.rules)];
  }

  #isForgiven(a: string, b: string, [xs, ys]: [Slot[], Slot[]]): boolean {
    const counted = (slots: Slot[]): Slot[] => slots.filter(({ kind }) => kind !== 'ignored');
    return shapeOf(a, xs) === shapeOf(b, ys) && this.comparison.slots(counted(xs), counted(ys));
  }

  #text(a: string, b: string, path: Path, role: TextRole): void {
    const [xs, ys] = this.#slots(a, b, role);
    if (this.#isForgiven(a, b, [xs, ys])) return;
    const spans = swapsOf(
      { text: a, slots: xs },
      { text: b, slots: ys },
      (x, y) => this.comparison.slot(x, y),
      this.#found.length < this.carefulDifferences ? undefined : 20,
    );
    if (!spans.length) return;
    const swaps = spans.map(([{ start, end }, y]) => ({ start, end, text: b.slice(y.start, y.end) }));
    const changed = swaps.map(({ start, end, text }) => [a.slice(start, end), text] as const);
    const edits = spans.map(([{ start, end }], index) => ({
      start: toShapeOffset(xs, start),
      end: toShapeOffset(xs, end),
      text: this.#asRecorded(swaps[index]?.text ?? '') as string,
    }));
    const mayBeSecret = changed.some(([recorded, present]) => hidesSecret(recorded, present));
    const excerpts = excerptsOf(a, b, spans);
    this.#found.push({
      patch: { op: 'reword', path, reading: role, edits },
      excerpts: mayBeSecret ? excerpts.map(({ recorded }) => ({ recorded, present: HIDDEN })) : excerpts,
      change: digest(JSON.stringify(changed)),
      swaps,
      mayBeSecret,
    });
  }

  /** New text as the recorded run would have sent it: with that run's ids, and on that run's day. */
  #asRecorded(value: Json): Json {
    const { now, utcOffset } = this.#recorded.world;
    const thatDay = new Date(now + utcOffset * 60_000).toISOString().slice(0, 10);
    return mapStrings(value, (text) => {
      let result = text.replace(/\d{4}-\d\d-\d\d(?![T ]\d)/g, (day) =>
        isNow(day, this.#present.world) ? thatDay : day,
      );
      for (const [recorded, present] of this.comparison.values) {
        const edits: Edit[] =
          recorded === present || !result.includes(present)
            ? []
            : wordOccurrences(result, present).map((span) => ({ ...span, text: recorded }));
        result = applyEdits(result, edits);
      }
      return result;
    });
  }
}
