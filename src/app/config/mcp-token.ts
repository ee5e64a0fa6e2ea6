import { RepriseError } from '../../core/error.js';
import type { Environment } from '../../core/exchange.js';
import { textAt } from '../../core/json.js';
import type { Config } from './resolve.js';

/** The token that `--mcp-token` names for a server, if it names one. */
export function mcpTokenOf({ mcpToken }: Config, variables: Environment, server: string): string | undefined {
  const name = textAt(mcpToken, server);
  const token = name && variables[name]?.trim();
  if (!name || token) return token;
  throw new RepriseError(
    'bad_config',
    `The MCP server "${server}" cannot go live without its token. Set ${name} in the environment or in .env.`,
  );
}
