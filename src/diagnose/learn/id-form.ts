/** `Math.random().toString(36)` and base64 cursors are this much longer or shorter now and then. */
const SLACK = 3;
/** In the order that a form lists them. */
const SIGNS = [...'_+/=.:%-'];

function rangesOf(all: string): string {
  if (!/[g-zA-Z]/.test(all)) return 'a-f0-9';
  if (!/[a-zG-Z]/.test(all)) return 'A-F0-9';
  return `${/[A-Z]/.test(all) ? 'A-Z' : ''}${/[a-z]/.test(all) ? 'a-z' : ''}0-9`;
}

/** Signs that a few draws may not show: those of base64 and nanoid, and the `_` of Python's temp names. */
function likelySigns(ranges: string, length: number): string {
  if (ranges === 'A-Za-z0-9' && length >= 8) return '_+/-';
  return ranges === 'a-z0-9' && length === 8 ? '_' : '';
}

/** The form that covers a few draws of an id and the draws to come, as in `7 of a-f0-9`. `after` follows the id. */
export function idForm(values: readonly string[], after: string): string {
  const all = values.join('');
  const lengths = values.map(({ length }) => length);
  const [shortest, longest] = [Math.min(...lengths), Math.max(...lengths)];
  const ranges = rangesOf(all);
  const likely = likelySigns(ranges, shortest).replace(after[0] ?? '', '');
  const signs = SIGNS.filter((sign) => all.includes(sign) || likely.includes(sign)).join('');
  const mayVary = shortest < longest || all.includes('=') || (ranges === 'a-z0-9' && shortest >= 9 && longest <= 13);
  const length = mayVary ? `${Math.max(1, shortest - SLACK)}-${longest + SLACK}` : shortest;
  return `${length} of ${ranges}${signs}`;
}
