import type { Config } from '../config/resolve.js';
import { explainRuns, type RepeatedRun } from './explain-runs.js';
import { type Finding, finding } from './finding.js';
import { leftovers, snapshot } from './leftovers.js';
import { type CommandLauncher, replayOffline } from './offline.js';
import { PassWatcher } from './passes.js';
import { type Arrangement, Probes, upstreamPattern, upstreamUrls } from './probes.js';

export interface Repeated {
  findings: Finding[];
  runs: { arrangement: Arrangement; code: number; tests: number }[];
  /** What the runs could not show. */
  notes: string[];
}

/** Each step changes one thing: first nothing, then the overlap of tests, then their order. */
function planOf(times: number): Arrangement[] {
  const first: Arrangement[] = times > 3 ? ['as given', 'as given', 'serial'] : ['as given', 'as given'];
  return Array.from({ length: times }, (_, index) => first[index] ?? 'shuffled');
}

const testsOf = ({ passes }: RepeatedRun): string[] =>
  [...passes.values()].flatMap(({ isTest, name }) => (isTest ? [name] : []));

function notesOn(runs: RepeatedRun[], times: number): string[] {
  const notes: string[] = [];
  const orders = new Set(runs.map((run) => testsOf(run).join('\n'))).size;
  if (times < 5) notes.push('Races and order dependence are told apart best with --repeat 5 or more.');
  if (runs.length < times) notes.push('Runs that failed before any test once they were rearranged are left out.');
  if (times > 2 && runs.every(({ arrangement }) => arrangement === 'as given')) {
    notes.push(
      `Only Vitest, Jest, node --test and pytest can be rearranged. Order and races are judged by what happened by itself (orders seen: ${orders}).`,
    );
  }
  if (runs.every((run) => !testsOf(run).length))
    notes.push('No test opened a take of its own, so findings name cassettes and not tests.');
  return notes;
}

/** Replays a command `times` times, each time on a new proxy, and says why the runs differ. */
export async function repeat(config: Config, times: number, launch: CommandLauncher): Promise<Repeated> {
  const probes = new Probes(upstreamPattern(await upstreamUrls(config)));
  const runs: RepeatedRun[] = [];
  try {
    let files = snapshot(config.cwd);
    let round = 0;
    for (const [index, planned] of planOf(times).entries()) {
      if (planned === 'shuffled') round++;
      const watcher = new PassWatcher();
      const { code } = await replayOffline(config, launch, {
        title: `run ${index + 1} of ${times}`,
        env: probes.begin(config.env, planned, round),
        prepare: (run) => run.watch(watcher),
      });
      const [before, after] = [files, snapshot(config.cwd)];
      files = after;
      const arrangement = probes.noted('arranged').length ? planned : 'as given';
      const { passes } = watcher;
      // An old runner may not know the options that rearrange it.
      if (arrangement !== 'as given' && code && !passes.size && runs[0]?.passes.size) continue;
      const [blocked, left] = [probes.noted('blocked'), leftovers(before, after)];
      runs.push({ number: index + 1, arrangement, code, passes, blocked, left });
    }
  } finally {
    probes.remove();
  }
  const findings = explainRuns(runs);
  if (runs.every(({ passes }) => !passes.size)) {
    const remedy = 'If it calls a model, give its client the URL in REPRISE_URL followed by the route.';
    findings.push(finding('empty', 'the command', ['no request reached Reprise in any run'], remedy));
  }
  return {
    findings,
    runs: runs.map((run) => ({ arrangement: run.arrangement, code: run.code, tests: testsOf(run).length })),
    notes: notesOn(runs, times),
  };
}
