// Reads Princeton's WordNet, as scripts/build-thesaurus.mjs reduces it. A sense is a number.
import { lazy } from '../../../../core/lazy.js';

type SenseLinks = Record<number, number[]>;
const wordnet = lazy<{ words: Record<string, number[]>; near: SenseLinks; broader: SenseLinks; opposite: SenseLinks }>(
  '#thesaurus',
);

export interface Meaning {
  senses: number[];
  /** Its senses with those of like or derived words, as "safely" is to "safe". */
  near: number[];
  broader: number[];
  opposite: number[];
  nearOpposite: number[];
}

export const isEnglish = (word: string): boolean => Object.hasOwn(wordnet().words, word);

/** The base of a form that the tagger left as it was, such as "chased". */
export const baseOf = (word: string): string =>
  [
    word.replace(/(?<=...e)d$/, ''),
    word,
    word.replace(/s$/, ''),
    word.replace(/(?:es|ed|ing)$/, ''),
    word.replace(/ing$/, 'e'),
  ].find(isEnglish) ?? word;

/** `forms` are the spellings under which a word may be listed. */
export function meaningOf(forms: string[]): Meaning {
  const { words, near, broader, opposite } = wordnet();
  const follow = (from: number[], links: SenseLinks): number[] => from.flatMap((sense) => links[sense] ?? []);
  const senses = [...new Set(forms)].filter(isEnglish).flatMap((form) => words[form] ?? []);
  const around = [...senses, ...follow(senses, near)];
  return {
    senses,
    near: around,
    broader: follow(senses, broader),
    opposite: follow(senses, opposite),
    nearOpposite: follow(around, opposite),
  };
}

const meet = (a: number[], b: number[]): boolean => a.some((sense) => b.includes(sense));

export const areSynonyms = (a: Meaning, b: Meaning): boolean => meet(a.near, b.senses) || meet(a.senses, b.near);

/** One is a kind of the other, as "bag" is of "luggage". */
export const areKin = (a: Meaning, b: Meaning): boolean => meet(a.broader, b.senses) || meet(a.senses, b.broader);

export const areOpposites = (a: Meaning, b: Meaning): boolean =>
  (meet(a.opposite, b.near) || meet(a.nearOpposite, b.senses)) && !meet(a.senses, b.senses);
