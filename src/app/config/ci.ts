import type { Environment } from '../../core/exchange.js';
import { lazy } from '../../core/lazy.js';

/**
 * How ci-info recognises a vendor: a variable is set, any of several is set, one includes a text, or all have given
 * values.
 */
type Sign = string | { any: string[] } | { env: string; includes: string } | Record<string, string>;

// ci-info's main module reads `process.env` once, on loading, but a proxy may be given another environment.
const vendors = lazy<{ env: Sign | Sign[] }[]>('ci-info/vendors.json');
/** Generic variables, set by CI systems that have no row in ci-info's table. */
const ANY_VENDOR = { any: ['CONTINUOUS_INTEGRATION', 'CI_NAME', 'BUILD_ID', 'BUILD_NUMBER'] };

function shows(env: Environment, sign: Sign): boolean {
  if (typeof sign === 'string') return !!env[sign];
  if ('any' in sign) return [sign.any].flat().some((name) => env[name]);
  if ('includes' in sign) return !!env[sign.env]?.includes(sign.includes);
  return Object.entries(sign).every(([name, value]) => env[name] === value);
}

/** `CI` decides if it is set, so `CI=false` overrides any vendor's variables. */
export function isCi(env: Environment): boolean {
  const said = env.CI?.trim();
  if (said) return !/^(?:false|0)$/i.test(said);
  return shows(env, ANY_VENDOR) || vendors().some((vendor) => [vendor.env].flat().every((sign) => shows(env, sign)));
}
