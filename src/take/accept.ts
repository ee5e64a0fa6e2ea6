import type { Folders } from '../core/exchange.js';
import type { Patch } from '../match/differences.js';
import { fits, patched } from '../match/patch.js';
import { placeWords } from '../match/place-words.js';
import type { Change } from '../store/change.js';
import type { Entry } from './cassette-index.js';
import type { Repair } from './diagnosis.js';
import type { Studio } from './studio.js';

export interface Accepted {
  changes: Change[];
  /** Repairs whose recording is no longer as it was when the request missed. */
  outdated: number;
}

/** New text may name this machine's folders, so they become further spellings of the recording's own. */
function withSpellings(own: Folders, more: Folders): Folders {
  const kinds = Object.keys({ ...own, ...more }) as (keyof Folders)[];
  return Object.fromEntries(kinds.map((kind) => [kind, [...new Set([...(own[kind] ?? []), ...(more[kind] ?? [])])]]));
}

/**
 * Works out the changes to stored requests that make them match what was sent. A changed message is carried into the
 * later turns of its trajectory; a changed system prompt or tool into every recording of the cassette that has it.
 * Recordings in `replayed` still match as they are, and stay.
 */
export function accept(studio: Studio, repairs: readonly Repair[], replayed: ReadonlySet<string>): Accepted {
  const plans = new Map<Entry, { patches: Patch[]; folders: Folders; isOwn: boolean }>();
  let outdated = 0;
  for (const { cassette, file, id, exact, patches, folders } of repairs) {
    const index = studio.index(cassette);
    index.loadAll();
    const model = index.entriesOf(file).find(({ recording, print }) => recording.id === id && print.exact === exact);
    if (!model) outdated++;
    if (!model) continue;
    const isSetup = patches.map((patch) => placeWords(patch, model.print).topic === 'setup');
    for (const entry of index.entries()) {
      const isOwn = entry === model;
      if (!isOwn && (replayed.has(entry.key) || plans.has(entry))) continue;
      const fitting = patches.filter(
        (patch, at) => (isSetup[at] || entry.file === file) && fits(patch, entry.print, model.print),
      );
      if (fitting.length && !plans.get(entry)?.isOwn) plans.set(entry, { patches: fitting, folders, isOwn });
    }
  }
  const acceptedAt = new Date().toISOString();
  const changes = [...plans].map(([{ cassette, file, recording, print, world }, { patches, folders }]) => {
    const request = patched(print, patches, studio.fingerprinter);
    const addsPath = /[\\/]/.test(JSON.stringify(patches));
    const moved = { ...world, folders: addsPath ? withSpellings(world.folders, folders) : world.folders };
    return { cassette, file, put: studio.redactor.recording({ ...recording, request, world: moved, acceptedAt }) };
  });
  return { changes, outdated };
}
