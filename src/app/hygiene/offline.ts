// Replays a command again and again, in such a way that it cannot reach a provider.
import { type Environment, hasTraffic } from '../../core/exchange.js';
import type { Run } from '../../take/run.js';
import type { Report } from '../../take/tally.js';
import { DUMMY_KEY, ROUTES } from '../../upstream/routes.js';
import { variablesOf } from '../config/dotenv.js';
import type { Config } from '../config/resolve.js';
import { RepriseProxy } from '../proxy.js';

/** Runs the command once, with `env` over the proxy's own variables, and gives its exit code. It throws to give up. */
export type CommandLauncher = (
  proxy: RepriseProxy,
  env: Environment,
  title: string,
  isSilent?: boolean,
) => Promise<number>;

export interface OfflineRun {
  title: string;
  /** With the variables of the probes. */
  env: Environment;
  /** True hides the command's output. */
  isSilent?: boolean;
  prepare?(run: Run): void;
}

/**
 * Forces replay and replaces keys by dummies, so that neither a nested proxy nor a client that bypasses ours can spend.
 */
function offline(variables: Environment): Environment {
  const keys = [...ROUTES.values()].flatMap(({ keys = [] }) => keys).filter((name) => variables[name]?.trim());
  const modes = { REPRISE_MODE: 'replay', REPRISE_MCP_MODE: 'replay', REPRISE_ROUTE_MODE: '' };
  return { ...modes, ...Object.fromEntries(keys.map((name) => [name, DUMMY_KEY])) };
}

/** One run of the command, on a new proxy. */
export async function replayOffline(
  given: Config,
  launch: CommandLauncher,
  { title, env: own, isSilent, prepare }: OfflineRun,
): Promise<{ code: number; report: Report }> {
  const config: Config = { ...given, mode: 'replay', mcpMode: undefined, routeMode: {}, logLevel: 'silent' };
  const proxy = await RepriseProxy.start(config, { defaultPort: 0 });
  prepare?.(proxy.run);
  const env = { ...offline(variablesOf(given)), ...own };
  // After the probe, so that the probe sees an intercepted call as one to the proxy.
  if (config.intercept) env.NODE_OPTIONS += ` ${proxy.env.NODE_OPTIONS}`;
  const code = await launch(proxy, env, title, isSilent).finally(() => proxy.stop(1000));
  return { code, report: await proxy.stop(1000) };
}

/** Why a strict replay has not passed; undefined if it has. */
export function strictFault(code: number, report: Report): string | undefined {
  if (!report.ok) return 'a strict replay still fails';
  if (!hasTraffic(report)) return 'no request reached Reprise';
  return code ? `all was replayed, but the command exited with ${code} (its output is above)` : undefined;
}
