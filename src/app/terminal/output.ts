import { oneLine, printable } from '../../core/text.js';

/** GitHub Actions obeys `##[error]`, and Azure Pipelines `##vso[…]`, anywhere in a line. JSON keeps its value. */
const forLog = (text: string): string => `${printable(text).replace(/(?<=##(?:vso)?)\[/gi, '\\u005b')}\n`;

export const print = (text: string): void => void process.stdout.write(forLog(text));
export const tell = (text: string): void => void process.stderr.write(forLog(text));
export const printJson = (value: unknown): void => print(JSON.stringify(value, null, 2));

/** Prints nothing if there are no lines. */
export function printList(heading: string, lines: string[]): void {
  if (lines.length) print(`${[heading, ...lines].join('\n  ')}\n`);
}

/** Pulls each text only once stdout has taken the last, and stops if the pipe is closed. */
export async function printEach(texts: Iterable<string>): Promise<void> {
  for (const text of texts) {
    const fault = await new Promise((resolve) => process.stdout.write(forLog(text), resolve));
    if (fault) return;
  }
}

/** As `printJson`, for a list that may be longer than a string can be. */
export function printJsonList(items: Iterable<unknown>): Promise<void> {
  function* lines(): Generator<string> {
    let held: string | undefined;
    for (const item of items) {
      yield held ? `${held},` : '[';
      held = JSON.stringify([item], null, 2).slice('[\n'.length, -'\n]'.length);
    }
    yield held ? `${held}\n]` : '[]';
  }
  return printEach(lines());
}

const MOST_LISTED = 40;

/** The first 40 items, and a line such as `… and 12 more.` if there are others. */
export function firstOf<T>(items: readonly T[]): [first: T[], more: string[]] {
  const left = items.length - MOST_LISTED;
  const more = `… and ${left.toLocaleString('en-US')} more. For all of them, add --json.`;
  return [items.slice(0, MOST_LISTED), left > 0 ? [more] : []];
}

/** Each of the first items as text, then the line for the rest. */
export function listed<T>(items: readonly T[], textOf: (item: T) => string): string[] {
  const [first, more] = firstOf(items);
  return [...first.map(textOf), ...more];
}

export function table(cells: string[][]): string {
  const rows = cells.map((row) => row.map(oneLine));
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}
