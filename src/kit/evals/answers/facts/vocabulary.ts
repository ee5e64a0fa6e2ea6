// A paraphrase uses other words. These checks tell a word that has a counterpart from one that says something new.

import { grouped } from '../../../../core/grouped.js';
import { sharedStart } from '../../../../core/shared-start.js';
import { NEGATIONS, RIVALS, SYNONYMS } from './english.js';
import { areKin, areOpposites, areSynonyms, isEnglish, type Meaning, meaningOf } from './thesaurus.js';
import { change, contentOf, type FactCheck, keysOf, missing, type Word } from './words.js';

type DefinedWord = Word & { meaning: Meaning };

interface TextVocabulary {
  words: DefinedWord[];
  /** Those that the other text lacks. */
  own: DefinedWord[];
  /** Of those, the ones that carry a fact and have no counterpart. */
  unexplained: DefinedWord[];
}

/** Past this many other words or sentences, the texts are too far apart for these checks to mean anything. */
const MOST_CHANGES = 300;
const TOO_MUCH = 'too much changed to check its facts';
/** A sentence is a new statement if this share of its content has no counterpart. */
const NEW_SHARE = 0.6;

const SAME = [...SYNONYMS, ...RIVALS.flat()];

const withMeanings = (words: Word[]): DefinedWord[] =>
  words.map((word, at) => {
    const phrases = [`${words[at - 1]?.key}_${word.key}`, `${word.key}_${words[at + 1]?.key}`];
    return { ...word, meaning: meaningOf([word.key, word.text.toLowerCase(), ...phrases]) };
  });

const negates = (a: string, b: string): boolean =>
  a.endsWith(b) && /^(?:un|in|im|il|ir|dis|non|de)$/.test(a.slice(0, -b.length));
const opposed = (x: DefinedWord, y: DefinedWord): boolean =>
  negates(x.key, y.key) || negates(y.key, x.key) || areOpposites(x.meaning, y.meaning);

const derives = (a: string, b: string): boolean =>
  b.length > 3 && a.startsWith(b.replace(/[ey]$/, '')) && a.length - b.length < 6 && !a.endsWith('less');

const alike = (x: DefinedWord, y: DefinedWord): boolean =>
  x.key === y.key ||
  derives(x.key, y.key) ||
  derives(y.key, x.key) ||
  areSynonyms(x.meaning, y.meaning) ||
  SAME.some((group) => group.includes(x.key) && group.includes(y.key));

function sideOf(words: DefinedWord[], other: DefinedWord[]): TextVocabulary {
  const own = missing(words, other).filter(({ key }) => !NEGATIONS.has(key));
  const distinct = [...new Map(other.map((word) => [word.key, word])).values()];
  const hasCounterpart = (x: DefinedWord): boolean =>
    distinct.some((y) => alike(x, y) || (x.kind === y.kind && areKin(x.meaning, y.meaning)));
  return { words, own, unexplained: contentOf(own).filter((x) => x.kind !== 'number' && !hasCounterpart(x)) };
}

function opposite(a: TextVocabulary, b: TextVocabulary): string | undefined {
  for (const x of a.own) {
    const y = b.own.find((each) => (x.kind === each.kind || (x.isContent && each.isContent)) && opposed(x, each));
    if (y && !b.own.some((each) => each !== y && alike(x, each))) return change('a word', [x], [y]);
  }
  return undefined;
}

/** Each text has a thing, a quality or an action that the other lacks. */
function replaced(a: TextVocabulary, b: TextVocabulary): string | undefined {
  for (const kind of ['noun', 'quality', 'verb']) {
    const [x = [], y = []] = [a, b].map(({ unexplained }) => unexplained.filter((word) => word.kind === kind));
    if (x.length && y.length) return change('a word', x, y);
  }
  return undefined;
}

/** A new statement, a new member of a list, or a new word that narrows a thing, as in "our former office". */
function addition({ words, own, unexplained }: TextVocabulary): DefinedWord[] | undefined {
  for (const word of unexplained) {
    const [fresh = [], whole = []] = [unexplained, contentOf(words)].map((list) =>
      list.filter(({ sentence }) => sentence === word.sentence),
    );
    if (fresh.length > 1 && fresh.length >= whole.length * NEW_SHARE) return fresh;
    const at = words.indexOf(word);
    const next = words[at + 1];
    const narrows =
      word.kind !== 'verb' &&
      next?.isContent &&
      next.kind !== 'verb' &&
      next.sentence === word.sentence &&
      !own.includes(next);
    const isListed =
      word.kind === 'noun' &&
      words.slice(Math.max(0, at - 2), at + 2).some((each) => each.key === 'and' && own.includes(each));
    if (narrows || isListed) return [word];
  }
  return undefined;
}

function added(a: TextVocabulary, b: TextVocabulary): string | undefined {
  const [x, y] = [contentOf(a.own), contentOf(b.own)];
  const isLonger = (own: DefinedWord[], other: DefinedWord[]): boolean => own.length >= 2 + 2 * other.length;
  if (isLonger(x, y) || isLonger(y, x)) return change('a statement', x, y);
  const [gone, come] = [addition(a), addition(b)];
  return gone || come ? change('a word', gone ?? [], come ?? []) : undefined;
}

/** Each sentence by its keys, without articles and negations. */
function sentencesIn(words: DefinedWord[]): Map<string, DefinedWord[]> {
  const kept = words.filter(({ key }) => !/^(?:an?|the)$/.test(key) && !NEGATIONS.has(key));
  const sentences = [...grouped(kept, ({ sentence }) => sentence).values()];
  return new Map(sentences.map((sentence) => [keysOf(sentence).join(' '), sentence]));
}

/** The sentences that the other text does not have word for word. */
function changedSentences(own: TextVocabulary, other: TextVocabulary): DefinedWord[][] {
  const others = sentencesIn(other.words);
  return [...sentencesIn(own.words)].flatMap(([keys, words]) => (others.has(keys) ? [] : [words]));
}

/** With the rest of its sentence in place, a word may give way only to a synonym, and none may come or go. */
function edited(a: TextVocabulary, b: TextVocabulary): string | undefined {
  const [old, now] = [changedSentences(a, b), changedSentences(b, a)];
  if (old.length + now.length > MOST_CHANGES) return TOO_MUCH;
  const lacks = (own: DefinedWord[], other: DefinedWord[]): boolean =>
    contentOf(own).some((word) => !other.some((each) => alike(word, each)));
  for (const x of old) {
    for (const y of now) {
      const start = sharedStart(keysOf(x), keysOf(y));
      const end = sharedStart(keysOf(x.slice(start)).reverse(), keysOf(y.slice(start)).reverse());
      const [gone, come] = [x.slice(start, x.length - end), y.slice(start, y.length - end)];
      if (Math.max(gone.length, come.length) > Math.min(3, start + end)) continue;
      const isSwap = gone.length === 1 && come.length === 1 && !alike(gone[0] as DefinedWord, come[0] as DefinedWord);
      if (isSwap || lacks(gone, come) || lacks(come, gone)) return change('a word', gone, come);
    }
  }
  return undefined;
}

/** The thesaurus is English, so in code and other languages every word counts. */
function isForeign(words: Word[]): boolean {
  const unknown = contentOf(words).filter(({ key, kind }) => kind !== 'name' && kind !== 'number' && !isEnglish(key));
  return unknown.length > words.length / 4;
}

export const vocabulary: FactCheck = (before, after) => {
  if (keysOf(before).join() === keysOf(after).join()) return undefined;
  if (isForeign(before) || isForeign(after)) return 'the words differ, and only English prose can be checked for facts';
  if (missing(before, after).length + missing(after, before).length > MOST_CHANGES) return TOO_MUCH;
  const [old, now] = [withMeanings(before), withMeanings(after)];
  const [a, b] = [sideOf(old, now), sideOf(now, old)];
  return opposite(a, b) ?? edited(a, b) ?? replaced(a, b) ?? added(a, b);
};
