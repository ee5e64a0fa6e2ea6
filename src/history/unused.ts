import { statSync } from 'node:fs';
import type { Recording } from '../core/exchange.js';
import { modelOf } from '../dialects/conversation.js';
import type { FileStore } from '../store/file-store.js';
import type { TrajectoryFile } from '../store/trajectory-file.js';
import { keepSupport } from '../trajectory/support.js';
import { type Evidence, endOf, type UsageVerdict } from './evidence.js';
import type { RunRecord } from './run-record.js';

/** The recordings of one file that are unused, or may be, for the same reason. */
export interface RecordingGroup {
  cassette: string;
  file: string;
  ids: string[];
  /** How many recordings the file has. */
  of: number;
  why: string;
}

export interface UnusedFindings {
  unused: RecordingGroup[];
  /** What may be unused, and is kept. */
  unsure: RecordingGroup[];
  damaged: string[];
  judges: Set<RunRecord>;
}

/** File times come from a coarser clock than a run's. */
const SLACK_MS = 5;

/** True if the file changed after these runs, which then prove nothing about it. */
function isNewer(source: TrajectoryFile, runs: RunRecord[]): boolean {
  const changedAt = source.borrowed.length ? undefined : statSync(source.location, { throwIfNoEntry: false })?.mtimeMs;
  return !changedAt || changedAt > Math.max(...runs.map(endOf)) + SLACK_MS;
}

/** The route and model of each recording that names a model, by its `FOLDER/FILE#ID`. */
function modelsIn(store: FileStore, cassette: string): Map<string, string> {
  const models = new Map<string, string>();
  for (const file of store.files(cassette)) {
    for (const { id, request } of store.read(cassette, file).recordings) {
      const model = modelOf(request);
      if (model) models.set(`${cassette}/${file}#${id}`, `${request.route} ${model}`);
    }
    store.release(cassette, file);
  }
  return models;
}

export function findUnused(store: FileStore, evidence: Evidence): UnusedFindings {
  const findings: UnusedFindings = { unused: [], unsure: [], damaged: [], judges: new Set() };
  for (const cassette of store.cassettes()) {
    const judge = evidence.judge(cassette, modelsIn(store, cassette));
    for (const file of store.files(cassette)) {
      const source = store.read(cassette, file);
      const { recordings, damage } = source;
      if (damage) findings.damaged.push(damage.message);
      const verdicts = recordings.map((recording): [Recording, UsageVerdict] => {
        const verdict = judge(`${cassette}/${file}#${recording.id}`);
        const isLate = verdict !== 'used' && 'runs' in verdict && isNewer(source, verdict.runs);
        return [recording, isLate ? { doubt: 'its file has changed since the run' } : verdict];
      });
      const kept = new Set(
        verdicts.flatMap(([each, verdict]) => (verdict === 'used' || 'doubt' in verdict ? each : [])),
      );
      keepSupport(recordings, kept);
      const groups = new Map<string, RecordingGroup>();
      for (const [recording, verdict] of verdicts) {
        if (verdict === 'used' || ('runs' in verdict && kept.has(recording))) continue;
        const why = 'why' in verdict ? verdict.why : verdict.doubt;
        const group = groups.get(why) ?? { cassette, file, ids: [], of: recordings.length, why };
        if (!groups.has(why)) findings['why' in verdict ? 'unused' : 'unsure'].push(group);
        groups.set(why, group);
        group.ids.push(recording.id);
        if ('runs' in verdict) for (const run of verdict.runs) findings.judges.add(run);
      }
      store.release(cassette, file);
    }
  }
  return findings;
}
