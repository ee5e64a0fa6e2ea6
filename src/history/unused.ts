import { statSync } from 'node:fs';
import type { Recording } from '../core/exchange.js';
import { modelOf } from '../dialects/conversation.js';
import type { FileStore } from '../store/file-store.js';
import type { TrajectoryFile } from '../store/trajectory-file.js';
import { keepSupport } from '../trajectory/support.js';
import { type Evidence, endOf, type Ruling } from './evidence.js';
import type { RunRecord } from './run-record.js';

/** Some recordings of one file. */
export interface Lot {
  cassette: string;
  file: string;
  ids: string[];
  /** How many recordings the file has. */
  of: number;
  why: string;
}

export interface Findings {
  unused: Lot[];
  /** What may be unused, and is kept. */
  unsure: Lot[];
  damaged: string[];
  judges: Set<RunRecord>;
}

/** File times come from a coarser clock than a run's. */
const SLACK_MS = 5;

/** A run says nothing about what was recorded, accepted or checked out after it. */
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

export function findUnused(store: FileStore, evidence: Evidence): Findings {
  const findings: Findings = { unused: [], unsure: [], damaged: [], judges: new Set() };
  for (const cassette of store.cassettes()) {
    const judge = evidence.judge(cassette, modelsIn(store, cassette));
    for (const file of store.files(cassette)) {
      const source = store.read(cassette, file);
      const { recordings, damage } = source;
      if (damage) findings.damaged.push(damage.message);
      const rulings = recordings.map((recording): [Recording, Ruling] => {
        const ruling = judge(`${cassette}/${file}#${recording.id}`);
        const isLate = ruling !== 'used' && 'runs' in ruling && isNewer(source, ruling.runs);
        return [recording, isLate ? { doubt: 'its file has changed since the run' } : ruling];
      });
      const kept = new Set(rulings.flatMap(([each, ruling]) => (ruling === 'used' || 'doubt' in ruling ? each : [])));
      keepSupport(recordings, kept);
      const lots = new Map<string, Lot>();
      for (const [recording, ruling] of rulings) {
        if (ruling === 'used' || ('runs' in ruling && kept.has(recording))) continue;
        const why = 'why' in ruling ? ruling.why : ruling.doubt;
        const lot = lots.get(why) ?? { cassette, file, ids: [], of: recordings.length, why };
        if (!lots.has(why)) findings['why' in ruling ? 'unused' : 'unsure'].push(lot);
        lots.set(why, lot);
        lot.ids.push(recording.id);
        if ('runs' in ruling) for (const run of ruling.runs) findings.judges.add(run);
      }
      store.release(cassette, file);
    }
  }
  return findings;
}
