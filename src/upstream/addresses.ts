import { RepriseError } from '../core/error.js';
import type { Environment } from '../core/exchange.js';
import { pathBelow } from './endpoint.js';
import { type RequestHead, regionOfAwsHost, scopeOf } from './regions.js';
import { canonicalPath, ROUTES } from './routes.js';

export interface Upstream {
  url: string;
  /** Set if the URL came from an SDK's base-URL variable: the start of a path, such as `/v1`, that the URL already covers. */
  sdkSuffix?: string;
  /** A pattern for the route's own paths, if the URL serves other APIs too. */
  paths?: string;
}

/** A symbol, so that no client can send it. */
const NAMED_UPSTREAM = Symbol('the upstream that the client named');
type NamingHeaders = RequestHead['headers'] & { [NAMED_UPSTREAM]?: Upstream & { route: string } };

/** Makes a call with these headers go live to `upstream`. Only for a caller that has shown the run's secret. */
export function nameUpstream(headers: NamingHeaders, route: string, upstream: Upstream): void {
  headers[NAMED_UPSTREAM] = { ...upstream, route };
}

function namedUpstream(route: string, headers?: NamingHeaders): Upstream | undefined {
  const named = headers?.[NAMED_UPSTREAM];
  return named?.route === route ? named : undefined;
}

/** A key that is not for its route's default upstream, but for the one in `source`. */
export interface GatewayKey {
  route: string;
  source: string;
  /** Without it, any bearer token. */
  key?: string;
}

/** If `base` ends as `path` begins, as with /v1, /openai/v1 or /anthropic, that part is not to be doubled. */
function withoutEndingOf(base: string, path: string): string {
  if (!/\/(?:v\d\w*|anthropic|inference)$/.test(base)) return path;
  for (let at = 0; at >= 0; at = base.indexOf('/', at + 1)) {
    const below = pathBelow(base.slice(at), path);
    if (below !== undefined) return below;
  }
  return path;
}

/** Where each route leads. Without the run's secret, a request can choose only among a cloud's own regions. */
export class Addresses {
  readonly #urls = new Map<string, { url: URL; sdkSuffix?: string }>();

  constructor(
    private readonly upstreams: Record<string, Upstream>,
    private readonly env: Environment,
    private readonly gatewayKeys: GatewayKey[] = [],
  ) {
    for (const [name, { url }] of ROUTES) {
      if (url) this.#urls.set(name, { url: new URL(typeof url === 'string' ? url : url(env)) });
    }
    for (const [name, { url, sdkSuffix }] of Object.entries(upstreams))
      this.#urls.set(name, { url: new URL(url), sdkSuffix });
  }

  get routes(): string[] {
    return [...this.#urls.keys()];
  }

  url(route: string, call?: RequestHead): URL | undefined {
    const named = namedUpstream(route, call?.headers);
    if (named) return new URL(named.url);
    if (call && !Object.hasOwn(this.upstreams, route)) {
      this.#refuseGatewayKey(route, call);
      const regional = ROUTES.get(route)?.url;
      if (typeof regional === 'function') return new URL(regional(this.env, call));
    }
    return this.#urls.get(route)?.url;
  }

  #refuseGatewayKey(route: string, { headers }: RequestHead): void {
    const isSent = (key?: string): boolean =>
      key
        ? Object.values(headers).some((value) => value === key || value === `Bearer ${key}`)
        : !!headers.authorization;
    const found = this.gatewayKeys.find((each) => each.route === route && isSent(each.key));
    if (!found) return;
    throw new RepriseError(
      'bad_config',
      `A request was not sent: its key belongs to ${found.source}, which Reprise does not take as an upstream. Give that URL with --upstream ${route}=URL.`,
    );
  }

  /** True if going live would put the proxy's own AWS signature in place of the client's. */
  signs(route: string, headers: RequestHead['headers']): boolean {
    if (!headers.authorization?.startsWith('AWS4-') || !scopeOf(headers)) return false;
    return !!ROUTES.get(route)?.isAws || !!regionOfAwsHost(this.url(route)?.hostname ?? '');
  }

  /** The upstream's path and query for what follows `/ROUTE` in the client's URL. */
  path(route: string, rest: string, headers?: RequestHead['headers']): string {
    const named = namedUpstream(route, headers);
    if (named) return new URL(named.url).pathname.replace(/\/+$/, '') + rest.slice(named.sdkSuffix?.length ?? 0);
    const { url, sdkSuffix } = this.#urls.get(route) as { url: URL; sdkSuffix?: string };
    const base = url.pathname.replace(/\/+$/, '');
    const belowSuffix = sdkSuffix === undefined ? undefined : pathBelow(sdkSuffix, rest);
    const tail = withoutEndingOf(base, belowSuffix ?? canonicalPath(route, rest));
    const query = url.search && `${tail.includes('?') ? '&' : '?'}${url.search.slice(1)}`;
    return `${base}${tail}${query}`.replace(/^(?!\/)/, '/');
  }
}
