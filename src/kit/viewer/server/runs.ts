import { type Json, mapStrings } from '../../../core/json.js';
import { flappingIn } from '../../../history/comparisons.js';
import { commandText, failingFirst } from '../../../history/figures.js';
import { type TestTakes, tokensOf } from '../../../history/run-record.js';
import { RunStore, shortId } from '../../../history/run-store.js';
import { endedRuns, type RunSummary, summaryOf } from '../../../history/run-summary.js';
import type { Redactor } from '../../../redact/redactor.js';
import type { RunDetail, RunList, RunRow, RunTest, Trend } from '../api.js';
import { type Endpoints, json, type ViewerReply } from './reply.js';

function rowOf({ head: run, figures }: RunSummary): RunRow {
  const { id, status, startedAt, mode, branch, commit, exitCode, counts } = run;
  const names = { id, shortId: shortId(run), command: commandText(run) };
  return { ...names, status, startedAt, mode, branch, commit, exitCode, counts, ...figures };
}

function testOf({ name, verdict, takes, last }: TestTakes): RunTest {
  const { folder, counts, ms, causes, errors } = last;
  return { name, cassette: folder, verdict, tries: takes.length, counts, tokens: tokensOf(last), ms, causes, errors };
}

/** The page looks things up by these fields, so they are not redacted. */
const ADDRESSES = new Set(['id', 'shortId', 'cassette']);

export function runEndpoints(cwd: string, redactor: Redactor): Endpoints {
  // The page asks every few seconds, and this remembers the runs that have ended.
  const store = new RunStore(cwd);
  const redacted = (value: RunList | RunDetail | Trend): ViewerReply =>
    json(
      mapStrings(value as unknown as Json, (text, key) => (!key || ADDRESSES.has(key) ? text : redactor.text(text))),
    );
  return {
    runs() {
      return redacted({ runs: store.summaries().map(rowOf), faults: [...store.faults] });
    },

    run({ id = 'latest' }) {
      const run = store.find(id);
      const { causes, errors, unrecorded } = run;
      return redacted({
        ...rowOf(summaryOf(run)),
        results: failingFirst(run).map(testOf),
        causes,
        errors,
        unrecorded,
      });
    },

    trend() {
      const runs = store.summaries();
      return redacted({ points: endedRuns(runs).map(rowOf), flapping: flappingIn(runs) });
    },
  };
}
