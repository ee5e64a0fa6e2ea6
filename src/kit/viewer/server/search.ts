import { escapePattern } from '../../../core/edit.js';
import type { Recording } from '../../../core/exchange.js';
import type { Json } from '../../../core/json.js';
import { answerOf } from '../../../dialects/conversation.js';
import type { Redactor } from '../../../redact/redactor.js';
import { eventsOf } from '../../../wire/event.js';
import type { Hit, SearchResults } from '../api.js';
import type { CassetteReader } from './cassette-reader.js';
import { partsOf, wordsIn } from './parts.js';

const SLICE_MS = 150;
const MOST_HITS = 50;
const MOST_IN_A_FILE = 5;
const AROUND = 60;

/** The text that is new in an exchange. `seen` holds the messages and tools of the earlier ones. */
function newWords(recording: Recording, seen: Set<Json>): string[] {
  const parts = partsOf(recording.request).filter((part) => !seen.has(part) && seen.add(part));
  const { steps } = answerOf(recording);
  const reply = steps.length
    ? steps.flatMap(({ name = '', text }) => [text, name])
    : eventsOf(recording.reply).map(({ data, payload }) => data ?? payload);
  return wordsIn([parts, reply]);
}

function excerpt(pattern: RegExp, texts: string[]): Pick<Hit, 'before' | 'match' | 'after'> | undefined {
  for (const text of texts) {
    const { 0: match, index = 0 } = pattern.exec(text) ?? { 0: '' };
    if (!match) continue;
    const end = index + match.length;
    const before = text.slice(Math.max(0, index - AROUND), index).replace(/^[\udc00-\udfff]/, '');
    return { before, match, after: text.slice(end, end + AROUND).replace(/[\ud800-\udbff]$/, '') };
  }
  return undefined;
}

/** Searches a slice of the files at a time, so that the first hits show at once. */
export class CassetteSearch {
  #files: { cassette: string; file: string }[] = [];

  constructor(
    private readonly reader: CassetteReader,
    private readonly redactor: Redactor,
  ) {}

  find(words: string, from: number): SearchResults {
    const literal = escapePattern(words);
    if (!from || !this.#files.length) {
      this.#files = this.reader
        .cassettes()
        .flatMap((cassette) => this.reader.filesOf(cassette).map((file) => ({ cassette, file })));
    }
    // In a folder's or a file's name, a space has become a dash.
    const hits = from ? [] : this.#inNames(new RegExp(literal.replaceAll(' ', '[ -]'), 'iu'));
    const [pattern, most, deadline] = [new RegExp(literal, 'iu'), hits.length + MOST_HITS, Date.now() + SLICE_MS];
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
    return places
      .flatMap((place): Hit[] => {
        const found = excerpt(pattern, [place.file?.replace(/\.json$/, '') ?? place.cassette]);
        return found ? [{ ...place, in: 'name', ...found }] : [];
      })
      .slice(0, MOST_HITS);
  }

  #inText(pattern: RegExp, cassette: string, file: string): Hit[] {
    const hits: Hit[] = [];
    const [seen, seenClean] = [new Set<Json>(), new Set<Json>()];
    for (const recording of this.reader.read(cassette, file).recordings) {
      if (!excerpt(pattern, newWords(recording, seen))) continue;
      // Only what is still there after redaction counts, or a secret could be guessed letter by letter.
      const found = excerpt(pattern, newWords(this.redactor.recording(recording), seenClean));
      if (found && hits.push({ cassette, file, id: recording.id, in: 'text', ...found }) >= MOST_IN_A_FILE) break;
    }
    return hits;
  }
}
