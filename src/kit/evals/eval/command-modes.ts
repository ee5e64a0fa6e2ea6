// What goes live when an eval runs a command: its models, and only what else the user has named.
import type { Config } from '../../../app/config/resolve.js';
import { readScript } from '../../../app/config/script-file.js';
import type { Headers, Mode } from '../../../core/exchange.js';
import type { TakeOptions } from '../../../take/take.js';

/** An eval saves nothing, so in `auto` the same call would go live in every trial. */
const unsaved = (mode: Mode = 'replay'): Mode =>
  mode === 'record' || mode === 'passthrough' ? 'passthrough' : 'replay';

/** Of a script only the MCP servers stay, as its rules would answer in the model's place. */
export function commandConfig(config: Config): Config {
  const { mcp, seed } = readScript(config)?.data ?? {};
  return {
    ...config,
    mode: 'passthrough',
    routeMode: Object.fromEntries(Object.entries(config.routeMode).map(([route, mode]) => [route, unsaved(mode)])),
    mcpMode: unsaved(config.mcpMode),
    script: mcp && { mcp, seed },
  };
}

/** A test may ask for replay, but not for a mode that saves or that lets its tools go live. */
export const takeOptionsOf = (asked: TakeOptions, { routeMode, mcpMode }: Config): TakeOptions =>
  asked.mode === 'replay' ? asked : { ...asked, mode: 'passthrough', routeMode, mcpMode, otherApiMode: 'replay' };

/** For a proxy that the command starts itself, whose calls the eval could neither limit nor see. `dir` is empty. */
export const nestedProxyVariables = (dir: string): Headers => ({
  // In replay, a test's set-up line would put dummy keys over the user's stored logins.
  REPRISE_MODE: 'passthrough',
  REPRISE_MAX_LIVE: '0',
  REPRISE_DIR: dir,
  REPRISE_STORE: '',
});
