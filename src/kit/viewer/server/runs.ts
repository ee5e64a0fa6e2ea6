import { pathFrom } from '../../../core/files.js';
import { type Json, mapStrings } from '../../../core/json.js';
import { flappingIn } from '../../../history/comparisons.js';
import { failingFirst, wholeCommand } from '../../../history/figures.js';
import { errorsBesideGates } from '../../../history/reports.js';
import { type TestTakes, tokensOf } from '../../../history/run-record.js';
import { RunStore, shortId } from '../../../history/run-store.js';
import { endedRuns, type RunSummary, summaryOf } from '../../../history/run-summary.js';
import type { Run } from '../../../take/run.js';
import type { RunDetail, RunList, RunRow, RunTest, Trend } from '../api.js';
import { type Endpoints, json, type ViewerReply } from './reply.js';

export function runRowOf({ head: run, figures }: RunSummary): RunRow {
  const { id, status, startedAt, mode, branch, commit, exitCode, counts } = run;
  const names = { id, shortId: shortId(run), command: wholeCommand(run) };
  return { ...names, status, startedAt, mode, branch, commit, exitCode, counts, ...figures };
}

function testOf({ name, verdict, takes, last }: TestTakes, folders: Set<string>): RunTest {
  const { folder, counts, ms, causes, errors } = last;
  const cassette = folders.has(folder) ? folder : undefined;
  return { name, cassette, verdict, tries: takes.length, counts, tokens: tokensOf(last), ms, causes, errors };
}

/** The page looks things up by these fields, so they are not redacted. */
const ADDRESSES = new Set(['id', 'shortId', 'cassette']);

export function runEndpoints(cwd: string, { redactor, store: cassettes }: Run): Endpoints {
  // The page asks every few seconds, and this remembers the runs that have ended.
  const store = new RunStore(cwd);
  const redacted = (value: RunList | RunDetail | Trend): ViewerReply =>
    json(
      mapStrings(value as unknown as Json, (text, key) => (!key || ADDRESSES.has(key) ? text : redactor.text(text))),
    );
  return {
    runs() {
      return redacted({ runs: store.summaries().map(runRowOf), faults: [...store.faults] });
    },

    async run({ id = 'latest' }) {
      const run = store.find(id);
      const { causes, gates = [], unrecorded } = run;
      // A run with another --dir has its recordings where this viewer does not look.
      const isHere = run.dir === (pathFrom(cwd, cassettes.dir) || '.');
      if (isHere) await cassettes.sync();
      const folders = new Set(isHere ? cassettes.cassettes() : []);
      return redacted({
        ...runRowOf(summaryOf(run)),
        results: failingFirst(run).map((test) => testOf(test, folders)),
        causes,
        gates,
        errors: errorsBesideGates(run),
        unrecorded,
      });
    },

    trend() {
      const runs = store.summaries();
      return redacted({ points: endedRuns(runs).map(runRowOf), flapping: flappingIn(runs) });
    },
  };
}
