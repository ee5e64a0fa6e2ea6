import { escapePattern } from '../../../core/edit.js';
import type { Recording } from '../../../core/exchange.js';
import { withoutEscapes } from '../../../core/json-escapes.js';
import type { Redactor } from '../../../redact/redactor.js';
import type { Hit, SearchResults, Tool, ViewTurn } from '../api.js';
import { parametersText, searchPattern, toolText } from '../searched-text.js';
import type { CassetteReader } from './cassette-reader.js';
import { viewTurns } from './turns.js';

const SLICE_MS = 150;
/** A slice ends with the file that takes it past this many. */
const HITS_IN_A_SLICE = 50;
const AROUND = 60;

type Excerpt = Pick<Hit, 'before' | 'match' | 'after'>;

/** What the page shows of a turn, so that each hit can be marked there. */
function textsOf(turn: ViewTurn, tools: Tool[] = []): (string | undefined)[] {
  const choices = [turn, ...(turn.alternatives ?? [])];
  const steps = [...turn.sent, ...choices.flatMap(({ answer }) => answer)];
  return [
    turn.error,
    ...steps.flatMap(({ kind, name, text, replaces }) => [withoutEscapes(text), replaces, kind === 'call' ? name : '']),
    ...choices.map(({ ending }) => ending),
    ...(turn.sources ?? []).flatMap(({ title, url, quote }) => [title, url, quote]),
    ...tools.map(toolText),
    turn.model,
    turn.kind === 'model' ? parametersText(turn) : turn.target,
  ];
}

/** It is cut between words, unless there is no space to cut at. */
function excerpt(pattern: RegExp, texts: (string | undefined)[]): Excerpt | undefined {
  for (const text of texts) {
    const { 0: match, index = 0 } = pattern.exec(text ?? '') ?? { 0: '' };
    if (!text || !match) continue;
    const [start, end] = [Math.max(0, index - AROUND), index + match.length];
    const [before, after] = [text.slice(start, index), text.slice(end, end + AROUND)];
    return {
      before: start ? `…${before.replace(/^\S*\s|^[\udc00-\udfff]/, '')}` : before,
      match,
      after: end + AROUND < text.length ? `${after.replace(/\s\S*$|[\ud800-\udbff]$/, '')}…` : after,
    };
  }
  return undefined;
}

function hitsIn(pattern: RegExp, cassette: string, file: string, recordings: readonly Recording[]): Hit[] {
  const { turns, toolSets } = viewTurns(file, recordings, () => ({}));
  return turns.flatMap((turn): Hit[] => {
    const found = excerpt(pattern, textsOf(turn, toolSets[turn.tools ?? -1]));
    return found ? [{ cassette, file, id: turn.id, in: 'text', ...found }] : [];
  });
}

/** Searches a slice of the files at a time, so that the first hits show at once. */
export class CassetteSearch {
  #files: { cassette: string; file: string }[] = [];

  constructor(
    private readonly reader: CassetteReader,
    private readonly redactor: Redactor,
  ) {}

  find(words: string, from: number): SearchResults {
    if (!from || !this.#files.length) {
      this.#files = this.reader
        .cassettes()
        .flatMap((cassette) => this.reader.filesOf(cassette).map((file) => ({ cassette, file })));
    }
    // In a folder's or a file's name, a space has become a dash.
    const hits = from ? [] : this.#inNames(new RegExp(escapePattern(words).replaceAll(' ', '[ -]'), 'iu'));
    const [pattern, most, deadline] = [searchPattern(words), hits.length + HITS_IN_A_SLICE, Date.now() + SLICE_MS];
    const total = this.#files.length;
    let searched = Math.min(from, total);
    for (const { cassette, file } of this.#files.slice(from)) {
      hits.push(...this.#inText(pattern, cassette, file));
      searched++;
      if (hits.length >= most || Date.now() > deadline) break;
    }
    return { hits, searched, total, next: searched < total ? searched : undefined };
  }

  #inNames(pattern: RegExp): Hit[] {
    const cassettes = [...new Set(this.#files.map(({ cassette }) => cassette))].map((cassette) => ({ cassette }));
    const places: { cassette: string; file?: string }[] = [...cassettes, ...this.#files];
    return places.flatMap((place): Hit[] => {
      const found = excerpt(pattern, [place.file?.replace(/\.json$/, '') ?? place.cassette]);
      return found ? [{ ...place, in: 'name', ...found }] : [];
    });
  }

  #inText(pattern: RegExp, cassette: string, file: string): Hit[] {
    const { recordings } = this.reader.read(cassette, file);
    if (!hitsIn(pattern, cassette, file, recordings).length) return [];
    // Only what is still there after redaction counts, or a secret could be guessed letter by letter.
    const clean = recordings.map((recording) => this.redactor.recording(recording));
    return hitsIn(pattern, cassette, file, clean);
  }
}
