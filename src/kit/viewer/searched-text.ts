// The server searches and the page marks by the same pattern, in the same texts.
import { escapePattern } from '../../core/edit.js';
import type { Tool, ViewTurn } from './api.js';

const PUNCTUATION = /^[{}[\]:,]$/;
/** JSON inside JSON doubles each backslash, so a quote that is three deep has seven. */
const ESCAPE = String.raw`\\{0,7}`;
const SPACE = String.raw`(?:\s|\\{1,4}[nrt])`;

const charPattern = (char: string): string => (/["\\]/.test(char) ? ESCAPE : '') + escapePattern(char);

/** The words in any case, also as JSON escapes them or spaces them out. */
export function searchPattern(words: string): RegExp {
  const tokens = [...words.matchAll(/(\s*)(\S)/gu)];
  const parts = tokens.map(([, space, char = ''], index) => {
    const last = tokens[index - 1]?.[2];
    if (last === undefined) return charPattern(char);
    if (PUNCTUATION.test(last) || PUNCTUATION.test(char)) return `${SPACE}*${charPattern(char)}`;
    return (space ? `${SPACE}+` : '') + charPattern(char);
  });
  return new RegExp(parts.join(''), 'iu');
}

export const toolText = ({ definition }: Tool): string => JSON.stringify(definition, null, 2);

export const parametersText = ({ target, parameters }: ViewTurn): string | undefined =>
  parameters && (Object.keys(parameters).length ? `${target}\n${JSON.stringify(parameters, null, 2)}` : target);
