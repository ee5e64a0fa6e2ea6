import { RepriseError } from '../core/error.js';
import { commandOf, filtersOf, seemsComplete } from './evidence.js';
import type { RunRecord } from './run-record.js';
import { shortId } from './run-store.js';
import { areAllShards, suiteOf } from './suite.js';

/** The runs that the user says ran every test. It throws if a run's record contradicts that. */
export function declaredComplete(named: RunRecord[], runs: RunRecord[], branch?: string): RunRecord[] {
  return named.map((given) => {
    const run = runs.find(({ id }) => id === given.id);
    const refuse = (why: string): never => {
      throw new RepriseError('bad_usage', `Run ${shortId(given)} cannot stand for all tests: ${why}.`);
    };
    if (!run) return refuse('it used another cassette folder');
    if (run.status !== 'passed') refuse(`its status is ${run.status}`);
    if (!run.takes.some(({ used }) => used.length)) refuse('it used no recording');
    if (run.branch !== branch) refuse('it was made on another branch');
    const siblings = named.filter(({ command }) => suiteOf(command).name === suiteOf(run.command).name);
    if (filtersOf(run).length && !areAllShards(siblings.map(filtersOf)))
      refuse(`it was run with ${filtersOf(run).join(' ')}. Name a run without filters, or one of each shard`);
    return run;
  });
}

/** The latest run of each command that passed with no filter. */
export function candidatesIn(runs: RunRecord[]): RunRecord[] {
  const latest = new Map<string, RunRecord>();
  for (const run of runs.filter((each) => seemsComplete(each) && each.takes.some(({ used }) => used.length))) {
    const name = commandOf(run);
    if (!latest.has(name)) latest.set(name, run);
  }
  return [...latest.values()];
}
