import { type Config, mayGoLive } from '../app/config/resolve.js';
import { RepriseError } from '../core/error.js';
import { hasTraffic } from '../core/exchange.js';
import { enclosingTake } from '../core/take-marker.js';
import type { Script } from '../script/script.js';
import { runPipes } from '../transports/mcp/stdio/pipes.js';
import { checkServerName, LINE_KIND, type Peer } from '../transports/mcp/stdio/protocol.js';

/** The take checks lines against its own limit. This one only keeps a string within what Node can hold. */
const LONGEST_LINE = 500 << 20;

async function runStandalone(config: Config, name: string, command: string[]): Promise<number> {
  const [{ RepriseProxy }, { tellSummary }] = await Promise.all([
    import('../app/proxy.js'),
    import('../app/terminal/result.js'),
  ]);
  const proxy = await RepriseProxy.start(config);
  const limit = config.maxBodyBytes;
  const code = await runPipes({ command, env: process.env, limit, open: (own) => proxy.standIn(name, own) });
  const report = await proxy.stop();
  if (hasTraffic(report)) tellSummary(config, report, `reprise mcp ${name} --mode auto -- …`);
  return code || (report.ok ? 0 : 1);
}

async function runInTake(base: string, name: string, command: string[], script?: Script): Promise<number> {
  const { joinTake } = await import('../transports/mcp/stdio/join.js');
  const open = async (own: Peer): Promise<Peer> => {
    const take = await joinTake(base, name, own);
    if (script) take.hear(LINE_KIND.script + JSON.stringify(script));
    return take;
  };
  return runPipes({ command, env: process.env, limit: LONGEST_LINE, open });
}

/** The part of the script for this server only, so that the other parts are not reported as unused. */
async function scriptForServer(
  source: Pick<Config, 'script' | 'cwd'>,
  name: string,
  isNeeded: boolean,
): Promise<Script | undefined> {
  if (!source.script) return undefined;
  const script = (await import('../app/config/script-file.js')).readScript(source);
  const { mcp = {}, seed } = script?.data ?? {};
  const server = Object.hasOwn(mcp, name) && mcp[name];
  if (server) return { seed, mcp: { [name]: server } };
  if (!isNeeded) return undefined;
  const names = Object.keys(mcp).join(', ') || 'none';
  throw new RepriseError('bad_usage', `In ${script?.name}, there is no MCP server "${name}" (it has: ${names}).`);
}

/** Inside a take, as under `reprise run`, the take's options apply, and only our `--script` flag is read. */
export async function mcp(configOf: () => Config, name: string, command: string[], file?: string): Promise<number> {
  checkServerName(name);
  const isNeeded = !!file && !command.length;
  const base = enclosingTake(process.env);
  if (base)
    return runInTake(base, name, command, await scriptForServer({ script: file, cwd: process.cwd() }, name, isNeeded));
  const config = configOf();
  const script = await scriptForServer(config, name, isNeeded);
  if (!script && !command.length && mayGoLive(config))
    throw new RepriseError('bad_usage', `reprise mcp ${name} needs a COMMAND after --, a --script, or --mode replay.`);
  return runStandalone({ ...config, script }, name, command);
}
