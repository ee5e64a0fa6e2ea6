// How today's requests differ from imported ones, grouped so that a whole suite can be reviewed at once.
import { grouped } from '../../core/grouped.js';
import { oneLine, plural } from '../../core/text.js';
import type { Redactor } from '../../redact/redactor.js';
import type { Entry } from '../../take/entry.js';
import type { Difference } from '../differences.js';
import { placeWords } from '../place-words.js';

/** One difference of one request. */
export interface Drift {
  cassette: string;
  /** With no turn, as a change comes again in each later turn. */
  place: string;
  /** Equal for equal changes. */
  change: string;
  lines: string[];
}

export function driftOf({ cassette, print }: Entry, differences: Difference[], redactor: Redactor): Drift[] {
  const all = differences.flatMap(({ patch, change, excerpts }) => {
    const lines = excerpts.flatMap(({ recorded, present }) => [
      ...(recorded === undefined ? [] : [`- ${recorded}`]),
      ...(present === undefined ? [] : [`+ ${present}`]),
    ]);
    const place = redactor.text(placeWords(patch, print).place.replace(/, turn \d+/, ''));
    return lines.length ? { cassette, place, change, lines: lines.map((line) => redactor.text(line)) } : [];
  });
  const unplaced = { cassette, place: 'only how its times or ids relate', change: '', lines: [] };
  const distinct = new Map(all.map((each) => [`${each.place} ${each.change}`, each]));
  return all.length ? [...distinct.values()] : [unplaced];
}

const largestFirst = (drift: Drift[], keyOf: (each: Drift) => string): [Drift, ...Drift[]][] =>
  [...grouped(drift, keyOf).values()].sort((a, b) => b.length - a.length) as [Drift, ...Drift[]][];

/** Every distinct change under its place, the most common first. */
export function driftText(drift: Drift[]): string {
  const lines = largestFirst(drift, ({ place }) => place).flatMap((atPlace) => [
    atPlace[0].place,
    ...largestFirst(atPlace, ({ change }) => change).flatMap((equal) => {
      const others = new Set(equal.map(({ cassette }) => cassette)).size - 1;
      const where = `"${equal[0].cassette}"${others ? ` and ${plural(others, 'other cassette')}` : ''}`;
      return [`  ${plural(equal.length, 'request')} in ${where}`, ...equal[0].lines.map((line) => `    ${line}`)];
    }),
  ]);
  return lines.map(oneLine).join('\n');
}
