import type { Report } from '../../take/tally.js';
import type { Config } from '../config/resolve.js';
import { type CommandLauncher, type OfflineRun, replayOffline } from './offline.js';
import { BEYOND_LOOPBACK, Probes, upstreamPattern, upstreamUrls } from './probes.js';
import { refusingProxy } from './refusing-proxy.js';

/** An offline run in which the command can reach only loopback. Each address that it is refused goes into `blocked`. */
export async function replaySealed(
  config: Config,
  launch: CommandLauncher,
  run: OfflineRun,
  blocked: Set<string>,
): Promise<{ code: number; report: Report }> {
  // A model's server may be on loopback too.
  const probes = new Probes(`${BEYOND_LOOPBACK}|${upstreamPattern(await upstreamUrls(config))}`);
  // With `intercept`, the proxy of these variables is Reprise's own.
  const refuser = config.intercept ? undefined : await refusingProxy((address) => blocked.add(address));
  try {
    const env = { ...run.env, ...refuser?.env, ...probes.begin(config.env, 'as given', 0) };
    return await replayOffline(config, launch, { ...run, env });
  } finally {
    for (const address of probes.noted('blocked')) blocked.add(address);
    probes.remove();
    refuser?.close();
  }
}
