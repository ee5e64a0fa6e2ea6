import { readNoise } from '../../../app/config/noise-file.js';
import { RepriseError } from '../../../core/error.js';
import { type Recording, targetOf } from '../../../core/exchange.js';
import { clip } from '../../../core/text.js';
import { requestReader } from '../../../dialects/transcript.js';
import type { Rule } from '../../../match/rules.js';
import type { StoredTrajectory } from '../../../store/store.js';
import type { Run } from '../../../take/run.js';
import { type CassetteSummary, summaryOf } from '../../../trajectory/summary.js';
import type { CassetteRow, NoiseEntry, Raw, TrajectoryRow, Turns } from '../api.js';
import { CassetteReader } from './cassette-reader.js';
import { compared } from './comparison.js';
import { forkCommand } from './fork-command.js';
import { imageAnswer } from './images.js';
import { countIn, type Endpoints, json, needed, pageOf, type Query } from './reply.js';
import { CassetteSearch } from './search.js';
import { type TrajectoryView, together, viewTurns } from './turns.js';

/** How many files a page of cassettes reads for its sums, and one cassette for its turns. */
const MOST_SUMMED = 1000;
const MOST_VIEWED = 300;
const LONGEST_SEARCH = 500;

export function cassetteEndpoints({ store, redactor }: Run, cwd: string): Endpoints {
  const reader = new CassetteReader(store);
  const search = new CassetteSearch(reader, redactor);
  const viewed = new WeakMap<readonly Recording[], TrajectoryView>();
  const redacted = (texts: string[]): string[] => texts.map((text) => redactor.text(text));

  function sumsOf(files: StoredTrajectory[]): CassetteSummary {
    const sums = summaryOf(files);
    return { ...sums, models: redacted(sums.models), damaged: redacted(sums.damaged) };
  }

  function noiseEntryOf({ tool, place, ...rule }: Rule): NoiseEntry {
    return { tool, place, text: redactor.text('template' in rule ? rule.template : JSON.stringify(rule)) };
  }

  function titleOf({ recordings: [first] }: StoredTrajectory): string {
    if (!first) return '';
    const request = redactor.request(first.request);
    return clip(requestReader()(request).find(({ kind }) => kind === 'user')?.text ?? targetOf(request), 200);
  }

  /** A file may have been edited by hand, or hold a secret that was not known when it was recorded. */
  function viewedOf(cassette: string, file: string, { recordings }: StoredTrajectory): TrajectoryView {
    const clean = (): Recording[] => recordings.map((recording) => redactor.recording(recording));
    if (!viewed.has(recordings))
      viewed.set(
        recordings,
        viewTurns(file, clean(), (id) => ({ cassette, file, id })),
      );
    return viewed.get(recordings) as TrajectoryView;
  }

  function recordingAt(query: Query): Recording {
    const [cassette, file, id] = [needed(query, 'cassette'), needed(query, 'file'), needed(query, 'id')];
    reader.find(cassette, file);
    const { recordings, damage } = reader.read(cassette, file);
    const recording = recordings.find((each) => each.id === id);
    if (!recording) throw damage ?? new RepriseError('not_found', `There is no exchange "${id}" in ${file}.`);
    return redactor.recording(recording);
  }

  return {
    cassettes(query) {
      const page = pageOf(reader.cassettes(), query, (name) => ({ name, files: reader.filesOf(name) }));
      let left = MOST_SUMMED;
      const items = page.items.map(({ name, files }, index): CassetteRow => {
        const some = files.slice(0, Math.ceil(left / Math.min(page.items.length - index, 4)) + 10);
        left = Math.max(0, left - some.length);
        const stored = some.map((file) => reader.read(name, file));
        const forkOf = stored.flatMap(({ recordings }) => recordings).find((each) => each.forkOf)?.forkOf?.cassette;
        const isPartial = some.length < files.length || undefined;
        return { name, ...sumsOf(stored), trajectories: files.length, isPartial, forkOf };
      });
      return json({ ...page, items });
    },

    names: () => json(reader.cassettes()),

    noise: () => json(readNoise(store.dir).map(noiseEntryOf)),

    trajectories(query) {
      const cassette = needed(query, 'cassette');
      const rowOf = (file: string): TrajectoryRow => {
        const stored = reader.read(cassette, file);
        return { cassette, file, title: titleOf(stored), ...sumsOf([stored]) };
      };
      return json(pageOf(reader.find(cassette), query, rowOf));
    },

    search(query) {
      const words = query.q?.trim().slice(0, LONGEST_SEARCH);
      return json(words ? search.find(words, countIn(query, 'from', 0)) : { hits: [], searched: 0, total: 0 });
    },

    turns(query) {
      const [cassette, file] = [needed(query, 'cassette'), query.file || undefined];
      const names = reader.find(cassette, file);
      const files = names.slice(0, MOST_VIEWED).map((name) => {
        const stored = reader.read(cassette, name);
        const { location, recordings, damage } = stored;
        return { location, recordings, damage, ...viewedOf(cassette, name, stored) };
      });
      const damaged = redacted(files.flatMap(({ damage }) => damage?.message ?? []));
      const omittedFiles = names.length - files.length || undefined;
      return json({ cassette, file, ...together(files), damaged, omittedFiles } satisfies Turns);
    },

    raw(query) {
      const { request, reply } = recordingAt(query);
      return json({ request, reply } satisfies Raw);
    },

    fork(query) {
      const { id } = recordingAt(query);
      return json(forkCommand(store, cwd, needed(query, 'cassette'), needed(query, 'file'), id));
    },

    diff: async (query) => json(await compared(reader, redactor, needed(query, 'before'), needed(query, 'after'))),

    image: (query) => imageAnswer(recordingAt(query), needed(query, 'key')),
  };
}
