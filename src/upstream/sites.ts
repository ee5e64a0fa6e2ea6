import type { IncomingHttpHeaders } from 'node:http';
import { escapePattern } from '../core/edit.js';
import { Addresses, type Upstream } from './addresses.js';
import { authorityOf, type Endpoint, endpointOf, isLocal, LOCAL_HOST, pathBelow } from './endpoint.js';
import { FAMILIES, familyOf } from './host-families.js';
import { inferRoute, ROUTES } from './routes.js';
import { WORKLOAD_LOGIN } from './token-exchange.js';

interface Site {
  route: string;
  url: URL;
  /** A pattern for `HOST:PORT`. */
  authority: string;
  /** The part of a path that the route's name stands for. */
  base: string;
  /** What a client with a base URL would send in its place. */
  lead: string;
  /** A pattern for what may follow `base`. */
  paths: string;
  /** The provider's own host, the route's upstream, or a URL that only some of the route's clients call. */
  kind: 'default' | 'upstream' | 'framework';
}

/** The same call through a base URL. */
export interface RoutedCall {
  route: string;
  /** The path and query after the route. */
  rest: string;
  isMcp?: boolean;
  /** The URL that stands for `/ROUTE` at the client. */
  base?: string;
  /** Present if a live call is to go to the host that the client named, and not to the route's upstream. */
  named?: Upstream;
}

export interface SiteOptions {
  /** Base URLs from the SDKs' variables. A client may have read one though its route has another upstream. */
  baseUrls?: Record<string, Upstream>;
  /** Base URLs from the variables that only frameworks read, by route. They are no route's upstream. */
  frameworkUrls?: [string, Upstream][];
  /** Further hosts to record. */
  hosts?: string[];
  /** Hosts that a wildcard does not cover. */
  allowHost?: string[];
}

const VERSION = /\/v\d\w*$/;
const THIS_MACHINE = '(?:localhost|127\\.0\\.0\\.1|\\[::1\\]|0\\.0\\.0\\.0)';
const WORKLOAD_LOGIN_URL = `${WORKLOAD_LOGIN.host}:443${WORKLOAD_LOGIN.path}`;
const NOTHING = '(?!)';

const anyOf = (patterns: string[]): string => `(?:${patterns.join('|') || NOTHING})`;
const begins = (pattern: string, text: string): boolean => new RegExp(`^${pattern}`).test(text);

function siteOf(route: string, { url: text, sdkSuffix, paths = '(?:[/?]|$)' }: Upstream, kind: Site['kind']): Site {
  const url = new URL(text);
  const base = url.pathname.replace(/\/+$/, '');
  const lead = sdkSuffix || (VERSION.exec(base)?.[0] ?? '');
  const endpoint = endpointOf(url);
  const isHere = begins(`${THIS_MACHINE}$`, url.hostname);
  const authority = isHere ? `${THIS_MACHINE}:${endpoint.port}` : escapePattern(authorityOf(endpoint));
  return { route, url, authority, base, lead, paths, kind };
}

/** A pattern for the `HOST:PORT/` of an entry such as `example.com`, `*.example.com`, `db:5432` or `*`. */
function hostPattern(entry: string): string {
  const [, host = '', port = '\\d+'] = /^(.*?)(?::(\d+))?$/.exec(entry.toLowerCase()) ?? [];
  if (host === '*') return `(?!${LOCAL_HOST}:)[^/]+:${port}/`;
  return `${escapePattern(host).replace(/^\\\*/, '[^/]+')}:${port}/`;
}

const familyAt = ({ host, port }: Endpoint, path?: string) => (port === 443 ? familyOf(host, path) : undefined);

/** A provider's own host keeps its whole path, so that a recording does not depend on a variable that names it. */
const isGateway = ({ url }: Site): boolean => !familyAt(endpointOf(url));

/** It always has a dot or a colon, which the name of no other route has. */
export const routeOfHost = (endpoint: Endpoint): string =>
  endpoint.port === 443 && endpoint.host.includes('.') ? endpoint.host : authorityOf(endpoint);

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

/** Which URLs belong to routes, and what they are called on the proxy. */
export class Sites {
  readonly #sites: Site[];
  readonly #hosts: string;

  constructor(
    private readonly upstreams: Record<string, Upstream>,
    private readonly options: SiteOptions = {},
  ) {
    const defaults = new Addresses({}, {});
    const usual = defaults.routes.map((route) => siteOf(route, { url: String(defaults.url(route)) }, 'default'));
    const own = [...Object.entries(upstreams), ...Object.entries(options.baseUrls ?? {})]
      .map(([route, upstream]) => siteOf(route, upstream, 'upstream'))
      .concat((options.frameworkUrls ?? []).map(([route, url]) => siteOf(route, url, 'framework')).filter(isGateway))
      .filter(({ route, url }) => defaults.url(route)?.origin !== url.origin)
      .sort((one, other) => other.base.length - one.base.length);
    this.#sites = [...own, ...usual];
    this.#hosts = this.#listed(options.hosts ?? []);
  }

  /** Every host that is decrypted is one of these, or below one. Undefined if it may be any. */
  get domains(): string[] | undefined {
    const listed = (this.options.hosts ?? []).map((entry) => entry.replace(/^\*\.|:\d+$/g, ''));
    const hosts = [...this.#sites.map(({ url }) => endpointOf(url).host), ...listed].filter((host) => !isLocal(host));
    return hosts.includes('*') ? undefined : [...new Set([...hosts, ...FAMILIES.flatMap(({ domains }) => domains)])];
  }

  /**
   * A regular expression, for JavaScript and Python alike, that matches the start of `HOST:PORT/PATH` if the URL
   * belongs to one of `routes`, or to a listed host. With `hasAllHosts`, so does any other host that is not allowed.
   */
  pattern(routes?: string[], hasAllHosts = false): string {
    const isWanted = ({ route }: { route: string }): boolean => !routes || routes.includes(route);
    const sites = this.#sites.filter(isWanted).map((site) => site.authority + escapePattern(site.base) + site.paths);
    const families = FAMILIES.filter(isWanted).map(
      ({ hosts, prefix = '/' }) => `${hosts.source.slice(1, -1)}:443${prefix}`,
    );
    const login = isWanted(WORKLOAD_LOGIN) ? [`${escapePattern(WORKLOAD_LOGIN_URL)}$`] : [];
    const others = [this.#hosts, ...(hasAllHosts ? [this.#listed(['*'])] : [])];
    return `^${anyOf([...new Set(sites), ...families, ...login, ...others])}`;
  }

  /** `https:` or `http:`, if a route is there. A listed host is taken to speak TLS on port 443 and plain HTTP on 80. */
  protocolAt(endpoint: Endpoint): string | undefined {
    const [site] = this.#sitesAt(endpoint);
    if (site) return site.url.protocol;
    if (familyAt(endpoint)) return 'https:';
    return this.#isListed(endpoint) ? { 443: 'https:', 80: 'http:' }[endpoint.port] : undefined;
  }

  find(url: URL, method: string, headers: IncomingHttpHeaders): RoutedCall | undefined {
    const endpoint = endpointOf(url);
    const calls = this.#sitesAt(endpoint).flatMap((site) => this.#callAt(site, url, method, headers) ?? []);
    // One gateway may serve several routes. Any path that says nothing is inferred to be OpenAI's.
    const inferred = inferRoute(url.pathname, (name) => name in headers);
    const call = calls.find(({ route }) => route === inferred && route !== 'openai') ?? calls[0];
    if (call) return call;
    // A login never goes to a gateway, even if that is the route's upstream.
    if (authorityOf(endpoint) + url.pathname === WORKLOAD_LOGIN_URL)
      return { route: WORKLOAD_LOGIN.route, rest: url.pathname + url.search, named: { url: url.origin } };
    const family = familyAt(endpoint, url.pathname);
    if (!family && !this.#isListed(endpoint)) return undefined;
    const route = family?.route ?? routeOfHost(endpoint);
    const given = this.#configuredUrl(route);
    // A call for one region or account, and its key, must not go to another.
    const keepsHost = !given || this.#isProviders(given, route);
    return {
      route,
      rest: url.pathname + url.search,
      base: url.origin,
      ...(keepsHost && { named: { url: url.origin } }),
    };
  }

  #callAt(site: Site, url: URL, method: string, headers: IncomingHttpHeaders): RoutedCall | undefined {
    const { route, base, lead } = site;
    const { pathname, search } = url;
    const query = queryOf(url, site);
    const tail = pathBelow(base, pathname);
    // An MCP server may have the name of a built-in route, such as "huggingface".
    if (site.kind === 'upstream') {
      const isEndpoint = tail !== undefined && tail.length < 2 && isMcp(method, headers);
      // Where we told an HTTP+SSE client to post.
      const isPost = method === 'POST' && search && pathname.replace(/^\/t\/\w+/, '') === `/mcp/${route}`;
      if (isEndpoint || isPost) return { route, rest: query, isMcp: true };
    }
    if (tail === undefined || !begins(site.paths, tail)) return undefined;
    // A client that ignores OPENAI_BASE_URL has a key for the provider, which that URL must not get.
    const keepsHost = site.kind !== 'upstream' && !this.#configuredUrl(route);
    const named = keepsHost ? { url: url.origin + base, sdkSuffix: lead } : undefined;
    return {
      route,
      rest: `${lead}${tail}${named ? search : query}`,
      base: url.origin + base.replace(VERSION, ''),
      named,
    };
  }

  /** False for a gateway. */
  #isProviders(url: URL, route: string): boolean {
    const endpoint = endpointOf(url);
    const isInFamily = FAMILIES.some((each) => each.route === route && each.hosts.test(endpoint.host));
    return (isInFamily && endpoint.port === 443) || ROUTES.get(route)?.url === url.origin;
  }

  /** The route's upstream if the user gave it to Reprise, and not to an SDK. */
  #configuredUrl(route: string): URL | undefined {
    const upstream = this.upstreams[route];
    return upstream && upstream.sdkSuffix === undefined ? new URL(upstream.url) : undefined;
  }

  #sitesAt(endpoint: Endpoint): Site[] {
    return this.#sites.filter(({ authority }) => begins(`${authority}$`, authorityOf(endpoint)));
  }

  #isListed(endpoint: Endpoint): boolean {
    return begins(this.#hosts, `${authorityOf(endpoint)}/`);
  }

  #listed(entries: string[]): string {
    const unlessAllowed = `(?!${anyOf((this.options.allowHost ?? []).map(hostPattern))})`;
    return anyOf(entries.map((entry) => (entry.startsWith('*') ? unlessAllowed : '') + hostPattern(entry)));
  }
}
