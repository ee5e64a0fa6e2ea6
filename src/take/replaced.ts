import { MCP, type Recording } from '../core/exchange.js';
import type { Change } from '../store/change.js';
import type { Take } from './take.js';

/** Of one file's recordings, those that are not needed and that no needed one names, as MCP recordings do. */
export function unneeded<T extends Recording>(recordings: readonly T[], isNeeded: (recording: T) => boolean): T[] {
  const byId = new Map(recordings.map((recording) => [recording.id, recording]));
  const kept = new Set(recordings.filter(isNeeded));
  for (const { channel } of kept) {
    for (const id of [...(channel?.after ?? []), channel?.since, channel?.answers]) {
      const named = id && byId.get(id);
      if (named) kept.add(named);
    }
  }
  return recordings.filter((recording) => !kept.has(recording));
}

/** The changes that drop what a passed test's new recordings have replaced. */
export function droppingReplaced(take: Take): Change[] {
  const { index, cursors, tally } = take;
  const isWhole = take.result === 'passed' && !tally.counts.missed && !tally.errors.size && !tally.unrecorded.size;
  if (!isWhole || !take.recorder.hasWritten) return [];
  return take.studio.store.files(index.cassette).flatMap((file) => {
    const entries = index.entriesOf(file);
    const used = new Set<Recording>(entries.flatMap((entry) => (cursors.usesOf(entry) ? entry.recording : [])));
    const isNeeded = (recording: Recording): boolean => {
      const { route, method } = recording.request;
      return used.has(recording) || !['auto', 'record'].includes(take.modeOf(route, method === MCP));
    };
    const drop = unneeded(
      entries.map(({ recording }) => recording),
      isNeeded,
    ).map(({ id }) => id);
    return drop.length ? [{ cassette: index.cassette, file, drop }] : [];
  });
}
