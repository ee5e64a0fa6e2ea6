import { lazy } from '../../core/lazy.js';

/** The words of WordNet, each between two spaces. */
const words = lazy<string>('#words');
/** A shorter draw is a word too often by chance. */
const MAY_BE_WORD = /^[A-Za-z]{6,24}$/;
const ENDINGS = [/$/, /s$/, /es$/, /d$/, /(?<=(.))\1ed$/, /ed$/, /ing$/, /ly$/];

/** `declined` has the form of an id of eight small letters and digits, but a draw is a word about once in a million. */
export function isEnglishWord(text: string): boolean {
  if (!MAY_BE_WORD.test(text) || /[a-z][A-Z]/.test(text)) return false;
  const stems = new Set(ENDINGS.map((ending) => text.toLowerCase().replace(ending, '')));
  return [...stems].some((stem) => words().includes(` ${stem} `));
}
