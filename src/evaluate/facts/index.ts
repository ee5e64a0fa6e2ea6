// Embeddings put "is" beside "is not" and 10 beside 100. These checks look for the changes that they miss.
import { ROLE_CHECKS } from './roles.js';
import { STATEMENT_CHECKS } from './statements.js';
import { vocabulary } from './vocabulary.js';
import { wordsOf } from './words.js';

const CHECKS = [...STATEMENT_CHECKS, vocabulary, ...ROLE_CHECKS];

const codeIn = (text: string): string =>
  String([...new Set(text.match(/```[\s\S]*?```|`[^`\n]+`|https?:\/\/\S*[\w/]/g))].sort());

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
