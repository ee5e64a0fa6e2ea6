import type { Request } from '../../core/exchange.js';
import { addTo } from '../../core/grouped.js';
import { at, isObject, isSame, type Json, mapStrings, updateAt, without } from '../../core/json.js';
import { Memo } from '../../core/memo.js';
import type { Dialect } from '../../dialects/dialect.js';
import type { Marks } from '../slots.js';
import { type Effect, PlaceRules } from './place-rules.js';
import {
  isCall,
  listSectionsOf,
  MODELS_WORDS,
  placeOfRequest,
  resultOf,
  type Section,
  sectionsOf,
  urlOf,
} from './places.js';

/** The rules that hold only in one place of a request, such as the results of one tool. */
export class ScopedRules {
  readonly #places = new Map<string, PlaceRules>();
  /** The templates that have fitted some text so far. */
  readonly used = new Set<Effect>();
  /** The arguments in which the model is known to pass a learnt id on. */
  readonly idArguments = new Set<string>();
  readonly #changed = new Memo<{ parts: Json[]; value: Json }[]>();

  add(place: string, effect: Effect): void {
    if (!this.#places.has(place)) this.#places.set(place, new PlaceRules(this.used));
    this.#places.get(place)?.effects.push(effect);
    const isId = isCall(place) && 'template' in effect && effect.template.hole === 'id';
    const argument = isId && /"([^"]+)": ?\[?"?$/.exec(effect.template.before)?.[1];
    if (argument) this.idArguments.add(argument);
  }

  /** The body without the results, or the parts of them, that are ignored. */
  strip(request: Request, body: Json, dialect: Dialect): Json {
    return this.#mapSections(request, body, dialect, (rules, section) => rules.stripped(section));
  }

  plain(request: Request, body: Json, dialect: Dialect): Json {
    const plain = this.#mapSections(request, body, dialect, (rules, section) => rules.plain(section));
    return listSectionsOf(request, plain, dialect).reduce((whole, { path, value, place }) => {
      const sorted = this.#places.get(place)?.sorted(value, String(path[0])) ?? value;
      return sorted === value ? whole : updateAt(whole, path, () => sorted);
    }, plain);
  }

  /** A body that is the same on every run, but for the ids, which `onId` is told of. */
  masked(request: Request, body: Json, dialect: Dialect, onId: (id: string) => void): Json {
    const plain = this.plain(request, this.strip(request, body, dialect), dialect);
    return this.#mapSections(request, plain, dialect, (rules, section) => rules.masked(section, onId));
  }

  /** What a tool returned, without the parts that may differ. */
  maskedResult(tool: string, returned: Json): Json {
    const rules = this.#places.get(resultOf(tool));
    if (!rules) return returned;
    const stripped = rules.stripped({ value: { content: returned }, path: [], place: resultOf(tool) });
    const ids: string[] = [];
    const value = rules.plain({ value: stripped, path: [], place: resultOf(tool) });
    const masked = rules.masked({ value, path: [], place: resultOf(tool) }, (id) => ids.push(id));
    return mapStrings(at(masked, 'content') ?? [], (text) => ids.reduce((rest, id) => rest.replaceAll(id, '0'), text));
  }

  /** The marks of each message, tool or other top-level value of a body in plain form. */
  marks(request: Request, body: Json, dialect: Dialect): Map<Json, Marks[]> {
    const byPart = new Map<Json, Marks[]>();
    for (const section of sectionsOf(request, body, dialect)) {
      const marks = this.#places.get(section.place)?.marks(section);
      if (marks?.size) addTo(byPart, at(body, ...section.path.slice(0, 2)) as Json, marks);
    }
    return byPart;
  }

  /** The marks of a text that stands by itself. */
  marksOfText(place: string, text: string): Marks[] {
    const marks = this.#places.get(place)?.marks({ value: text, path: [] });
    return marks?.size ? [marks] : [];
  }

  /** The marks of a request's path, of its query, and of both together. */
  marksOfUrl(request: Request): Marks[] {
    const { path, query } = request;
    const url = urlOf(request);
    const marks = this.marksOfText(placeOfRequest(request), url)[0]?.get(url);
    if (!marks) return [];
    const offset = path.length + 1;
    const inQuery = marks.map((mark) => ({ ...mark, start: mark.start - offset, end: mark.end - offset }));
    return [
      new Map([
        [path, marks.filter(({ end }) => end < offset)],
        [query, inQuery.filter(({ start }) => start >= 0)],
        [url, marks],
      ]),
    ];
  }

  /** How many of the ignored results that a request brings, and the model has not answered yet, differ from the recorded. */
  differingResults(recorded: Request, { request, dialect }: { request: Request; dialect: Dialect }): number {
    if (![...this.#places.values()].some(({ ignoresResult }) => ignoresResult)) return 0;
    const then = this.#newIgnoredResults(recorded, dialect);
    return this.#newIgnoredResults(request, dialect).filter((now) => !then.some((each) => isSame(each, now))).length;
  }

  #newIgnoredResults(request: Request, dialect: Dialect): Json[] {
    const sections = sectionsOf(request, request.body, dialect);
    return sections
      .slice(sections.findLastIndex(({ place }) => isCall(place) || place === MODELS_WORDS) + 1)
      .filter(({ place }) => this.#places.get(place)?.ignoresResult)
      .map(({ value }) => (isObject(value) ? without(value, 'cache_control') : value));
  }

  #mapSections(
    request: Request,
    body: Json,
    dialect: Dialect,
    change: (rules: PlaceRules, section: Section) => Json,
  ): Json {
    const byPart = new Map<string, [Section, Json][]>();
    for (const section of sectionsOf(request, body, dialect)) {
      const rules = this.#places.get(section.place);
      const value = rules ? change(rules, section) : section.value;
      if (value !== section.value) addTo(byPart, JSON.stringify(section.path.slice(0, 2)), [section, value]);
    }
    let mapped = body;
    for (const [key, changes] of byPart) {
      const path = JSON.parse(key);
      mapped = updateAt(mapped, path, (part) => this.#changedPart(part as Json, changes));
    }
    return mapped;
  }

  /** The same object for the same changes, so that a message which comes again is not scanned again. */
  #changedPart(part: Json, changes: [Section, Json][]): Json {
    const parts = changes.map(([, value]) => value);
    const known = this.#changed.get(part, () => []);
    const same = known.find(
      (each) => each.parts.length === parts.length && each.parts.every((value, i) => value === parts[i]),
    );
    if (same) return same.value;
    const value = changes.reduce((whole, [{ path }, changed]) => updateAt(whole, path.slice(2), () => changed), part);
    known.splice(0, known.length, { parts, value }, ...known.slice(0, 1));
    return value;
  }
}
