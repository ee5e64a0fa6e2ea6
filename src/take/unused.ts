import path from 'node:path';
import { hasTraffic, MCP, type Recording } from '../core/exchange.js';
import { shown } from '../core/files.js';
import { isNamedAfter } from '../store/cassette/name.js';
import { keepSupport } from '../trajectory/support.js';
import type { Take } from './take.js';

const shownFile = ({ run, index }: Take, file: string): string => shown(path.join(run.store.dir, index.cassette, file));

/** Removes recordings of one file, and names them in the report. */
export function dropRecordings(take: Take, file: string, ids: string[]): void {
  if (!ids.length) return;
  take.run.store.commit({ cassette: take.index.cassette, file, drop: ids });
  take.tally.noteDropped(shownFile(take, file), ids.length);
}

/** True if it means anything that the take left a recording unused. */
function isTelling({ test, cassette, result, repeats, tally, recorder }: Take): boolean {
  if (!repeats.isOnePass || tally.counts.missed || tally.errors.size || tally.unrecorded.size) return false;
  // A whole command is often run with a filter, so there only a new recording hints that an old one is replaced.
  if (!test) return (result ?? 'passed') === 'passed' && recorder.hasWritten;
  return result === 'passed' && hasTraffic(tally) && isNamedAfter(cassette, test.title);
}

/**
 * Lists the recordings that a take which may record did not use. Only `record` drops them: in `auto` they may be for
 * another model, or for a step that a cache or a script answered this time.
 */
export function reviewUnused(take: Take): void {
  const { index, cursors, modes, tally } = take;
  if (!modes.some((mode) => mode === 'auto' || mode === 'record') || !isTelling(take)) return;
  const mayDrop = take.result === 'passed' && take.recorder.hasWritten;
  const modeOf = ({ request }: Recording): string => take.modeOf(request.route, request.method === MCP);
  for (const file of take.run.store.files(index.cassette)) {
    const entries = index.entriesOf(file);
    const recordings: Recording[] = entries.map(({ recording }) => recording);
    const needed = cursors.usedAmong(entries);
    const unneededIn = (...some: string[]): string[] => {
      const kept = new Set(recordings.filter((each) => needed.has(each) || !some.includes(modeOf(each))));
      keepSupport(recordings, kept);
      return recordings.flatMap((recording) => (kept.has(recording) ? [] : recording.id));
    };
    const drop = mayDrop ? unneededIn('record') : [];
    const left = unneededIn('record', 'auto').length - drop.length;
    dropRecordings(take, file, drop);
    if (left) tally.noteUnused(shownFile(take, file), left);
  }
}
