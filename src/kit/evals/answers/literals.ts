const startOf = (text: string, at: number): number => text.charCodeAt(at) * 65_536 + text.charCodeAt(at + 1);

/**
 * Gives a search for any of `values`, each of two characters or more; at one place the longest wins. A regular
 * expression would try each value in turn, and one tool result can hold thousands of ids.
 */
export function searchFor(values: readonly string[]): (text: string) => { start: number; end: number; text: string }[] {
  const all = new Set(values);
  const starts = new Set(values.map((value) => startOf(value, 0)));
  const lengths = [...new Set(values.map(({ length }) => length))].sort((a, b) => b - a);
  return (text) => {
    const found = [];
    for (let start = 0; start < text.length - 1; start++) {
      if (!starts.has(startOf(text, start))) continue;
      const value = lengths.map((length) => text.slice(start, start + length)).find((each) => all.has(each));
      if (!value) continue;
      found.push({ start, end: start + value.length, text: value });
      start += value.length - 1;
    }
    return found;
  };
}
