import { eachMatch, type Span } from './edit.js';

/** What stands for a secret. Its characters need no escaping in JSON, a URL or a shell. */
export const PLACEHOLDER = /REDACTED__[A-Za-z0-9]+(?:_[A-Za-z0-9]+)*__/g;

export function findPlaceholders(text: string): Span[] {
  const spans: Span[] = [];
  if (text.includes('REDACTED__'))
    eachMatch(PLACEHOLDER, text, ({ 0: found, index }) => spans.push({ start: index, end: index + found.length }));
  return spans;
}
