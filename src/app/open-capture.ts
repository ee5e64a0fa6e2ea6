import type { Environment } from '../core/exchange.js';
import { Capture } from '../server/capture.js';
import type { Take } from '../take/take.js';
import { Sites } from '../upstream/sites.js';
import { frameworkUrlsOf } from './config/framework-urls.js';
import type { Config } from './config/resolve.js';
import { upstreamsOf } from './config/sdk-variables.js';

/**
 * Replay needs the upstreams too, to recognise their hosts. With `readsSdkVariables`, OPENAI_BASE_URL and its like
 * count.
 */
export async function sitesOf(config: Config, env: Environment, readsSdkVariables: boolean): Promise<Sites> {
  const baseUrls = await upstreamsOf({ ...config, upstream: {}, notices: [] }, env, readsSdkVariables);
  const upstreams = { ...baseUrls, ...(await upstreamsOf(config, env, false)) };
  const frameworkUrls = readsSdkVariables ? await frameworkUrlsOf(env, config.port) : [];
  return new Sites(upstreams, { ...config, baseUrls, frameworkUrls });
}

export async function openCapture(
  config: Config,
  env: Environment,
  readsSdkVariables: boolean,
  fetchTake: (id: string) => Promise<Take>,
): Promise<Capture> {
  return new Capture(await sitesOf(config, env, readsSdkVariables), config, fetchTake);
}
