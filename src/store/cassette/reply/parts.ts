// Names what is new in every recording, such as ids, and what several frames repeat. Each is then stored once, and the
// templates stay as they are when a test is recorded again.
import type { Edit, Span } from '../../../core/edit.js';
import { addTo, grouped } from '../../../core/grouped.js';
import { sharedStart } from '../../../core/shared-start.js';
import { valueAfter } from '../../../wire/json-literals.js';
import type { FrameRun } from './frame-runs.js';
import type { Names } from './named-texts.js';
import { hole } from './stored-frames.js';

const SHORTEST_REPEATED = 60;
/** A list of things, each with its id, is no easier to read with them taken out. */
const MOST_FRESH = 40;
const FRESH_KEY =
  /(?:^|_)id$|[a-z]Id$|^created$|_at$|_duration$|_count$|[sS]ignature$|^encrypted_|fingerprint$|^(?:obfuscation|p|padding)$/;
const USAGE_KEY = /^(?:usage|usageMetadata|metrics)$/;
/** The Responses API sends the request's own back, in three frames of every stream. */
export const ECHOED_KEY = /^(?:instructions|tools)\d*$/;

interface Candidate extends Span {
  run: FrameRun;
  key: string;
}

const spellingOf = ({ run, start, end }: Candidate): string => run.frame.slice(start, end);
const isLong = ({ start, end }: Span): boolean => end - start >= SHORTEST_REPEATED;

/** The start that all frames but short ones such as `[DONE]` share, as far as their first hole. */
function sharedStarts(runs: FrameRun[], holes: Map<FrameRun, Edit[]>): Candidate[] {
  const long = runs.filter(({ frame }) => frame.length >= SHORTEST_REPEATED);
  const end = long.reduce((shortest, run) => {
    const firstHole = (holes.get(run) ?? []).reduce((least, { start }) => Math.min(least, start), shortest);
    return Math.min(firstHole, sharedStart(run.frame, long[0]?.frame ?? ''));
  }, Number.POSITIVE_INFINITY);
  // It ends between two fields, so that the templates can still be read.
  const atComma = (long[0]?.frame.lastIndexOf(',"', end - 2) ?? -1) + 1;
  return long.length > 1 ? long.map((run) => ({ run, key: 'start', start: 0, end: atComma })).filter(isLong) : [];
}

const valuesAfter = (runs: FrameRun[], key: RegExp): Candidate[] =>
  runs.flatMap((run) =>
    run.literals.flatMap((literal) => {
      const span = literal.isKey && key.test(literal.value) && valueAfter(run.frame, literal);
      return span ? { ...span, run, key: literal.value } : [];
    }),
  );

/** `holes` has those of the texts and values. It and `parts` get those of the parts. */
export function addParts(
  runs: FrameRun[],
  holes: Map<FrameRun, Edit[]>,
  parts: Map<string, string>,
  names: Names,
): void {
  const isFree = ({ run, start, end }: Candidate): boolean =>
    !holes.get(run)?.some((other) => other.start === start || (other.start < end && start < other.end));
  const take = (candidates: Candidate[], fewest: number): void => {
    // Equal counts under two keys are equal by chance.
    const identityOf = (each: Candidate): string =>
      (each.end - each.start < 8 ? `${each.key} ` : ' ') + spellingOf(each);
    for (const same of grouped(candidates, identityOf).values()) {
      const free = same.filter(isFree);
      if (!free[0] || free.length < fewest) continue;
      const name = names.take(free[0].key);
      parts.set(name, spellingOf(free[0]));
      for (const { run, start, end } of free) addTo(holes, run, { start, end, text: hole(name) });
    }
  };
  take(sharedStarts(runs, holes), 1);
  take([...valuesAfter(runs, ECHOED_KEY).filter(isLong), ...valuesAfter(runs, USAGE_KEY)], 1);
  const scalars = runs.flatMap((run) => run.columns.map(({ start, end, key }) => ({ run, start, end, key })));
  const fresh = scalars.filter(({ key, start, end }) => end > start && FRESH_KEY.test(key));
  if (new Set(fresh.map(spellingOf)).size <= MOST_FRESH) take(fresh, 1);
  if (runs.length > 1) take(scalars.filter(isLong), 2);
}
