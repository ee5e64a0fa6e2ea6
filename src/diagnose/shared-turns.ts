// Conversations that begin alike get their first answers in the recorded order. If only the second test runs, it gets
// the first one's answer, and its next request looks like an edit of the first one's.
import { Bindings } from '../match/bindings.js';
import { Comparison, type Side } from '../match/comparison.js';
import type { Entry } from '../take/entry.js';
import type { Take } from '../take/take.js';
import { EQUAL_AND_PARALLEL, wereParallel } from './equal-parallel.js';
import { continues, differsOnlyInAnswers } from './nearest.js';
import { turnOf } from './place-words.js';

const BEGIN_ALIKE =
  'Tests that begin alike and share a cassette replay only together and in their recorded order. ' +
  'Give each a cassette of its own';

export const matches = (a: Side, b: Side): boolean =>
  a.print.shape === b.print.shape && new Comparison(a, b, new Bindings()).all();

/** Finds the earliest turn of this conversation that was replayed and has several recordings in `nearest`'s file. */
export function sharedTurn({ index, cursors }: Take, asked: Side, nearest: Entry): Entry[] {
  for (const entry of index.entriesOf(nearest.file)) {
    const alike = index.alike(entry.print);
    if (alike.length < 2 || !cursors.usesOf(entry) || !continues(asked.print, entry.print)) continue;
    const equal = alike.filter((other) => other.file === entry.file && matches(other, entry));
    if (equal.length > 1) return equal;
  }
  return [];
}

/** The recording that the request would match had it got another answer in the shared turn, with an explanation. */
export function crossing(take: Take, asked: Side, shared: Entry[]): { entry: Entry; detail: string } | undefined {
  const [first] = shared;
  const entry = first && take.index.entriesOf(first.file).find(({ print }) => differsOnlyInAnswers(print, asked.print));
  if (!entry) return undefined;
  const detail =
    `turn ${turnOf(first.print)} was recorded ${shared.length} times with different answers, and this conversation got ` +
    `another one's. ${wereParallel(shared) ? EQUAL_AND_PARALLEL : BEGIN_ALIKE}`;
  return { entry, detail };
}
