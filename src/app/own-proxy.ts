import type { Config } from './config/resolve.js';
import { RepriseProxy } from './proxy.js';

/** A proxy for a command's own calls. The config's address is meant for `serve`, which may be running. */
export const startOwnProxy = (config: Config, { intercept = false } = {}): Promise<RepriseProxy> =>
  RepriseProxy.start({ ...config, host: '127.0.0.1', port: 0, intercept }, { defaultPort: 0, keepsMisses: false });
