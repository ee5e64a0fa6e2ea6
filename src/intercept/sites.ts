import type { IncomingHttpHeaders } from 'node:http';
import { RepriseError } from '../core/error.js';
import { Addresses, type Upstream } from '../upstream/addresses.js';
import { authorityOf, type Endpoint, endpointOf, isLocal, pathBelow } from '../upstream/endpoint.js';
import { FAMILIES } from '../upstream/host-families.js';
import { ROUTES } from '../upstream/routes.js';

interface Site {
  route: string;
  url: URL;
  authority: string;
  /** The part of a path that the route's name stands for. */
  base: string;
  /** What a client with a base URL would send in its place. */
  lead: string;
}

/** The same call through a base URL. */
interface Led {
  route: string;
  /** As in `/openai/v1/models`. */
  path: string;
  /** The URL that stands for `/ROUTE` at the client. */
  base?: string;
}

const VERSION = /\/v\d\w*$/;

function siteOf(route: string, { url: text, sdkSuffix }: Upstream): Site {
  const url = new URL(text);
  const base = url.pathname.replace(/\/+$/, '');
  const lead = sdkSuffix || (VERSION.exec(base)?.[0] ?? '');
  return { route, url, authority: authorityOf(endpointOf(url)), base, lead };
}

const familyOf = ({ host, port }: Endpoint) => FAMILIES.find(({ hosts }) => port === 443 && hosts.test(host));

/** An upstream does not say whether it is an MCP server, but an MCP client's headers do. */
function isMcp(method: string, { accept = '', ...headers }: IncomingHttpHeaders): boolean {
  if (headers['mcp-session-id'] || headers['mcp-protocol-version']) return true;
  return accept.includes('text/event-stream') && (method === 'GET' || accept.includes('application/json'));
}

/** The query without what the upstream's URL adds again. */
function queryOf({ search }: URL, site: Site): string {
  const added = site.url.search.slice(1).split('&');
  const kept = search
    .slice(1)
    .split('&')
    .filter((pair) => !added.includes(pair));
  return site.url.search ? kept.join('&').replace(/^(?=.)/, '?') : search;
}

/** Which hosts belong to routes, and what a URL there is called on the proxy. */
export class Sites {
  readonly #sites: Site[];
  readonly #addresses: Addresses;

  constructor(upstreams: Record<string, Upstream>, addresses: Addresses) {
    const defaults = new Addresses({}, {});
    const usual = defaults.routes.map((route) => siteOf(route, { url: String(defaults.url(route)) }));
    const own = Object.entries(upstreams)
      .map(([route, upstream]) => siteOf(route, upstream))
      .filter(({ route, url }) => defaults.url(route)?.origin !== url.origin)
      .sort((one, other) => other.base.length - one.base.length);
    this.#sites = [...own, ...usual].filter(({ url }) => !isLocal(endpointOf(url).host));
    this.#addresses = addresses;
  }

  /** Every host that is decrypted is one of these, or below one. */
  get domains(): string[] {
    const hosts = this.#sites.map(({ url }) => endpointOf(url).host);
    return [...new Set([...hosts, ...FAMILIES.flatMap(({ domains }) => domains)])];
  }

  /** `https:` or `http:`, if a route is there. */
  protocolAt(endpoint: Endpoint): string | undefined {
    const site = this.#sites.find(({ authority }) => authority === authorityOf(endpoint));
    return site?.url.protocol ?? (familyOf(endpoint) && 'https:');
  }

  pathOf(url: URL, method: string, headers: IncomingHttpHeaders): Led | undefined {
    const endpoint = endpointOf(url);
    const { pathname, search } = url;
    for (const site of this.#sites.filter(({ authority }) => authority === authorityOf(endpoint))) {
      const { route, base, lead } = site;
      const query = queryOf(url, site);
      const tail = pathBelow(base, pathname);
      if (!ROUTES.has(route)) {
        if (tail !== undefined && tail.length < 2 && isMcp(method, headers))
          return { route, path: `/mcp/${route}${query}` };
        // Where we told an HTTP+SSE client to post.
        const isPost = method === 'POST' && search && pathname.replace(/^\/t\/\w+/, '') === `/mcp/${route}`;
        if (isPost) return { route, path: `/mcp/${route}${query}` };
      }
      if (tail !== undefined)
        return { route, path: `/${route}${lead}${tail}${query}`, base: url.origin + base.replace(VERSION, '') };
    }
    const route = familyOf(endpoint)?.route;
    return route ? { route, path: `/${route}${pathname}${search}`, base: url.origin } : undefined;
  }

  /** A call for one region or account, and its key, must not go live to another. */
  checkUpstream(url: URL, route: string, headers: IncomingHttpHeaders = {}): void {
    const upstream = this.#addresses.url(route, { rest: url.pathname, headers });
    const family = familyOf(endpointOf(url));
    if (family?.route !== route || upstream?.origin === url.origin) return;
    if (upstream && familyOf(endpointOf(upstream)) !== family) return;
    const leads = upstream ? `leads to ${upstream.host}` : 'has no upstream';
    throw new RepriseError(
      'unknown_route',
      `A call to ${url.host} belongs to the route "${route}", which ${leads}. Add --upstream ${route}=${url.origin}, or give that host a route of its own.`,
    );
  }
}
