// An SDK client that is created at import time throws without a key, before any test's take could give it one.
import type { Environment } from '../../core/exchange.js';
import { DUMMY_KEY } from '../../upstream/routes.js';
import { variablesOf } from './dotenv.js';
import type { Config } from './resolve.js';
import { sdkVariables } from './sdk-variables.js';

/**
 * The base URL of a client that is created before any take. The request hooks redirect it to the running test's take.
 */
export const DUMMY_BASE_URL = 'http://reprise.invalid';

const SETTINGS = ['AWS_REGION', 'AWS_DEFAULT_REGION'];
/** Azure has no default host, so its clients need one as they need a key. */
const AZURE = ['AZURE_OPENAI_ENDPOINT', 'OPENAI_API_TYPE'];

/** Dummies for the keys and settings that are missing. It needs no proxy, and changes no base URL. */
export function dummyVariables(config: Config): Record<string, string> {
  const env = variablesOf(config);
  const all = sdkVariables(DUMMY_BASE_URL, config, env);
  const settings = [...SETTINGS, ...(all.AZURE_OPENAI_API_KEY ? AZURE : [])].filter((name) => !env[name]);
  return Object.fromEntries(
    Object.entries(all).filter(([name, value]) => value === DUMMY_KEY || settings.includes(name)),
  );
}

/** The user's own variables, without our dummies. */
export const withoutDummies = (env: Environment): Environment =>
  Object.fromEntries(
    Object.entries(env).filter(([, value]) => value !== DUMMY_KEY && !value?.startsWith(DUMMY_BASE_URL)),
  );
