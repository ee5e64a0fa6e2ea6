import type { Config } from '../config/resolve.js';
import { enclosingTake } from '../config/take-marker.js';
import { checkServerName } from '../pipeline/mcp/said.js';
import { runPipes } from '../stdio/pipes.js';

/** The take checks lines against its own limit. This one only keeps a string within what Node can hold. */
const LONGEST_LINE = 500 << 20;

async function alone(config: Config, name: string, command: string[]): Promise<number> {
  const [{ RepriseProxy }, { tellSummary }] = await Promise.all([import('../app/proxy.js'), import('./result.js')]);
  const proxy = await RepriseProxy.start(config, { isEndless: false });
  const limit = config.maxBodyMb * 2 ** 20;
  const code = await runPipes({ command, env: process.env, limit, open: (own) => proxy.standIn(name, own) });
  const report = await proxy.stop();
  if (Object.values(report.counts).some(Boolean)) tellSummary(config, report, `reprise mcp ${name} --mode auto -- …`);
  return code || (report.ok ? 0 : 1);
}

/** Under a take, that take's options hold and ours are not even read. */
export async function mcp(configOf: () => Config, name: string, command: string[]): Promise<number> {
  checkServerName(name);
  const base = enclosingTake(process.env);
  if (!base) return alone(configOf(), name, command);
  const { joinTake } = await import('../stdio/join.js');
  return runPipes({ command, env: process.env, limit: LONGEST_LINE, open: (own) => joinTake(base, name, own) });
}
