import { applyEdits, disjoint, patternSpans, type Span } from '../../core/edit.js';
import { at, type Json, mapChildren, mapStrings, updateAt } from '../../core/json.js';
import { Memo } from '../../core/memo.js';
import { findTimes } from '../clock.js';
import { type Mark, type Marks, SHORTEST_QUOTED, type SlotKind } from '../slots.js';
import { hasCount, listKey, listsIn, sortedItems, withListsSorted } from './lists.js';
import { eachLeaf, keyOf, type Section, spelled } from './places.js';
import type { Hole, Template } from './template.js';

interface TemplateEffect {
  template: Template;
  separator?: string;
}

/** What a rule forgives in its place. */
export type Effect =
  TemplateEffect | { pattern: RegExp; kind: SlotKind } | { strip(value: Json): Json } | { ignoresResult: true };

const isList = (effect: Effect): effect is TemplateEffect => 'template' in effect && effect.template.hole === 'list';

const SLOT_OF_HOLE: Partial<Record<Hole, SlotKind>> = {
  id: 'bound',
  time: 'learnt-time',
  number: 'ignored',
  duration: 'ignored',
  address: 'ignored',
};
/** The keys under which the APIs keep what a tool returned. */
const RESULT_KEYS = ['content', 'output', 'response', 'parts'];
/** Gemini and Bedrock wrap a result and its id in one of these. */
const RESULT_WRAPPERS = ['functionResponse', 'function_response', 'toolResult'];
/** Where the AI SDK and Gemini Interactions keep it, under keys that other sections have too. */
const TYPED_RESULTS = new Map<Json | undefined, string[]>([
  ['tool-result', ['output', 'value']],
  ['function_result', ['result']],
]);

/** Applies `change` to what a tool returned, and keeps its id. A picture that follows a result is all returned. */
function mapReturned(section: Json, change: (returned: Json) => Json): Json {
  const wrapper = RESULT_WRAPPERS.find((key) => at(section, key));
  if (wrapper) return updateAt(section, [wrapper], (inner) => mapReturned(inner as Json, change));
  const typed = TYPED_RESULTS.get(at(section, 'type'));
  if (typed && at(section, ...typed) !== undefined) return updateAt(section, typed, (value) => change(value as Json));
  if (!RESULT_KEYS.some((key) => at(section, key) !== undefined)) return change(section);
  return mapChildren(section, (value, key) => (RESULT_KEYS.includes(key) ? change(value) : value));
}

/** A template for `22:41:07` must leave `2027-01-04 22:41:07 +01:00` whole. */
function outsideTimestamps(spans: Span[], text: string): Span[] {
  const times = spans.length ? findTimes(text) : [];
  const isPartOf = (span: Span, { start, end }: Span): boolean =>
    start <= span.start && span.end <= end && end - start > span.end - span.start;
  return spans.filter((span) => !times.some((time) => isPartOf(span, time)));
}

/** The rules of one place, with what they have made of each section so far. */
export class PlaceRules {
  readonly effects: Effect[] = [];
  readonly #stripped = new Memo<{ value: Json }>();
  readonly #plain = new Memo<{ value: Json }>();
  readonly #marks = new Memo<Marks>();

  constructor(private readonly used: Set<Effect>) {}

  get ignoresResult(): boolean {
    return this.effects.some((effect) => 'ignoresResult' in effect);
  }

  stripped({ value }: Section): Json {
    const strip = (returned: Json): Json =>
      this.ignoresResult
        ? null
        : this.effects.reduce((rest, effect) => ('strip' in effect ? effect.strip(rest) : rest), returned);
    const strips = this.effects.some((effect) => 'strip' in effect || 'ignoresResult' in effect);
    return strips ? this.#stripped.get(value, () => ({ value: mapReturned(value, strip) })).value : value;
  }

  /** With its lists sorted, and the numbers that may differ turned into text, since only a text has slots. */
  plain({ value, path }: Section): Json {
    return this.#plain.get(value, () => ({ value: this.#plainValue(value, keyOf(path)) })).value;
  }

  marks({ value, path }: Pick<Section, 'value' | 'path'>): Marks {
    return this.#marks.get(value, () => {
      const marks = new Map<string, Mark[]>();
      eachLeaf(value, keyOf(path), (leaf, key) => {
        const found = typeof leaf === 'string' ? this.#marksIn(leaf, key) : [];
        if (found.length) marks.set(leaf as string, found);
      });
      return marks;
    });
  }

  /** With a zero for each value that may differ. An id that can be found by its value stays, and `onId` is told. */
  masked({ value, path }: Section, onId: (id: string) => void): Json {
    const mask = (text: string, key: string): string => {
      const edits = this.#marksIn(text, key).filter(({ kind, start, end }) => {
        if (kind !== 'bound' || end - start < SHORTEST_QUOTED) return true;
        onId(text.slice(start, end));
        return false;
      });
      const zeroFor = ({ start, end }: Span): string =>
        /^ ?(?=[\d-])/.exec(text.slice(start, end))?.[0].concat('0') ?? '';
      return applyEdits(
        text,
        edits.map((mark) => ({ ...mark, text: zeroFor(mark) })),
      );
    };
    return mapStrings(value, mask, keyOf(path));
  }

  /** A list of JSON values, or a text with lists, in the order that both sides are compared in. */
  sorted(value: Json, key: string): Json {
    const noise = (text: string): Span[] => this.#marksIn(text, '');
    const lists = this.effects.filter(isList);
    // An outer list is sorted by the text of its items, which the sorting of an inner one may change.
    return [...lists, ...lists.slice(0, -1)].reduce((rest, effect) => {
      const { template, separator } = effect;
      if (typeof rest === 'string') {
        const { text, offset } = spelled(rest, key);
        if (!listsIn(text, template, separator).length) return rest;
        this.used.add(effect);
        const sorted = withListsSorted(text, template, separator, noise);
        return sorted.slice(offset, sorted.length - (text.length - offset - rest.length));
      }
      if (!Array.isArray(rest) || template.before !== listKey(key) || !hasCount(template, rest)) return rest;
      this.used.add(effect);
      return sortedItems(rest, JSON.stringify, noise);
    }, value);
  }

  #plainValue(value: Json, key: string): Json {
    if (typeof value === 'number') return this.#marksIn(String(value), key).length ? String(value) : value;
    return this.sorted(
      mapChildren(value, (child, own) => this.#plainValue(child, own || key)),
      key,
    );
  }

  #marksIn(leaf: string, key: string): Mark[] {
    const { text, offset } = spelled(leaf, key);
    const marks = this.effects.flatMap((effect): Mark[] => {
      if ('pattern' in effect)
        return patternSpans(effect.pattern, leaf).map((span) => ({ ...span, kind: effect.kind }));
      const kind = 'template' in effect && SLOT_OF_HOLE[effect.template.hole];
      const found = kind ? effect.template.find(text) : [];
      const spans = kind === 'learnt-time' ? outsideTimestamps(found, text) : found;
      if (spans.length) this.used.add(effect);
      return spans.map(({ start, end }) => ({ start: start - offset, end: end - offset, kind: kind as SlotKind }));
    });
    return disjoint(marks.filter(({ start, end }) => start >= 0 && end <= leaf.length));
  }
}
