import { RepriseError } from '../core/error.js';
import type { Environment } from '../core/exchange.js';
import { endpointOf, isListed, isLoopback } from './endpoint.js';

export interface NetworkProxy {
  url: string;
  /** The variable that names it. */
  variable: string;
}

/** The proxy through which the user's environment sends a call to this URL. */
export function networkProxyFor(target: URL, env: Environment): NetworkProxy | undefined {
  const read = (name: string): string => env[name.toLowerCase()] || env[name] || '';
  const variable = (target.protocol === 'https:' ? ['HTTPS_PROXY', 'HTTP_PROXY'] : ['HTTP_PROXY']).find(read);
  if (!variable || isListed(read('NO_PROXY').split(/[\s,]+/), endpointOf(target), true)) return undefined;
  // curl and Python take a bare % in a password as it is. Node's proxy agents would throw.
  const url = read(variable)
    .replace(/^(?!\w+:\/\/)/, 'http://')
    .replace(/%(?![\da-f]{2})/gi, '%25');
  if (!URL.canParse(url)) throw new RepriseError('bad_config', `${variable} is not a URL. Mend it or unset it.`);
  // A proxy on another machine cannot reach this one's loopback.
  return isLoopback(target.hostname) && !isLoopback(new URL(url).hostname) ? undefined : { url, variable };
}
