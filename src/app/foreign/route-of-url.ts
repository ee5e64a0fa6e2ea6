import { slug } from '../../core/text.js';
import { isLoopback, pathBelow } from '../../upstream/endpoint.js';
import { familyOf } from '../../upstream/host-families.js';
import { ROUTES } from '../../upstream/routes.js';
import { Skip } from './source.js';

/** A URL, split into a route and the path below it. */
export interface RoutedUrl {
  route: string;
  rest: string;
  /** The URL up to `rest`. */
  base: string;
  /** True if no route matched, so that a new one was named after the host. */
  isNew?: boolean;
}

/** By hand, because a URL with a placeholder in its host does not parse. */
export function splitUrl(url: string): { scheme: string; login?: string; host: string; rest: string } | undefined {
  const [, scheme, login, host = '', rest = ''] = /^(https?):\/\/(?:([^/?#]*)@)?([^/?#]+)([^#]*)/i.exec(url) ?? [];
  if (!scheme) return undefined;
  const usualPort = scheme.length === 5 ? /:443$/ : /:80$/;
  return {
    scheme: scheme.toLowerCase(),
    login,
    host: host.toLowerCase().replace(usualPort, ''),
    rest: rest.replace(/^(?!\/)/, '/').replace(/[^!-~]+/g, (run) => encodeURIComponent(run)),
  };
}

/** `upstreams` are the user's own routes, and come first. */
export function routeOfUrl(url: string, upstreams: Record<string, string>): RoutedUrl {
  const parts = splitUrl(url);
  if (!parts) throw new Skip('its URL does not begin with http:// or https://');
  const { scheme, host, rest } = parts;
  const base = `${scheme}://${host}`;
  const [own] = Object.entries(upstreams)
    .map(([route, address]) => ({ route, address: new URL(address) }))
    .filter(({ address }) => address.host === host)
    // The client's base URL supplies the /v1, so it is not part of the prefix.
    .map(({ route, address }) => ({ route, prefix: address.pathname.replace(/(?:\/v\d\w*)?\/*$/, '') }))
    .filter(({ prefix }) => pathBelow(prefix, rest) !== undefined)
    .sort((a, b) => b.prefix.length - a.prefix.length);
  if (own) return { route: own.route, rest: rest.slice(own.prefix.length), base: base + own.prefix };

  // A region or an account may be a placeholder, such as `<AWS_REGION>`.
  const filled = host.replace(/(?:<|%3c).*?(?:>|%3e)|[^a-z\d.:-]/g, 'x');
  const known =
    [...ROUTES].find(([, route]) => route.url === base || route.otherHosts?.test(filled))?.[0] ??
    familyOf(filled, rest)?.route;
  if (known) return { route: known, rest, base };
  const name = isLoopback(host.replace(/:\d+$/, '')) ? host.replace(/^.*?(:\d+)?$/, 'localhost$1') : host;
  const route = slug(name)
    .replace(/[^a-z\d]+/g, '-')
    .replace(/^-/, '');
  // These words mean something else at the start of a proxied URL.
  const isTaken = /^(?:|c|t|mcp|v1\w*|upload|download|livez|readyz|metrics)$/.test(route) || ROUTES.has(route);
  return { route: isTaken ? `host-${route}` : route, rest, base, isNew: true };
}
