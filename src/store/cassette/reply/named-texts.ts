// Takes what the model said out of the frames, so that it stands once, whole and readable.
import type { Edit } from '../../../core/edit.js';
import { addTo } from '../../../core/grouped.js';
import { textAt } from '../../../core/json.js';
import { decoded } from '../../../wire/json-literals.js';
import { joinedTextName } from '../../../wire/reply-text.js';
import { type FrameRun, type Source, spellingsOf } from './frame-runs.js';
import { AS_JSON, hole, NEXT, NON_ASCII, SURROGATE, spellerFor } from './stored-frames.js';

/** More whole texts than these are the rows of some list, and no answer. */
const MOST_WHOLE_TEXTS = 100;

/** With the `u` flag, a whole surrogate pair does not match. */
const HALF_OF_PAIR = /\p{Surrogate}/u;

/** Gives out names, such as `content` and then `content2`. */
export class Names {
  readonly #counts = new Map<string, number>();

  take(key: string): string {
    const stem = key.replace(/[^A-Za-z_]/g, '').slice(0, 40) || 'value';
    const count = (this.#counts.get(stem) ?? 0) + 1;
    this.#counts.set(stem, count);
    return count > 1 ? `${stem}${count}` : stem;
  }
}

function sourcesIn(runs: FrameRun[]): Source[] {
  const sources = new Map<string, Source>();
  for (const run of runs) {
    for (const column of run.columns) {
      const name = column.literal && joinedTextName(run.event, column.literal.path);
      // Gemini's parts have no index. In a stream they go on from frame to frame, and otherwise each is a text.
      if (name) addTo(sources, runs.length > 1 || run.times > 1 ? name : `${column.start}`, { run, column });
    }
  }
  return [...sources.values()];
}

/** Go escapes `<`, Python all that is not ASCII, and PHP `/`. */
function escapesIn(spellings: string): string[] {
  const units = new Set<string>();
  for (const [spelling, code] of spellings.matchAll(/\\(?:u([0-9a-f]{4})|.)/g)) {
    const unit = code ? String.fromCharCode(Number.parseInt(code, 16)) : spelling === '\\/' ? '/' : '';
    if (unit >= ' ' && !/[\w"\\]/.test(unit))
      units.add(unit > '\x7f' && !/[^\0-\x7f]/.test(spellings) ? NON_ASCII : unit);
  }
  return [...units].filter((unit) => !SURROGATE.test(unit)).sort();
}

/** The key, or for a bare `delta` the middle of an event's type such as `response.output_text.delta` or `text-delta`. */
function keyOf([first]: Source): string {
  const key = first?.column.key ?? 'text';
  if (key === 'partial_json') return 'arguments';
  return key === 'delta' ? (textAt(first?.run.event.data, 'type')?.split(/[.-]/).at(-2) ?? key) : key;
}

export class NamedTexts {
  readonly texts = new Map<string, string>();
  readonly cuts = new Map<string, string>();
  readonly escapes: string[];
  /** The holes that stand for the texts. */
  readonly holes = new Map<FrameRun, Edit[]>();
  /** By text: its name, and the run in which it began. */
  readonly #known = new Map<string, { name: string; run: FrameRun }>();

  constructor(
    runs: FrameRun[],
    private readonly names: Names,
  ) {
    const all = sourcesIn(runs);
    const isWhole = (source: Source): boolean => source.length === 1 && source[0]?.run.times === 1;
    const sources = all.filter(isWhole).length > MOST_WHOLE_TEXTS ? all.filter((source) => !isWhole(source)) : all;
    const spellings = sources.map(spellingsOf);
    this.escapes = escapesIn(spellings.flat().join(''));
    const spell = spellerFor(this.escapes);
    for (const [index, source] of sources.entries()) {
      const own = spellings[index] as string[];
      const pieces = own.map(decoded);
      // A text that would not come back byte for byte stays in its frames.
      const isExact = pieces.every((piece, at) => !HALF_OF_PAIR.test(piece) && spell(piece) === own[at]);
      if (isExact && pieces.some(Boolean)) this.#add(source, pieces);
    }
    for (const run of runs) {
      for (const { start, end, key } of run.objects) {
        const name = this.#nameOf(run.frame.slice(start, end), key, run);
        addTo(this.holes, run, { start, end, text: hole(name + AS_JSON) });
      }
    }
  }

  #add(source: Source, pieces: string[]): void {
    const isCut = pieces.length > 1;
    const name = this.#nameOf(pieces.join(''), keyOf(source), source[0]?.run as FrameRun, isCut);
    const lengthOf = (piece: string): number => (SURROGATE.test(piece) ? [...piece].length : piece.length);
    if (isCut) this.cuts.set(name, pieces.slice(0, -1).map(lengthOf).join(' '));
    for (const { run, column } of source)
      addTo(this.holes, run, { start: column.start, end: column.end, text: hole(isCut ? name + NEXT : name) });
  }

  /** The Responses API sends each text again, whole, in three or four later frames. */
  #nameOf(text: string, key: string, run: FrameRun, isCut = false): string {
    const known = this.#known.get(text);
    if (known && known.run !== run && !isCut) return known.name;
    const name = this.names.take(key);
    this.texts.set(name, text);
    this.#known.set(text, { name, run });
    return name;
  }
}
