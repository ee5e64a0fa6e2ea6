import type { Environment } from '../../core/exchange.js';
import { lazy } from '../../core/lazy.js';

/** A variable that is set, one of several, one that holds a text, or variables with their values. */
type Sign = string | { any: string[] } | { env: string; includes: string } | Record<string, string>;

// The library's entry looks at `process.env` once, on loading, but a proxy may be given an environment of its own.
const vendors = lazy<{ env: Sign | Sign[] }[]>('ci-info/vendors.json');
/** Set by systems that the table does not tell apart. */
const ANY_VENDOR = { any: ['CONTINUOUS_INTEGRATION', 'CI_NAME', 'BUILD_ID', 'BUILD_NUMBER'] };

function shows(env: Environment, sign: Sign): boolean {
  if (typeof sign === 'string') return !!env[sign];
  if ('any' in sign) return [sign.any].flat().some((name) => env[name]);
  if ('includes' in sign) return !!env[sign.env]?.includes(sign.includes);
  return Object.entries(sign).every(([name, value]) => env[name] === value);
}

/** `CI` decides if it is set, so `CI=false` is a no on any system. */
export function isCi(env: Environment): boolean {
  const said = env.CI?.trim();
  if (said) return !/^(?:false|0)$/i.test(said);
  return shows(env, ANY_VENDOR) || vendors().some((vendor) => [vendor.env].flat().every((sign) => shows(env, sign)));
}
