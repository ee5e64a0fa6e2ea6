import type Model from 'wink-eng-lite-web-model';
import type winkNLP from 'wink-nlp';
import type { ItsFunction, WinkMethods } from 'wink-nlp';
import { lazy } from '../../../../core/lazy.js';
import { clip } from '../../../../core/text.js';
import { CANONICAL, FILLER, NEGATIONS } from './english.js';
import { baseOf } from './thesaurus.js';

export interface Word {
  text: string;
  /** Its base form. */
  key: string;
  kind: 'number' | 'name' | 'noun' | 'verb' | 'quality' | 'preposition' | 'other';
  /** False for articles, pronouns, politeness and the like. */
  isContent: boolean;
  sentence: number;
}

/** Says what changed between two texts, or nothing. */
export type FactCheck = (a: Word[], b: Word[]) => string | undefined;

const KINDS: Record<string, Word['kind']> = {
  NOUN: 'noun',
  PROPN: 'noun',
  X: 'noun',
  VERB: 'verb',
  ADJ: 'quality',
  ADV: 'quality',
  ADP: 'preposition',
};

/** Unlike the tagger's own tokens, a path, a version or an identifier stays whole. */
const TOKEN =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|(?:(?<![\p{L}\d])-(?=\d))?[\p{L}\p{M}\d]+(?:(?:[._@/\\]+|(?<=\d)[,:](?=\d))[\p{L}\p{M}\d]+)*|[%<>=+−\p{Sc}\p{So}]|(?<=\w ?)\*(?= ?\d)|,/gu;

const PLAIN = /^(?:[a-z]{1,30}|,)$/i;

const [library, model] = [lazy<typeof winkNLP>('wink-nlp'), lazy<typeof Model>('wink-eng-lite-web-model')];
let tagger: WinkMethods | undefined;

function tagged(tokens: string[]): { lemma?: string; tag?: string }[] {
  tagger ??= library()(model(), ['pos']);
  // The tagger takes a capital at the start for a name, and is slow on a very long word.
  const plain = tokens.map((token, at) => {
    if (PLAIN.test(token)) return at ? token : token.toLowerCase();
    return /^\d/.test(token) ? '7' : 'Acme';
  });
  const read = tagger.readDoc(plain.join(' ')).tokens();
  // The tagger parts a few words, such as "gonna".
  if (read.length() !== tokens.length) return tokens.length > 1 ? tokens.flatMap((token) => tagged([token])) : [{}];
  const [lemmas, tags] = [read.out(tagger.its.lemma as ItsFunction<string>), read.out(tagger.its.pos)];
  return tokens.map((token, at) => ({ lemma: PLAIN.test(token) ? lemmas[at] : undefined, tag: tags[at] }));
}

const sentencesOf = (text: string): string[] =>
  text
    .normalize()
    .replaceAll('’', "'")
    .replace(/\b(?:can't|cannot)/gi, 'can not')
    .replace(/\bwon't/gi, 'will not')
    .replace(/n't\b/gi, ' not')
    .replace(/'(?:s|re|ve|ll|d|m)\b/gi, '')
    .replace(/\b(?:has|have) to\b/gi, 'must')
    .replace(/\b(?:after that|afterwards?)\b/gi, 'then')
    .replace(/\b([ap])\.m\./gi, '$1m')
    .replace(/(?<=\d)(?=[ap]m\b)/gi, ' ')
    .replace(/(?<=\d),(?=\d{3}\b)|(?<=\d)(?:st|nd|rd|th)\b/g, '')
    .split(/(?<=[.!?:;])\s+|[\n。]/);

function kindOf(key: string, isName: boolean, tag: string): Word['kind'] {
  if (/\d/.test(key)) return 'number';
  return isName ? 'name' : (KINDS[tag] ?? 'other');
}

export function wordsOf(text: string): Word[] {
  return sentencesOf(text).flatMap((own, sentence) => {
    const tokens = own.match(TOKEN) ?? [];
    return tagged(tokens).flatMap(({ lemma, tag = 'X' }, at): Word[] => {
      const text = tokens[at] as string;
      if (text === ',') return [];
      const form = (lemma ?? text).toLowerCase();
      const base = KINDS[tag] ? baseOf(form) : form;
      const key = CANONICAL.get(base) ?? base;
      const isName = /.[\p{Lu}._@/\\]/u.test(text) || (at > 0 && text !== 'I' && /^\p{Lu}/u.test(text));
      const kind = kindOf(key, isName, tag);
      const isContent = kind !== 'other' && kind !== 'preposition' && !FILLER.has(key) && !NEGATIONS.has(key);
      return [{ text, key, kind, isContent, sentence }];
    });
  });
}

export const keysOf = (words: Word[]): string[] => words.map(({ key }) => key);
export const contentOf = <T extends Word>(words: T[]): T[] => words.filter(({ isContent }) => isContent);

/** The words that `other` does not have. */
export function missing<T extends Word>(words: T[], other: Word[]): T[] {
  const known = new Set(other.flatMap(({ key, text }) => [key, text.toLowerCase()]));
  return words.filter(({ key, text }) => !known.has(key) && !known.has(text.toLowerCase()));
}

export const quoted = (words: Word[]): string =>
  words.length ? `"${clip(words.map(({ text }) => text).join(' '), 40)}"` : 'nothing';

export const change = (what: string, a: Word[], b: Word[]): string => `${what} changed: ${quoted(a)} → ${quoted(b)}`;
