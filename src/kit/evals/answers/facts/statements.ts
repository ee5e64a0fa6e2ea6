// The parts of a statement that a paraphrase keeps as they are: numbers, negations, names, dates and conditions.
import { HIDDEN_NEGATIONS, IN_BOTH, LOOSE_NUMBERS, NEGATIONS, RIVALS, WEAK_NEGATIONS } from './english.js';
import { change, type FactCheck, keysOf, missing, type Word } from './words.js';

const isLoose = ({ text }: Word): boolean => LOOSE_NUMBERS.has(text.toLowerCase());

function unmatchedNumbers(own: Word[], other: Word[]): Word[] {
  const spare = other.flatMap(({ kind, key, text }) =>
    kind === 'number' ? key : (LOOSE_NUMBERS.get(text.toLowerCase()) ?? []),
  );
  return own.filter((word) => {
    if (word.kind !== 'number' || isLoose(word)) return false;
    const at = spare.indexOf(word.key);
    if (at >= 0) spare.splice(at, 1);
    return at < 0;
  });
}

const numbersIn = (words: Word[]): { word: Word; lead?: string; unit?: string }[] =>
  words.flatMap((word, at) =>
    word.kind === 'number' && !isLoose(word) ? { word, lead: words[at - 1]?.key, unit: words[at + 1]?.key } : [],
  );

/** Numbers may come in another order, if each keeps the word beside it. */
export const numbers: FactCheck = (a, b) => {
  const [gone, come] = [unmatchedNumbers(a, b), unmatchedNumbers(b, a)];
  if (gone.length || come.length) return change('a number', gone.slice(0, 1), come.slice(0, 1));
  const [old, now] = [numbersIn(a), numbersIn(b)];
  if (old.length !== now.length) return undefined;
  const at = old.findIndex(({ word, lead, unit }, index) => {
    const there = now[index];
    return there?.word.key !== word.key && ((lead && there?.lead === lead) || (unit && there?.unit === unit));
  });
  return at < 0 ? undefined : change('a number', [old[at]?.word as Word], [now[at]?.word as Word]);
};

/** What each negation denies: the next few words. */
const denied = (words: Word[]): string[][] =>
  words.flatMap(({ key, sentence }, at) =>
    NEGATIONS.has(key)
      ? [keysOf(words.slice(at + 1, at + 6).filter((word) => word.isContent && word.sentence === sentence))]
      : [],
  );

const negation: FactCheck = (a, b) => {
  const [old, now] = [denied(a), denied(b)];
  const count = (words: Word[], list: Set<string>): number => words.filter(({ key }) => list.has(key)).length;
  const surplus = old.length + count(a, HIDDEN_NEGATIONS) - now.length - count(b, HIDDEN_NEGATIONS);
  if (surplus > count(missing(b, a), WEAK_NEGATIONS)) return 'a negation is gone';
  if (-surplus > count(missing(a, b), WEAK_NEGATIONS)) return 'a negation is new';
  const hasMoved = (own: string[][], other: string[][], words: Word[]): boolean =>
    own.some(([key]) => key && !other.some((scope) => scope.slice(0, 2).includes(key)) && keysOf(words).includes(key));
  return hasMoved(old, now, b) && hasMoved(now, old, a) ? 'a negation moved' : undefined;
};

const inBoth =
  (what: string, counts: (word: Word) => boolean): FactCheck =>
  (a, b) => {
    const [gone, come] = [missing(a, b).filter(counts), missing(b, a).filter(counts)];
    return gone.length || come.length ? change(what, gone, come) : undefined;
  };

const rivals: FactCheck = (a, b) => {
  for (const groups of RIVALS) {
    const lone = (own: Word[], other: Word[]): Word | undefined => {
      const lost = groups.filter((group) => !other.some(({ key }) => group.includes(key))).flat();
      return own.find(({ key }) => lost.includes(key));
    };
    const [gone, come] = [lone(a, b), lone(b, a)];
    if (gone && come) return change('a condition or certainty', [gone], [come]);
  }
  return undefined;
};

/** "Is open", "was open", "is being opened" and "can be opened" are four states of one door. */
const TENSES = [
  [/\b(?:is|are|am)\b/, /\b(?:was|were)\b/],
  [/\b(?:has|have|had) been\b/, /\b(?:is|are) being\b|\b(?:will|can) be\b/],
] as const;

const tense: FactCheck = (a, b) => {
  const [old = '', now = ''] = [a, b].map((words) => words.map(({ text }) => text.toLowerCase()).join(' '));
  const only = (text: string, own: RegExp, other: RegExp): boolean => own.test(text) && !other.test(text);
  const isChanged = TENSES.some(
    ([x, y]) => (only(old, x, y) && only(now, y, x)) || (only(now, x, y) && only(old, y, x)),
  );
  return isChanged ? 'the tense changed' : undefined;
};

export const STATEMENT_CHECKS: FactCheck[] = [
  negation,
  ...Object.entries(IN_BOTH).map(([what, groups]) =>
    inBoth(what, ({ key }) => groups.some(([first]) => first === key)),
  ),
  inBoth('a name', ({ kind }) => kind === 'name'),
  rivals,
  tense,
];
