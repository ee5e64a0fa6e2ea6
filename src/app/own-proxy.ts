import type { Config } from './config/resolve.js';
import { type Behaviour, RepriseProxy } from './proxy.js';

type OwnProxyOptions = Pick<Behaviour, 'store' | 'liveCount'> & { intercept?: boolean };

/** A proxy for a command's own calls. The config's address is meant for `serve`, which may be running. */
export const startOwnProxy = (
  config: Config,
  { intercept = false, ...rest }: OwnProxyOptions = {},
): Promise<RepriseProxy> =>
  RepriseProxy.start(
    { ...config, host: '127.0.0.1', port: 0, intercept },
    { ...rest, defaultPort: 0, keepsMisses: false },
  );
