// A provider's SDK writes the tokens that it gets over the user's login, so a recording must never answer it.

import { RepriseError } from '../core/error.js';
import { withoutQuery } from '../core/query.js';
import type { Chunks } from '../wire/chunks.js';
import type { Call } from './client.js';
import { ROUTES } from './routes.js';

/** OpenRouter gives a key for a login's code. */
const TOKEN_PATH = /\/(?:token|auth\/keys)\/?$/;
/** Routes that are named after their host, as those of `hosts` are. */
const PROVIDER_HOST = /(?:^|\.)(?:anthropic\.com|claude\.(?:com|ai)|openai\.com|x\.ai)$/;
const CLOUD_HOST =
  /^(?:(?:oauth2|www)\.googleapis\.com|accounts\.google\.com|login\.microsoftonline\.com|oidc\.[\w-]+\.amazonaws\.com)$/;
/** A cloud's other grants are a service account's, whose token stays in memory. AWS spells the field `grantType`. */
const USERS_GRANT = /grant_?type\W+(?:refresh_token|authorization_code|urn[\w:%-]+device_code)/i;

/** False for a login to any other API, which is recorded like its other calls. */
export function isTokenExchange({
  method,
  route,
  rest,
  headers,
  bytes,
}: Omit<Call, 'bytes'> & { bytes: Chunks }): boolean {
  if (method !== 'POST' || !TOKEN_PATH.test(withoutQuery(rest))) return false;
  if (ROUTES.has(route) || PROVIDER_HOST.test(route)) return true;
  // Anthropic's SDKs, behind a gateway with a route of its own.
  if (/\boauth-\d/.test(String(headers['anthropic-beta']))) return true;
  return CLOUD_HOST.test(route) && USERS_GRANT.test(bytes.joined().toString());
}

/** Where OpenAI's SDKs trade a workload's identity for a token, whatever their base URL. */
export const WORKLOAD_LOGIN = { route: 'openai', host: 'auth.openai.com', path: '/oauth/token' };

/** Its token stays in memory, so replay can give a dummy. Codex stores what its own grants at that URL return. */
export const isWorkloadLogin = ({ route, rest, bytes }: { route: string; rest: string; bytes: Chunks }): boolean =>
  rest === WORKLOAD_LOGIN.path && route === WORKLOAD_LOGIN.route && bytes.joined().includes('"identity_provider_id"');

export const tokenExchangeRefusal = (route: string): RepriseError =>
  new RepriseError(
    'no_credentials',
    `The client asked ${route} for a new token, which cannot be replayed: it would store a placeholder in place of your login. ` +
      'Replay needs no login, so give the client any API key. Or let the login be renewed, with --mode auto.',
  );
