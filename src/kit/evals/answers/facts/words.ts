import { SAME_WORDS, withoutContractions } from './english.js';

export interface Word {
  text: string;
  /** Equal for two spellings of one word. */
  key: string;
  /** True for a capital that does not start a clause, or for a path or an identifier. */
  isName: boolean;
}

/** The key of every mark that ends a clause. Its place counts: "No, refunds are free" is not "No refunds are free". */
const PAUSE = ',';
const PAUSES = /(?:[.,;:!]+(?=\s|$)|[\n—])(?:[ \t]*and\b)?/u;
/** A path, a version, a time or an identifier stays whole. Any other sign is a word by itself. */
const TOKEN = /(?:(?<![\p{L}\d])[-.](?=\d))?[\p{L}\p{M}\d]+(?:(?:[._@/\\]+|(?<=\d)[,:](?=\d))[\p{L}\p{M}\d]+)*|\S/gu;

function wordOf(text: string, at: number): Word {
  const isPlain = !/.[\p{Lu}._@/\\]/u.test(text);
  const form = isPlain && (!at || text === 'I') ? text.toLowerCase() : text;
  return {
    text,
    key: SAME_WORDS.get(form) ?? form,
    isName: !SAME_WORDS.has(form) && (!isPlain || /^\p{Lu}/u.test(form)),
  };
}

/** The words of a text in their order, with one pause between two clauses. */
export function wordsOf(text: string): Word[] {
  const plain = withoutContractions(text.normalize().replaceAll('’', "'"))
    .replace(/(?<!\S)\*\*([^*\n]+)\*\*(?!\w)/g, '$1')
    .replace(/(?<=\d),(?=\d{3}\b)|(?<=\d)(?:st|nd|rd|th)\b/g, '')
    .replace(/(?<=\d)(?=[ap]m\b)/gi, ' ');
  const pause: Word = { text: PAUSE, key: PAUSE, isName: false };
  return plain
    .split(PAUSES)
    .map((clause) => (clause.match(TOKEN) ?? []).map(wordOf))
    .filter((words) => words.length)
    .flatMap((words, at) => (at ? [pause, ...words] : words));
}
