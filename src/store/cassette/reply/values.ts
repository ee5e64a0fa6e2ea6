// Lists the values, other than texts, that differ from frame to frame: timestamps, counts and padding.
import type { Edit } from '../../../core/edit.js';
import { addTo, grouped } from '../../../core/grouped.js';
import { sharedStart } from '../../../core/shared-start.js';
import { type Column, type FrameRun, type Source, spellingsOf } from './frame-runs.js';
import type { Names } from './named-texts.js';
import { hole, POSITION } from './stored-frames.js';

const SHORTEST_PREFIX = 6;

const isPosition = ({ position }: FrameRun, { key, literal, spellings }: Column): boolean =>
  key === 'sequence_number' && !literal && spellings.every((spelling, row) => spelling === String(position + row));

const varies = ({ column: { spellings } }: Source[number]): boolean => spellings.some((each) => each !== spellings[0]);

/** Gives a list for each key whose value differs within some run. `holes` and `parts` get what stands for them. */
export function valuesIn(
  runs: FrameRun[],
  holes: Map<FrameRun, Edit[]>,
  parts: Map<string, string>,
  names: Names,
): Map<string, string[]> {
  const free: Source = [];
  for (const run of runs) {
    const named = new Set(holes.get(run)?.map(({ start }) => start));
    for (const column of run.columns) {
      if (named.has(column.start)) continue;
      if (isPosition(run, column)) addTo(holes, run, { start: column.start, end: column.end, text: hole(POSITION) });
      else free.push({ run, column });
    }
  }
  const values = new Map<string, string[]>();
  const keys = new Set(free.filter(varies).map(({ column }) => column.key));
  // A value that one run repeats is not listed again for each of its frames.
  const listed = free.filter((each) => keys.has(each.column.key) && (each.run.times < 3 || varies(each)));
  for (const [key, source] of grouped(listed, ({ column }) => column.key)) {
    const all = spellingsOf(source);
    const [first = ''] = all;
    // Timestamps begin alike.
    const shared = all.reduce((least, spelling) => Math.min(least, sharedStart(first, spelling)), first.length);
    const prefix = shared >= SHORTEST_PREFIX ? names.take(key) : undefined;
    const name = names.take(key);
    if (prefix) parts.set(prefix, first.slice(0, shared));
    values.set(name, prefix ? all.map((spelling) => spelling.slice(shared)) : all);
    const text = (prefix ? hole(prefix) : '') + hole(name);
    for (const { run, column } of source) addTo(holes, run, { start: column.start, end: column.end, text });
  }
  return values;
}
