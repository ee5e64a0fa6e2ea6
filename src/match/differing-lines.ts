/** Stands for equal lines, so that no pattern matches across them. */
const GAP = '…\n';

const lineEnd = (text: string, from: number): number => text.indexOf('\n', from) + 1 || text.length;

/** How many characters are equal from `i` in `a` and `j` in `b`. Slices are compared natively, unlike characters. */
function equalLength(a: string, i: number, b: string, j: number): number {
  const most = Math.min(a.length - i, b.length - j);
  if (a.length - i === b.length - j && a.slice(i) === b.slice(j)) return most;
  let length = 0;
  for (let step = 4096; step >= 1; step /= 8) {
    while (length + step <= most && a.slice(i + length, i + length + step) === b.slice(j + length, j + length + step))
      length += step;
  }
  return length;
}

/**
 * Two texts cut down to the lines in which they differ, taken line by line. Each run of equal lines goes to
 * `mayLeaveOut`, and stays in both unless that agrees.
 */
export function differingLines(a: string, b: string, mayLeaveOut: (lines: string) => boolean): [string, string] {
  let [x, y, i, j] = ['', '', 0, 0];
  while (i < a.length || j < b.length) {
    const same = a.slice(i, i + equalLength(a, i, b, j));
    const isRest = i + same.length === a.length && j + same.length === b.length;
    const lines = isRest ? same : same.slice(0, same.lastIndexOf('\n') + 1);
    const kept = lines && mayLeaveOut(lines) ? GAP : lines;
    const [from, to] = [i + lines.length, j + lines.length];
    [i, j] = [lineEnd(a, from), lineEnd(b, to)];
    x += kept + a.slice(from, i);
    y += kept + b.slice(to, j);
  }
  return [x, y];
}
