import { isNamedAfter } from '../cassette/name.js';
import { MCP, type Recording } from '../core/exchange.js';
import { MODE_TABLE } from '../core/mode-table.js';
import type { Change } from '../store/change.js';
import { keepSupport } from '../trajectory/support.js';
import type { Take } from './take.js';

/** The changes that drop what a passed test's new recordings have replaced. */
export function droppingReplaced(take: Take): Change[] {
  const { index, cursors, tally } = take;
  const isWhole = take.result === 'passed' && !tally.counts.missed && !tally.errors.size && !tally.unrecorded.size;
  const mayBeOthers = take.test && !isNamedAfter(take.cassette, take.test.title);
  if (!isWhole || mayBeOthers || !take.recorder.hasWritten) return [];
  return take.studio.store.files(index.cassette).flatMap((file) => {
    const entries = index.entriesOf(file);
    const used = new Set<Recording>(entries.flatMap((entry) => (cursors.usesOf(entry) ? entry.recording : [])));
    const isNeeded = (recording: Recording): boolean => {
      const { route, method } = recording.request;
      return used.has(recording) || !MODE_TABLE[take.modeOf(route, method === MCP)].saves;
    };
    const recordings = entries.map(({ recording }) => recording);
    const kept = new Set<Recording>(recordings.filter(isNeeded));
    keepSupport(recordings, kept);
    const drop = recordings.flatMap((recording) => (kept.has(recording) ? [] : recording.id));
    return drop.length ? [{ cassette: index.cassette, file, drop }] : [];
  });
}
