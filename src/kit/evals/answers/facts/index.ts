// Embeddings put "is" beside "is not" and 10 beside 100. These checks look for the changes that they miss.
import { ROLE_CHECKS } from './roles.js';
import { numbers, STATEMENT_CHECKS } from './statements.js';
import { vocabulary } from './vocabulary.js';
import { wordsOf } from './words.js';

const CHECKS = [numbers, ...STATEMENT_CHECKS, vocabulary, ...ROLE_CHECKS];

const codeIn = (text: string): string =>
  String([...new Set(text.match(/```[\s\S]*?```|`[^`\n]+`|https?:\/\/\S*[\w/]/g))].sort());

export interface ChangedFact {
  summary: string;
  /** Code and numbers can be compared exactly. The other checks may take a free paraphrase for a change. */
  isCertain: boolean;
}

/** Says what may have changed between two texts, however close their embeddings are. */
export function changedFact(before: string, after: string): ChangedFact | undefined {
  if (codeIn(before) !== codeIn(after)) return { summary: 'code or a link changed', isCertain: true };
  const [a, b] = [wordsOf(before), wordsOf(after)];
  for (const check of CHECKS) {
    const summary = check(a, b);
    if (summary) return { summary, isCertain: check === numbers };
  }
  return undefined;
}
