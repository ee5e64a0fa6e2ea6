import type { Config } from '../config/resolve.js';
import { upstreamsOf } from '../config/sdk-variables.js';
import type { Environment } from '../core/exchange.js';
import { Interceptor, type InterceptSettings } from '../intercept/interceptor.js';
import { Sites } from '../intercept/sites.js';
import type { Studio } from '../take/studio.js';
import { Addresses } from '../upstream/addresses.js';

/** Replay reads the upstreams too, though only to know their hosts. */
export async function startInterceptor(
  config: Config,
  env: Environment,
  studio: Studio,
  rest: Pick<InterceptSettings, 'server' | 'findTake'>,
): Promise<Interceptor> {
  const upstreams = await upstreamsOf({ ...config, notices: [] }, env, true);
  const tally = { error: studio.noteError.bind(studio), leftOut: studio.noteLeftOut.bind(studio) };
  return Interceptor.start({
    ...rest,
    env,
    sites: new Sites(upstreams, new Addresses(upstreams, env)),
    allowHost: [...(config.allowHost ?? []), rest.server.host],
    run: { options: config, tally },
  });
}
