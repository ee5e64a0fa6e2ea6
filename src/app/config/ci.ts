import type { Environment } from '../../core/exchange.js';
import { lazy } from '../../core/lazy.js';

/**
 * How ci-info recognises a vendor: a variable is set, any of several is set, one includes a text, or all have given
 * values.
 */
type VendorTest = string | { any: string[] } | { env: string; includes: string } | Record<string, string>;

// ci-info's main module reads `process.env` once, on loading, but a proxy may be given another environment.
const vendors = lazy<{ env: VendorTest | VendorTest[] }[]>('ci-info/vendors.json');
/** Generic variables, set by CI systems that have no row in ci-info's table. */
const ANY_VENDOR = { any: ['CONTINUOUS_INTEGRATION', 'CI_NAME', 'BUILD_ID', 'BUILD_NUMBER'] };

function passes(env: Environment, test: VendorTest): boolean {
  if (typeof test === 'string') return !!env[test];
  if ('any' in test) return [test.any].flat().some((name) => env[name]);
  if ('includes' in test) return !!env[test.env]?.includes(test.includes);
  return Object.entries(test).every(([name, value]) => env[name] === value);
}

/** `CI` decides if it is set, so `CI=false` overrides any vendor's variables. */
export function isCi(env: Environment): boolean {
  const value = env.CI?.trim();
  if (value) return !/^(?:false|0)$/i.test(value);
  return passes(env, ANY_VENDOR) || vendors().some((vendor) => [vendor.env].flat().every((test) => passes(env, test)));
}
