// Embeddings put "is" beside "is not" and 10 beside 100. These checks look for what they miss, and err towards a change.
import { diffArrays } from 'diff';
import { clip } from '../core/text.js';
import { FILLER, LINKS, NEGATIONS, NUMBERS, SYNONYMS, TELLING } from './fact-words.js';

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
const keysIn = (list: string): Set<string> =>
  new Set(
    list
      .trim()
      .split(/[\s,]+/)
      .map(keyOf),
  );
const [negations, links, filler] = [keysIn(NEGATIONS), keysIn(LINKS), keysIn(FILLER)];
const telling = Object.entries(TELLING).map(([what, list]) => [what, keysIn(list)] as const);

const PLACE = /^(?:in|on|at|to|from|into|for|with)$/;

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
const affirmed = (words: Word[]): Word[] => content(words).filter(({ key }) => !negations.has(key));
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

const TENSES = [
  [keysIn('is are am'), keysIn('was were')],
  [keysIn('has have had was were'), keysIn('can')],
] as const;

const tense: Check = (a, b) => {
  const only = (words: Word[], own: Set<string>, other: Set<string>): boolean =>
    words.some(({ key }) => own.has(key)) && !words.some(({ key }) => other.has(key));
  const isChanged = TENSES.some(([x, y]) => (only(a, x, y) && only(b, y, x)) || (only(b, x, y) && only(a, y, x)));
  return isChanged ? 'the tense changed' : undefined;
};

/** "In the box" and "on the box", or "to Oslo" and "from Oslo". */
const places: Check = (a, b) => {
  const [old = [], now = []] = [a, b].map((all) =>
    all
      .filter(({ key }) => !links.has(key))
      .flatMap((word, at, words) => (PLACE.test(word.key) && words[at + 1] ? [[word, words[at + 1] as Word]] : [])),
  );
  const lone = (own: Word[][], other: Word[][]): Word[][] => {
    const known = new Set(other.map((pair) => keys(pair).join()));
    return own.filter((pair) => !known.has(keys(pair).join()));
  };
  const come = new Map(lone(now, old).map((pair) => [pair[1]?.key, pair]));
  const gone = lone(old, now).find((pair) => come.has(pair[1]?.key));
  return gone && change('a word', gone, come.get(gone[1]?.key) ?? []);
};

/** "A reports to B" and "it is B who reports to A". */
const reversed: Check = (a, b) => {
  const triples = (all: Word[]): string[][] =>
    content(all).map(({ key }, at, words) => [words[at - 1]?.key ?? '', key, words[at + 1]?.key ?? '']);
  if (keys(a).includes('by') !== keys(b).includes('by')) return undefined;
  const middles = content(a);
  const forms = new Set(b.map(({ text }) => text));
  const others = new Set(triples(b).map(String));
  const own = new Set(triples(a).map(String));
  const turned = triples(a).findIndex((triple, at) => {
    const back = String(triple.toReversed());
    return triple.every(Boolean) && others.has(back) && !own.has(back) && forms.has(middles[at]?.text ?? '');
  });
  return turned < 0 ? undefined : `the words around ${quoted(middles.slice(turned, turned + 1))} changed places`;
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
  return undefined;
};

/** "Was paid by Bob" must be "Bob paid" in the other text, not "paid Bob". */
const passive: Check = (a, b) => {
  for (const [own, other] of [[a, b] as const, [b, a] as const]) {
    const others = keys(other);
    for (const [at, { key }] of own.entries()) {
      const verb = own[at - 1];
      if (key !== 'by' || !verb || !own.slice(Math.max(0, at - 3), at - 1).some((word) => links.has(word.key)))
        continue;
      const [agent] = content(own.slice(at, at + 5));
      const there = others.indexOf(verb.key);
      if (agent && there >= 0 && others[there + 1] !== 'by' && others.indexOf(agent.key) > there)
        return `the role of ${quoted([agent])} changed`;
    }
  }
  return undefined;
};

/** Events that are told in sequence must keep their order. */
const sequence: Check = (a, b) => {
  const order = (own: Word[], other: Word[]): string => {
    const known = new Set(keys(other));
    return [...new Set(keys(content(own)))].filter((key) => known.has(key)).join();
  };
  const isSequence = keys(a).includes('then') !== keys(b).includes('then');
  return isSequence && order(a, b) !== order(b, a) ? 'the order of events may have changed' : undefined;
};

const SIDES = [
  [keysIn('because since'), keysIn('so therefore')],
  [keysIn('i we'), keysIn('you')],
] as const;

/** With all else in place, "because" for "so" and "us" for "you" turn a statement round. */
const sides: Check = (a, b) => {
  if (a.length !== b.length) return undefined;
  const changed = a.flatMap((word, at) => (word.key === b[at]?.key ? [] : [[word, b[at] as Word] as const]));
  const [x, y] = changed.length === 1 ? (changed[0] ?? []) : [];
  if (!x || !y) return undefined;
  const isTurned = SIDES.some((row) => row.every((side) => side.has(x.key) !== side.has(y.key)));
  return isTurned ? change('a word', [x], [y]) : undefined;
};

/** A word may take another's place though both are elsewhere in the text, as in a list of states. */
const replaced: Check = (a, b) => {
  const parts = diffArrays(affirmed(a), affirmed(b), { comparator: (x, y) => x.key === y.key, maxEditLength: 2000 });
  if (!parts) return 'too much changed to check its facts';
  for (const [at, { value, removed }] of parts.entries()) {
    const next = parts[at + 1];
    if (removed && next?.added && value.length === 1 && next.value.length === 1)
      return change('a word', value, next.value);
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
  // No list of opposites is complete, so a word may give way only to a known synonym.
  inBoth('a word', ({ key }) => !filler.has(key) && !negations.has(key)),
  tense,
  places,
  reversed,
  roles,
  passive,
  sequence,
  sides,
  replaced,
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
