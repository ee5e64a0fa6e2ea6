// Embeddings put "is" beside "is not", and "I refunded" beside "I tried to refund". Any word can carry a fact, and so
// can their order. So only two spellings of the same words pass here, and the rest is for a judge.
import { sharedStart } from '../../../../core/shared-start.js';
import { clip } from '../../../../core/text.js';
import { COURTESY, LOOSE_NUMBERS, NEGATION } from './english.js';
import { type Word, wordsOf } from './words.js';

export interface ChangedFact {
  summary: string;
  kind: 'code' | 'number' | 'negation' | 'name' | 'words';
  /** False if only other words differ, as they do in a free paraphrase. */
  isCertain: boolean;
}

/** Says what changed between two texts, or nothing. */
type FactCheck = (a: Word[], b: Word[]) => string | undefined;

const codeIn = (text: string): string =>
  String([...new Set(text.match(/```[\s\S]*?```|`[^`\n]+`|https?:\/\/\S*[\w/]/g))].sort());

const keysOf = (words: Word[]): string[] => words.map(({ key }) => key);

const quoted = (words: Word[]): string =>
  words.length ? `"${clip(words.map(({ text }) => text).join(' '), 40)}"` : 'nothing';

const change = (what: string, gone: Word[], come: Word[]): string | undefined =>
  gone.length || come.length ? `${what} changed: ${quoted(gone)} → ${quoted(come)}` : undefined;

/** The words that pass `counts`, and that the other text has in no spelling. */
function missing(own: Word[], other: Word[], counts: (word: Word) => boolean): Word[] {
  const spellings = keysOf(other).map((key) => key.toLowerCase());
  const known = new Set(spellings.flatMap((key) => [key, LOOSE_NUMBERS.get(key)]));
  return own.filter((word) => counts(word) && !known.has(word.key.toLowerCase()));
}

const isNumber = ({ key, text }: Word): boolean => /\d/.test(key) && !/^one$/i.test(text);

const number: FactCheck = (a, b) => {
  const lost = change('a number', missing(a, b, isNumber).slice(0, 1), missing(b, a, isNumber).slice(0, 1));
  // The same numbers may have changed places, as in "2 adults and 3 children".
  const skeleton = (words: Word[]): string => words.map((word) => (isNumber(word) ? '#' : word.key)).join(' ');
  if (lost || skeleton(a) !== skeleton(b)) return lost;
  const at = sharedStart(keysOf(a), keysOf(b));
  return change('a number', a.slice(at, at + 1), b.slice(at, at + 1));
};

const negation: FactCheck = (a, b) => {
  const [old = 0, now = 0] = [a, b].map((words) => words.filter(({ key }) => NEGATION.test(key)).length);
  return old === now ? undefined : `a negation is ${old > now ? 'gone' : 'new'}`;
};

const isName = (word: Word): boolean => word.isName;
const name: FactCheck = (a, b) => change('a name', missing(a, b, isName), missing(b, a, isName));

const words: FactCheck = (a, b) => {
  const start = sharedStart(keysOf(a), keysOf(b));
  const end = sharedStart(keysOf(a.slice(start)).reverse(), keysOf(b.slice(start)).reverse());
  return change('the words', a.slice(start, a.length - end), b.slice(start, b.length - end));
};

const CHECKS: [ChangedFact['kind'], FactCheck][] = [
  ['number', number],
  ['negation', negation],
  ['name', name],
  ['words', words],
];

/** Only one text may drop its courtesy, as "Sure" and "Sorry" can be the answer. */
const addsCourtesy = (text: string, other: Word[]): boolean =>
  COURTESY.test(text) && !words(wordsOf(text.replace(COURTESY, '')), other);

/** Says what may have changed between two texts, however close their embeddings are. */
export function changedFact(before: string, after: string): ChangedFact | undefined {
  if (codeIn(before) !== codeIn(after)) return { summary: 'code or a link changed', kind: 'code', isCertain: true };
  const [a, b] = [wordsOf(before), wordsOf(after)];
  if (addsCourtesy(before, b) || addsCourtesy(after, a)) return undefined;
  for (const [kind, check] of CHECKS) {
    const summary = check(a, b);
    if (summary) return { summary, kind, isCertain: kind !== 'words' };
  }
  return undefined;
}
