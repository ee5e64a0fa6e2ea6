import path from 'node:path';
import type { Environment } from '../core/exchange.js';
import type { Options } from './config/options.js';
import { resolveConfig } from './config/resolve.js';
import { RepriseProxy } from './proxy.js';

export { type ErrorCode, RepriseError } from '../core/error.js';
export type { Mode, Outcome } from '../core/exchange.js';
export type { Rule } from '../match/rules.js';
export type { Fault } from '../script/faults.js';
export type { ScriptedServer } from '../script/mcp-server.js';
export type { Script, ScriptRule } from '../script/script.js';
export type { ScriptedReply } from '../script/scripted-reply.js';
export type { Cause, Report } from '../take/tally.js';
export type { Options } from './config/options.js';
export type { RepriseProxy } from './proxy.js';
export { summaryText } from './summary.js';

export interface StartOptions extends Omit<Options, 'report' | `${'shadow' | 'canary'}${string}`> {
  /** Where the config file, `.env` and a relative `dir` are looked for. Default: the working folder. */
  cwd?: string;
  /** The variables to read. Default: `process.env`. */
  env?: Environment;
}

/**
 * Starts a proxy on a free port, as `reprise run` does. Options that are left out come from `REPRISE_*` variables and
 * `reprise.config.json`.
 *
 * @example
 * const proxy = await startProxy({ cassette: 'checkout' });
 * const openai = new OpenAI({ baseURL: proxy.baseUrl('openai') });
 * // …
 * const { ok } = await proxy.stop();
 */
export async function startProxy({
  cwd = process.cwd(),
  env = process.env,
  ...options
}: StartOptions = {}): Promise<RepriseProxy> {
  const config = resolveConfig(options, { ...env }, path.resolve(cwd), (key) => key);
  return RepriseProxy.start(config, { defaultPort: 0 });
}
