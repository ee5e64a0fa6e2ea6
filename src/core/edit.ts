export interface Span {
  start: number;
  end: number;
}

export interface Edit extends Span {
  text: string;
}

/** The edits must be in order and not overlap. */
export function applyEdits(text: string, edits: readonly Edit[]): string {
  let result = '';
  let done = 0;
  for (const edit of edits) {
    result += text.slice(done, edit.start) + edit.text;
    done = edit.end;
  }
  return edits.length ? result + text.slice(done) : text;
}

/** Puts spans in order and drops each that overlaps an earlier or longer one. */
export function disjoint<T extends Span>(spans: T[]): T[] {
  if (spans.length < 2) return spans;
  let reached = 0;
  return spans
    .sort((a, b) => a.start - b.start || b.end - a.end)
    .filter((span) => {
      if (span.start < reached) return false;
      reached = span.end;
      return true;
    });
}

/** Calls `found` for each match of a global pattern. Unlike `matchAll`, it does not copy the pattern. */
export function eachMatch(pattern: RegExp, text: string, found: (match: RegExpExecArray) => void): void {
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    if (!match[0]) pattern.lastIndex++;
    else found(match);
  }
}

/** With more candidates than this in 1,024 characters, the pattern's own search is faster. */
const MOST_TRIES = 16;

/**
 * `eachMatch` for a global pattern whose matches all begin with `lead`. `indexOf` is many times faster than a pattern's
 * search, so where `lead` is rare the pattern is tried only at those positions.
 */
export function scanner(
  lead: string,
  pattern: RegExp,
): (text: string, found: (match: RegExpExecArray) => void) => void {
  const sticky = new RegExp(pattern, pattern.flags.replace('g', 'y'));
  return (text, found) => {
    for (let at = text.indexOf(lead), tries = 0; at >= 0; at = text.indexOf(lead, at)) {
      const isDense = ++tries > MOST_TRIES * (1 + at / 1024);
      const chosen = isDense ? pattern : sticky;
      chosen.lastIndex = at;
      const match = chosen.exec(text);
      if (!match && isDense) return;
      at = match ? chosen.lastIndex : at + 1;
      if (match) found(match);
    }
  };
}

/** The spans of a match's groups, or of the whole match if it has none. The pattern needs the `d` flag. */
export function groupSpans(match: RegExpExecArray): Span[] {
  const all = (match.indices ?? []) as ([number, number] | undefined)[];
  return disjoint(
    all.slice(all.length > 1 ? 1 : 0).flatMap((pair) => (pair ? [{ start: pair[0], end: pair[1] }] : [])),
  );
}

/** The `groupSpans` of every match that are not empty, moved by `offset`. */
export function patternSpans(pattern: RegExp | undefined, text: string, offset = 0): Span[] {
  const spans: Span[] = [];
  if (!pattern) return spans;
  eachMatch(pattern, text, (match) => {
    for (const { start, end } of groupSpans(match))
      if (end > start) spans.push({ start: start + offset, end: end + offset });
  });
  return spans;
}

export function occurrences(text: string, literal: string): Span[] {
  const spans: Span[] = [];
  for (let start = text.indexOf(literal); start >= 0; start = text.indexOf(literal, start + literal.length)) {
    spans.push({ start, end: start + literal.length });
  }
  return spans;
}

/** True if no letter or digit comes just before `index`. An escape such as `\n` or `%20` is not a letter. */
export const startsWord = (text: string, index: number): boolean =>
  !/[A-Za-z0-9]/.test(text[index - 1] ?? '') ||
  /(?:\\[nrt]|\\u[0-9a-f]{4}|%[0-9A-F]{2}|\[[\d;]*m)$/i.test(text.slice(Math.max(0, index - 8), index));

export const endsWord = (text: string, index: number): boolean => !/[A-Za-z0-9]/.test(text[index] ?? '');

export const wordOccurrences = (text: string, word: string): Span[] =>
  occurrences(text, word).filter(({ start, end }) => startsWord(text, start) && endsWord(text, end));

export const escapePattern = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
