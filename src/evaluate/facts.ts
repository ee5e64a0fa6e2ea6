// Embeddings put "is" beside "is not" and 10 beside 100. These checks look for what they miss, and err towards a change.
import { diffArrays } from 'diff';
import { clip } from '../core/text.js';
import { FILLER, LINKS, NEGATIONS, NUMBERS, RIVALS, SYNONYMS, TELLING } from './fact-words.js';

interface Word {
  text: string;
  /** The same for its inflections and synonyms. */
  key: string;
  sentence: number;
  isName: boolean;
}

type Check = (a: Word[], b: Word[]) => string | undefined;

const stem = (word: string): string =>
  word.length < 4 || /\d/.test(word)
    ? word
    : word
        .replace(/ie[sd]$/, 'y')
        .replace(/(?<![su])s$/, '')
        .replace(/(?<=...)(?:ing|ed|e)$/, '')
        .replace(/(?<=..)(.)\1$/, '$1');

const groupsOf = (list: string): string[][] => list.split(',').map((group) => group.trim().split(/\s+/).map(stem));
const CANONICAL = new Map(
  [NUMBERS, SYNONYMS, ...Object.values(TELLING)]
    .flatMap(groupsOf)
    .flatMap((group) => group.map((word) => [word, group[0] as string])),
);
const keyOf = (word: string): string => CANONICAL.get(stem(word)) ?? stem(word);
const keysIn = (list: string): Set<string> => new Set(list.trim().split(/[\s,]+/).map(keyOf));
const [negations, links, filler] = [keysIn(NEGATIONS), keysIn(LINKS), keysIn(FILLER)];
const telling = Object.entries(TELLING).map(([what, list]) => [what, keysIn(list)] as const);
const rivals = RIVALS.map((row) => row.split(',').map(keysIn));

const TOKEN =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|(?:(?<![\p{L}\d])-(?=\d))?[\p{L}\p{M}\d]+(?:(?:[._@/\\]+|(?<=\d)[,:](?=\d))[\p{L}\p{M}\d]+)*|[%<>=+−\p{Sc}\p{So}]|(?<=\w ?)\*(?= ?\d)/gu;

function wordsOf(text: string): Word[] {
  const sentences = text
    .normalize()
    .replaceAll('’', "'")
    .replace(/\b(?:can't|cannot)/gi, 'can not')
    .replace(/\bwon't/gi, 'will not')
    .replace(/n't\b/gi, ' not')
    .replace(/'(?:s|re|ve|ll|d|m)\b/gi, '')
    .replace(/(?<=\d),(?=\d{3}\b)|(?<=\d)(?:st|nd|rd|th)\b/g, '')
    .split(/(?<=[.!?:])\s+|[\n。]/);
  return sentences.flatMap((own, sentence) =>
    (own.match(TOKEN) ?? []).map((word, index) => ({
      text: word,
      key: keyOf(word.toLowerCase()),
      sentence,
      isName: /.[\p{Lu}._@/\\]/u.test(word) || (index > 0 && word !== 'I' && /^\p{Lu}/u.test(word)),
    })),
  );
}

const keys = (words: Word[]): string[] => words.map(({ key }) => key);
const content = (words: Word[]): Word[] => words.filter(({ key }) => !filler.has(key));
const quoted = (words: Word[]): string =>
  words.length ? `"${clip(words.map(({ text }) => text).join(' '), 40)}"` : 'nothing';
const change = (what: string, a: Word[], b: Word[]): string => `${what} changed: ${quoted(a)} → ${quoted(b)}`;

function missing(words: Word[], other: Word[]): Word[] {
  const known = new Set(keys(other));
  return words.filter(({ key }) => !known.has(key));
}

const inBoth =
  (what: string, counts: (word: Word) => boolean): Check =>
  (a, b) => {
    const [gone, come] = [missing(a, b).filter(counts), missing(b, a).filter(counts)];
    return gone.length || come.length ? change(what, gone, come) : undefined;
  };

const numbers: Check = (a, b) => {
  const [old = [], now = []] = [a, b].map((words) => words.filter(({ key }) => /\d/.test(key)));
  const at = [...old, undefined].findIndex((word, index) => word?.key !== now[index]?.key);
  return at < 0 ? undefined : change('a number', old.slice(at, at + 1), now.slice(at, at + 1));
};

const negation: Check = (a, b) => {
  const [old = [], now = []] = [a, b].map((words) =>
    content(words).flatMap(({ key }, index, all) => (negations.has(key) ? [all[index + 1]?.key] : [])),
  );
  if (old.length !== now.length) return `a negation is ${old.length > now.length ? 'gone' : 'new'}`;
  const hasMoved = (own: typeof old, other: typeof old, words: Word[]): boolean =>
    own.some((key) => !other.includes(key) && words.some((word) => word.key === key));
  return hasMoved(old, now, b) && hasMoved(now, old, a) ? 'a negation moved' : undefined;
};

const opposites: Check = (a, b) => {
  const isNegated = (word: Word, other: Word[]): boolean => {
    const root = /^(?:un|in|im|il|ir|dis|non|de)(.{4,})/.exec(word.key)?.[1];
    return !!root && other.some(({ key }) => key === keyOf(root));
  };
  const [gone, come] = [missing(a, b), missing(b, a)];
  if (gone.some((word) => isNegated(word, b)) || come.some((word) => isNegated(word, a)))
    return change('a word', content(gone), content(come));
  for (const row of rivals) {
    const only = (own: Word[], other: Word[]): Word[] =>
      row.flatMap((group) => (other.some(({ key }) => group.has(key)) ? [] : own.filter(({ key }) => group.has(key))));
    const [old, now] = [only(a, b), only(b, a)];
    if (old.length && now.length) return change('a word', old, now);
  }
  return undefined;
};

/** Two words that have each taken the other's place, as in "from Oslo to Rome". */
const roles: Check = (a, b) => {
  const [old, now] = [a, b].map((all) => {
    const words = all.filter(({ key }) => !links.has(key));
    const leads = new Map<string, string | undefined>();
    for (const [index, { key, sentence }] of words.entries()) {
      const lead = words[index - 1]?.sentence === sentence ? words[index - 1]?.key : '';
      leads.set(key, leads.has(key) ? undefined : lead);
    }
    return leads;
  }) as [Map<string, string | undefined>, Map<string, string | undefined>];
  const moves = new Map<string, Word>();
  for (const word of a) {
    const [was, is] = [old.get(word.key), now.get(word.key)];
    if (was === undefined || is === undefined || was === is || was === 'and' || is === 'and') continue;
    const other = moves.get(`${is} ${was}`);
    if (other) return `${quoted([other])} and ${quoted([word])} changed places`;
    moves.set(`${was} ${is}`, word);
  }
  const isPassive = (words: Word[]): boolean => keys(words).includes('by');
  const isInOrder = keys(content(a)).join() === keys(content(b)).join();
  return isInOrder && isPassive(a) !== isPassive(b) ? 'who does what may have changed' : undefined;
};

/** Words that come, go or change while those around them stay. No list of opposites is complete. */
const replaced: Check = (a, b) => {
  const [old = [], now = []] = [a, b].map((words) => words.filter(({ key }) => !links.has(key)));
  const parts = diffArrays(old, now, { comparator: (x, y) => x.key === y.key, maxEditLength: 2000 });
  if (!parts) return 'too much changed to check its facts';
  const isSteady = (at: number): boolean => !parts[at] || !(parts[at].added || parts[at].removed);
  const kept = parts.reduce((sum, { value }, at) => sum + (isSteady(at) ? value.length : 0), 0);
  const isNearCopy = kept >= 0.7 * Math.min(old.length, now.length);
  const novel = new Set([...missing(a, b), ...missing(b, a)]);
  for (const [at, { value, removed }] of parts.entries()) {
    if (isSteady(at) || !isSteady(at - 1)) continue;
    const end = isSteady(at + 1) ? at : at + 1;
    const [gone, come] = removed ? [value, end > at ? (parts[end]?.value ?? []) : []] : [[], value];
    const isFramed = [parts[at - 1], parts[end + 1]].every((part) => !part || part.value.length > 1);
    const isSwap = gone.length === 1 && come.length === 1 && isFramed;
    const said = content([...gone, ...come]);
    if (isNearCopy ? said.some((word) => novel.has(word)) : isSwap && said.filter((word) => novel.has(word)).length > 1)
      return change('a word', gone, come);
    // Each word may be elsewhere in the text, as in a list of states.
    if (isNearCopy && isSwap && (said.length || [gone, come].some((words) => words[0]?.key === 'from')))
      return change('a word', gone, come);
  }
  return undefined;
};

/** A long text hides one sentence from its embedding, and many models read only the start. */
const sentences: Check = (a, b) => {
  for (const [own, other, what] of [[a, b, 'gone'] as const, [b, a, 'new'] as const]) {
    const novel = new Set(missing(own, other));
    const bySentence: Word[][] = [];
    for (const word of content(own)) bySentence[word.sentence] = [...(bySentence[word.sentence] ?? []), word];
    const lone = bySentence.find((words) => words?.filter((word) => novel.has(word)).length > 0.75 * words?.length);
    if (lone) return `a statement is ${what}: ${quoted(own.filter(({ sentence }) => sentence === lone[0]?.sentence))}`;
  }
  return undefined;
};

/** The lists are English, so in code and other languages every word counts. */
const unknownLanguage: Check = (a, b) => {
  const isProse = (words: Word[]): boolean => words.length - content(words).length >= words.length / 5;
  if (isProse(a) || isProse(b) || keys(a).join() === keys(b).join()) return undefined;
  return 'the words differ, and only English prose can be checked for facts';
};

const CHECKS: Check[] = [
  numbers,
  negation,
  ...telling.map(([what, words]) => inBoth(what, ({ key }) => words.has(key))),
  inBoth('a name', ({ isName }) => isName),
  opposites,
  roles,
  replaced,
  sentences,
  unknownLanguage,
];

const codeIn = (text: string): string => String(text.match(/```[\s\S]*?```|`[^`\n]+`|https?:\/\/\S*[\w/]/g));

/** Says what may have changed between two texts, however close their embeddings are. */
export function changedFact(before: string, after: string): string | undefined {
  if (codeIn(before) !== codeIn(after)) return 'code or a link changed';
  const [a, b] = [wordsOf(before), wordsOf(after)];
  for (const check of CHECKS) {
    const found = check(a, b);
    if (found) return found;
  }
  return undefined;
}
