// A file such as `.env.test` may pair a key with a gateway's base URL. Our base URL overrides that one, so the
// gateway's key would go to the provider. These functions find such keys.
import type { Environment } from '../../core/exchange.js';
import { textAt, tryParse } from '../../core/json.js';
import type { GatewayKey } from '../../upstream/addresses.js';
import { ROUTES } from '../../upstream/routes.js';
import { anthropicProfile } from './anthropic-login.js';
import type { Dotenvs } from './dotenv.js';
import { DEFAULT_PORT, namesOf } from './sdk-variables.js';

function isGateway(route: string, base?: string): boolean {
  const url = ROUTES.get(route)?.url;
  return (
    !!base && typeof url === 'string' && !`${base}/`.startsWith(`${url}/`) && !`${base}/`.includes(`:${DEFAULT_PORT}/`)
  );
}

const inDotenv = (file: Environment, env: Environment): GatewayKey[] =>
  [...ROUTES].flatMap(([route, { variable = '', keys = [] }]) => {
    const own = keys.flatMap((name) => (file[name] && file[name] !== env[name] ? [file[name]] : []));
    const gateway = namesOf(variable, file).find((name) => isGateway(route, file[name]));
    const source = `the ${gateway} in a file such as .env.test`;
    return gateway ? own.map((key) => ({ route, source, key })) : [];
  });

/** Anthropic's SDKs log in with the active profile if no variable has a key. */
function inAnthropicProfile(env: Environment): GatewayKey[] {
  if (ROUTES.get('anthropic')?.keys?.some((name) => env[name])) return [];
  const { name, config } = anthropicProfile(env);
  const base = textAt(tryParse(config), 'base_url');
  return isGateway('anthropic', base)
    ? [{ route: 'anthropic', source: `the base_url of the Anthropic profile "${name}"` }]
    : [];
}

export const gatewayKeys = ({ variables, variants }: Dotenvs): GatewayKey[] => [
  ...variants.flatMap((file) => inDotenv(file, variables)),
  ...inAnthropicProfile(variables),
];
