import type { Environment } from '../../core/exchange.js';
import { DUMMY_KEY, ROUTES } from '../../upstream/routes.js';
import { variablesOf } from '../config/dotenv.js';
import type { Config } from '../config/resolve.js';
import { upstreamsOf } from '../config/sdk-variables.js';
import { RepriseProxy } from '../proxy.js';
import { explainRuns, type RepeatedRun } from './explain-runs.js';
import { type Finding, finding } from './finding.js';
import { leftovers, snapshot } from './leftovers.js';
import { PassWatcher } from './passes.js';
import { type Arrangement, Probes, upstreamPattern } from './probes.js';

/** Runs the command once, with `env` over the proxy's own variables, and gives its exit code. It throws to give up. */
export type CommandLauncher = (proxy: RepriseProxy, env: Environment, title: string) => Promise<number>;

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

/**
 * Forces replay and replaces keys by dummies, so that neither a nested proxy nor a client that bypasses ours can spend.
 */
function offline(variables: Environment): Environment {
  const keys = [...ROUTES.values()].flatMap(({ keys = [] }) => keys).filter((name) => variables[name]?.trim());
  const modes = { REPRISE_MODE: 'replay', REPRISE_MCP_MODE: 'replay', REPRISE_ROUTE_MODE: '' };
  return { ...modes, ...Object.fromEntries(keys.map((name) => [name, DUMMY_KEY])) };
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
export async function repeat(given: Config, times: number, launch: CommandLauncher): Promise<Repeated> {
  const variables = variablesOf(given);
  const upstreams = Object.values(await upstreamsOf(given, variables, true)).map(({ url }) => url);
  const config: Config = { ...given, mode: 'replay', mcpMode: undefined, routeMode: {}, logLevel: 'silent' };
  const probes = new Probes(upstreamPattern(upstreams));
  const runs: RepeatedRun[] = [];
  try {
    let files = snapshot(config.cwd);
    let round = 0;
    for (const [index, planned] of planOf(times).entries()) {
      if (planned === 'shuffled') round++;
      const proxy = await RepriseProxy.start(config, { defaultPort: 0 });
      const watcher = new PassWatcher();
      proxy.run.watch(watcher);
      const env = { ...offline(variables), ...probes.begin(config.env, planned, round) };
      // After the probe, so that the probe sees an intercepted call as one to the proxy.
      if (config.intercept) env.NODE_OPTIONS += ` ${proxy.env.NODE_OPTIONS}`;
      const code = await launch(proxy, env, `run ${index + 1} of ${times}`).finally(() => proxy.stop(1000));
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
