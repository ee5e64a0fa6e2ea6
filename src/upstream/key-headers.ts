import type { Environment, Headers } from '../core/exchange.js';
import { awsRegion } from './cloud-logins.js';
import { DUMMY_KEY, ROUTES } from './routes.js';

/** Keys that do not go in `Authorization: Bearer`. */
const HEADER_OF: Record<string, string> = {
  ANTHROPIC_API_KEY: 'x-api-key',
  GEMINI_API_KEY: 'x-goog-api-key',
  GOOGLE_API_KEY: 'x-goog-api-key',
  AZURE_OPENAI_API_KEY: 'api-key',
  ANTHROPIC_FOUNDRY_API_KEY: 'x-api-key',
};

/** Routes whose SDKs log in by themselves, so that `ROUTES` names no key. */
const CLOUD_KEYS = new Map([
  ['bedrock', ['AWS_BEARER_TOKEN_BEDROCK']],
  ['bedrock-mantle', ['AWS_BEARER_TOKEN_BEDROCK']],
  ['huggingface', ['HF_TOKEN', 'HUGGINGFACE_API_KEY']],
  ['vertex', ['VERTEX_ACCESS_TOKEN', 'GOOGLE_API_KEY']],
]);

/** The proxy signs a live call anew with the user's credentials, and reads only the scope of this. */
const awsScope = (service: string, env: Environment): string =>
  `AWS4-HMAC-SHA256 Credential=${DUMMY_KEY}/20000101/${awsRegion(env) ?? 'us-east-1'}/${service}/aws4_request`;

/** The headers with the user's key, for a call of Reprise's own. A route of the user's has its key in `ROUTE_API_KEY`. */
export function keyHeaders(route: string, env: Environment): Headers {
  const known = ROUTES.get(route);
  const names = known
    ? (known.keys ?? CLOUD_KEYS.get(route) ?? [])
    : [`${route.toUpperCase().replaceAll('-', '_')}_API_KEY`];
  const name = names.find((each) => env[each]?.trim()) ?? known?.keys?.[0];
  if (!name) return known?.isAws ? { authorization: awsScope(route, env) } : {};
  const key = env[name]?.trim() || DUMMY_KEY;
  const header = HEADER_OF[name];
  return header ? { [header]: key } : { authorization: `Bearer ${key}` };
}
