// Lines up what the passes of `reprise learn` sent with the recordings that answered them.
import type { World } from '../../core/exchange.js';
import { at, isObject, type Json } from '../../core/json.js';
import { Bindings } from '../../match/bindings.js';
import { Comparison, type Side } from '../../match/comparison.js';
import type { Fingerprint } from '../../match/fingerprint.js';
import { Fingerprinter } from '../../match/fingerprinter.js';
import { isUnder, normalPath } from '../../match/paths.js';
import { compileRules, type Rule } from '../../match/rules.js';
import { keyOf, listSectionsOf, placeOfRequest, sectionsOf, urlOf } from '../../match/scoped/places.js';
import type { Mark } from '../../match/slots.js';
import type { Entry } from '../../take/entry.js';
import type { Path } from '../../wire/json-literals.js';
import { Differ, slotsIn } from '../differences.js';
import { changedTexts, isLeaf, spelledAt } from './changed-texts.js';

/** A request of one pass, and the recording that answered it. */
export interface Observation {
  pass: number;
  entry: Entry;
  world: World;
  /** Unset if it matched. */
  differing?: Side;
  /** The test's own. */
  rules?: readonly Rule[];
  /** Whether the model gives a value to a tool in this conversation. */
  isPassedOn(value: string): boolean;
}

/** One text of a recording, and what stood there in each pass. */
export interface Site {
  file: string;
  place: string;
  text: string;
  world: World;
  samples: Map<number, { text: string; world: World }>;
  isPassedOn(value: string): boolean;
  /** The spans that are others on another machine or day, and so must not be part of a template. */
  slots(): Mark[];
}

/** One JSON list of a recording, with its items as text, and the items that it had in each pass. */
export interface ListSite {
  place: string;
  key: string;
  items: string[];
  samples: Map<number, string[]>;
}

export const textsOf = ({ samples }: Site): string[] => [...samples.values()].map(({ text }) => text);

/** Of a path, only the known folder differs between machines. */
function machineSpans(leaf: string, offset: number, { print, world }: Side): Mark[] {
  const folders = [world.folders, print.learned].flatMap((each) => Object.values(each).flat());
  return slotsIn(leaf, 'said', print, print.rules).flatMap(({ kind, start, end, value }) => {
    const lengths = folders.filter((folder) => isUnder(normalPath(value), folder)).map(({ length }) => length);
    const length = kind === 'path' ? Math.max(0, ...lengths) : end - start;
    return length ? { kind, start: start + offset, end: start + offset + length } : [];
  });
}

function eachValue(value: Json, path: Path, visit: (value: Json, path: Path) => void): void {
  visit(value, path);
  if (Array.isArray(value)) for (const [index, item] of value.entries()) eachValue(item, [...path, index], visit);
  else if (isObject(value)) for (const [key, child] of Object.entries(value)) eachValue(child, [...path, key], visit);
}

/** The present spelling of each text that differs, by its path. The URL is one text, under `url`. */
function presentTexts(recorded: Side, present: Side): Map<string, string> {
  const comparison = new Comparison<Fingerprint>(recorded, present, new Bindings());
  const differences = new Differ(comparison, recorded.print.rules, Number.POSITIVE_INFINITY).differences();
  const texts = new Map(changedTexts(differences, comparison).map((each) => [each.path.join('\0'), each.present]));
  const { request } = recorded.print;
  const [path, query] = [texts.get('path') ?? request.path, texts.get('query') ?? request.query];
  return texts.set('url', urlOf({ ...request, path, query }));
}

const itemsOf = (list: Json[]): string[] => list.map((item) => JSON.stringify(item));

export class Sites {
  /** By file and path, and then by text. Each turn sends the earlier messages again, which are the same sites. */
  readonly #texts = new Map<string, Map<string, Site>>();
  readonly #lists = new Map<string, ListSite>();
  readonly #fingerprinters = new Map<string, Fingerprinter>();
  readonly #seen = new Map<string, Json>();

  /** What `rules` forgive is no difference. */
  constructor(
    observations: readonly Observation[],
    private readonly rules: readonly Rule[],
  ) {
    for (const observation of observations) this.#add(observation);
  }

  /** In the order in which they were first sent. */
  get texts(): Site[] {
    return [...this.#texts.values()].flatMap((byText) => [...byText.values()]);
  }

  get lists(): ListSite[] {
    return [...this.#lists.values()];
  }

  #underRules({ print, world, hasSortedKeys }: Side, ownRules: readonly Rule[] = []): Side {
    const key = JSON.stringify(ownRules);
    const fingerprinter = this.#fingerprinters.get(key) ?? new Fingerprinter(compileRules(this.rules, ownRules));
    this.#fingerprinters.set(key, fingerprinter);
    return { world, hasSortedKeys, print: fingerprinter.of(print.request, print.unusual) };
  }

  #add({ pass, entry, world, differing, rules, isPassedOn }: Observation): void {
    const recorded = this.#underRules(entry, rules);
    const present = differing && this.#underRules(differing, rules);
    const changed = present && presentTexts(recorded, present);
    const file = `${entry.cassette}/${entry.file}`;
    const { request, body, dialect } = recorded.print;

    const addText = (leaf: string | number | boolean, path: Path, place: string): void => {
      const { text, offset } = spelledAt(leaf, path);
      const key = path.join('\0');
      const byText = this.#texts.get(file + key) ?? new Map<string, Site>();
      const slots = (): Mark[] => machineSpans(String(leaf), offset, recorded);
      const site = byText.get(text) ?? { file, place, text, world: entry.world, samples: new Map(), isPassedOn, slots };
      this.#texts.set(file + key, byText.set(text, site));
      if (!site.samples.has(pass)) site.samples.set(pass, { text: changed?.get(key) ?? text, world });
    };
    const addList = (list: Json[], path: Path, place: string): void => {
      const now = present ? at(present.print.body, ...path) : list;
      if (list.length < 2 || !Array.isArray(now)) return;
      const key = `${entry.key}\0${path.join('\0')}`;
      const site = this.#lists.get(key) ?? { place, key: keyOf(path), items: itemsOf(list), samples: new Map() };
      this.#lists.set(key, site);
      site.samples.set(pass, now === list ? site.items : itemsOf(now));
    };

    addText(urlOf(request), ['url'], placeOfRequest(request));
    for (const { path, value, place } of listSectionsOf(request, body, dialect))
      if (this.#isNew(pass, file, path, value)) addList(value as Json[], path, place);
    for (const { path, value, place } of sectionsOf(request, body, dialect)) {
      if (!this.#isNew(pass, file, path, value)) continue;
      eachValue(value, path, (inner, innerPath) => {
        if (Array.isArray(inner)) addList(inner, innerPath, place);
        else if (isLeaf(inner)) addText(inner, ['body', ...innerPath], place);
      });
    }
  }

  /** False for the very value that the pass's last request had there. This only saves work. */
  #isNew(pass: number, file: string, path: Path, value: Json): boolean {
    const key = [pass, file, ...path].join('\0');
    return this.#seen.get(key) !== value && !!this.#seen.set(key, value);
  }
}
