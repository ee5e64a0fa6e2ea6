import { type Json, mapStrings } from '../../core/json.js';
import type { Run, RunRow, Runs, RunTest, Trend } from '../../core/viewer-api.js';
import { flappingIn } from '../../history/comparisons.js';
import { commandText, endedRuns, figuresOf, troubledFirst } from '../../history/figures.js';
import { type RunRecord, type Tries, tokensOf } from '../../history/run-record.js';
import { RunStore, shortId } from '../../history/run-store.js';
import type { Redactor } from '../../redact/redactor.js';
import { type Answer, type Endpoints, json } from './answer.js';

function rowOf(run: RunRecord): RunRow {
  const { id, status, startedAt, mode, branch, commit, exitCode, counts } = run;
  const names = { id, shortId: shortId(run), command: commandText(run) };
  return { ...names, status, startedAt, mode, branch, commit, exitCode, counts, ...figuresOf(run) };
}

function testOf({ name, verdict, takes, last }: Tries): RunTest {
  const { folder, counts, ms, causes, errors } = last;
  return { name, cassette: folder, verdict, tries: takes.length, counts, tokens: tokensOf(last), ms, causes, errors };
}

/** These are ours, and the page finds things by them. */
const ADDRESSES = new Set(['id', 'shortId', 'cassette']);

export function runEndpoints(cwd: string, redactor: Redactor): Endpoints {
  const redacted = (value: Runs | Run | Trend): Answer =>
    json(
      mapStrings(value as unknown as Json, (text, key) => (!key || ADDRESSES.has(key) ? text : redactor.text(text))),
    );
  return {
    runs() {
      const store = new RunStore(cwd);
      return redacted({ runs: store.list().map(rowOf), faults: [...store.faults] });
    },

    run({ id = 'latest' }) {
      const run = new RunStore(cwd).find(id);
      const { causes, errors, unrecorded } = run;
      return redacted({ ...rowOf(run), results: troubledFirst(run).map(testOf), causes, errors, unrecorded });
    },

    trend() {
      const runs = new RunStore(cwd).list();
      return redacted({ points: endedRuns(runs).map(rowOf), flapping: flappingIn(runs) });
    },
  };
}
