const FACTS: [string, RegExp][] = [
  ['a number', /-?\d+(?:[.,:]\d+)*/g],
  ['a negation', /\b(?:not|no|never|cannot)\b|n['’]t\b/gi],
];

/** Names what changed between two texts that embeddings would miss. */
export function changedFact(before: string, after: string): string | undefined {
  const found = FACTS.find(([, pattern]) => String(before.match(pattern)) !== String(after.match(pattern)));
  return found && `${found[0]} changed`;
}
