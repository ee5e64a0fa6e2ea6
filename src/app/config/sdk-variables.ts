import { get } from 'node:http';
import type { Environment, Mode } from '../../core/exchange.js';
import type { Upstream } from '../../upstream/addresses.js';
import { isLoopback } from '../../upstream/endpoint.js';
import { DUMMY_KEY, ROUTES, type Route } from '../../upstream/routes.js';
import { hasAnthropicLogin } from './anthropic-login.js';
import { dummyLogin } from './dummy-logins.js';
import type { Config } from './resolve.js';

export const DEFAULT_PORT = 4747;

function isRepriseAt(url: URL): Promise<boolean> {
  return new Promise((resolve) => {
    const request = get(new URL('/livez', url), { timeout: 1000, agent: false }, (reply) => {
      resolve(reply.headers['x-reprise'] !== undefined);
      reply.destroy();
    });
    request.on('timeout', () => request.destroy()).on('error', () => resolve(false));
  });
}

/** The variable that saves a base URL which we replace, so that a nested proxy still finds the user's gateway. */
const originalOf = (variable: string): string => `REPRISE_ORIGINAL_${variable}`;

export function usersBaseUrl(variable: string, env: Environment): string {
  const isOurs = env.REPRISE_URL && env[variable]?.startsWith(`${env.REPRISE_URL}/`);
  return env[isOurs ? originalOf(variable) : variable]?.trim() ?? '';
}

/**
 * Other names that LangChain or LiteLLM read. We set one only if the user has: `AzureChatOpenAI` refuses
 * OPENAI_API_BASE.
 */
const SYNONYMS: Record<string, string[]> = {
  OPENAI_BASE_URL: ['OPENAI_API_BASE'],
  ANTHROPIC_BASE_URL: ['ANTHROPIC_API_URL', 'ANTHROPIC_API_BASE'],
};

/** The names under which `env` may hold the base URL `variable`. */
export function namesOf(variable: string, env: Environment): string[] {
  // With OPENAI_API_TYPE=azure, OPENAI_API_BASE is the old name of Azure's endpoint.
  if (variable === 'OPENAI_BASE_URL' && env.OPENAI_API_TYPE?.startsWith('azure')) return [variable];
  return [variable, ...(SYNONYMS[variable] ?? []).filter((name) => env[name]?.trim())];
}

/** A route's base-URL variables, each with the ending that its SDKs expect. */
function baseUrlVariables(row: Route, env: Environment): [string, string][] {
  const { variable, suffix = '', otherVariables = {} } = row;
  const names = variable && (!row.isVariableOptional || env[variable]?.trim()) ? namesOf(variable, env) : [];
  return [...names.map((name): [string, string] => [name, suffix]), ...Object.entries(otherVariables)];
}

/** The user's base URLs that `variables` override, each under its `REPRISE_ORIGINAL_*` name. */
export function replacedBaseUrls(variables: Record<string, string>, env: Environment): Record<string, string> {
  const names = [...ROUTES.values()]
    .flatMap((row) => baseUrlVariables(row, env))
    .map(([name]) => name)
    .filter((name) => name in variables);
  return Object.fromEntries(names.map((name) => [originalOf(name), usersBaseUrl(name, env)]).filter(([, url]) => url));
}

export async function isRepriseUrl(url: URL, route: string, port?: number): Promise<boolean> {
  if (url.protocol !== 'http:') return false;
  if (Number(url.port) === DEFAULT_PORT) return true;
  if (!isLoopback(url.hostname)) return false;
  if (Number(url.port) === port || new RegExp(`^/[ct]/[^/]+/(?:${route}|v1)(?:/|$)`).test(url.pathname)) return true;
  // A local gateway can have such a path too, so ask the server. One that is down counts as a gateway, or its calls
  // would go to the provider.
  return new RegExp(`^/(?:[ct]/[^/]+|${route})(?:/|$)`).test(url.pathname) && isRepriseAt(url);
}

/**
 * Each route's upstream: from `--upstream`, or else, with `readsSdkVariables`, from a variable such as OPENAI_BASE_URL.
 */
export async function upstreamsOf(
  { upstream, port, notices }: Config,
  env: Environment,
  readsSdkVariables: boolean,
): Promise<Record<string, Upstream>> {
  const found: Record<string, Upstream> = {};
  for (const [route, row] of readsSdkVariables ? ROUTES : []) {
    const read = [...baseUrlVariables(row, env), [row.sharedVariable, '']];
    const [variable, sdkSuffix] = read.find(([name]) => name && usersBaseUrl(name, env)) ?? [];
    if (!variable || upstream[route]) continue;
    const given = usersBaseUrl(variable, env);
    const text = row.urlOfHost && !given.includes('://') ? row.urlOfHost(given) : given;
    const paths = variable === row.sharedVariable ? row.sharedPaths : undefined;
    if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) {
      notices.push(`${variable} is not an http or https URL, so it is not used as the upstream of "${route}".`);
    } else if (!(await isRepriseUrl(new URL(text), route, port))) found[route] = { url: text, sdkSuffix, paths };
  }
  for (const [route, url] of Object.entries(upstream)) found[route] = { url };
  return found;
}

/**
 * Python's `openai.chat…` refuses to run when it finds variables of both OpenAI and Azure, and we set both. For a user
 * of Azure nothing is guessed: "openai" could send Azure's key to OpenAI, and "azure" breaks `OpenAIEmbeddings`.
 */
function apiType(env: Environment): Record<string, string> {
  const { variable = '', keys = [] } = ROUTES.get('azure') ?? {};
  const usesAzure = usersBaseUrl(variable, env) || keys.some((key) => env[key]?.trim());
  const type = env.OPENAI_API_TYPE || (usesAzure ? '' : 'openai');
  return type ? { OPENAI_API_TYPE: type } : {};
}

function needsDummyKey(route: string, mode: Mode, env: Environment): boolean {
  if (ROUTES.get(route)?.keys?.some((key) => env[key]?.trim())) return false;
  // A key hides Anthropic's other logins. Replay wants that, as it cannot renew their tokens.
  return mode === 'replay' || (mode === 'auto' && !(route === 'anthropic' && hasAnthropicLogin(env)));
}

/**
 * A client must not send its calls to us through a company's proxy. Even with no HTTPS_PROXY there may be one: on macOS
 * and Windows, httpx takes the system's, but not the system's exceptions.
 */
function noProxy(host: string, env: Environment): Record<string, string> {
  const given = (env.no_proxy || env.NO_PROXY || '').trim();
  if (given === '*') return {};
  const exempt = given.split(/[\s,]+/).includes(host) ? given : [given, host].filter(Boolean).join(',');
  return { NO_PROXY: exempt, no_proxy: exempt };
}

export const baseUrlOf = (base: string, route: string): string => `${base}/${route}${ROUTES.get(route)?.suffix ?? ''}`;

/**
 * The variables that point SDKs at `base`. `env` must include the `.env` files, or a dummy would override their keys.
 */
export function sdkVariables(
  base: string,
  { routes, mode, routeMode, keyless }: Pick<Config, 'routes' | 'mode' | 'routeMode' | 'keyless'>,
  env: Environment,
): Record<string, string> {
  const variables: Record<string, string> = {};
  for (const [route, row] of ROUTES) {
    if (routes && !routes.includes(route)) continue;
    for (const [name, suffix] of baseUrlVariables(row, env)) variables[name] = `${base}/${route}${suffix}`;
    if (keyless?.includes(route)) continue;
    Object.assign(variables, dummyLogin(route, base, env));
    const [key] = row.keys ?? [];
    if (key && needsDummyKey(route, routeMode[route] ?? mode, env)) variables[key] = DUMMY_KEY;
  }
  if (variables.OPENAI_BASE_URL && variables.AZURE_OPENAI_ENDPOINT) Object.assign(variables, apiType(env));
  return { ...variables, ...noProxy(new URL(base).hostname, env) };
}
