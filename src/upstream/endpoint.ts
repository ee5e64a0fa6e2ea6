import { unescape as decodePercents } from 'node:querystring';

export interface Endpoint {
  /** In lower case, and with no brackets around an address. */
  host: string;
  port: number;
}

export const endpointOf = ({ hostname, port, protocol }: URL): Endpoint => ({
  host: hostname.replace(/^\[|[\].]$/g, ''),
  port: Number(port) || (protocol === 'https:' ? 443 : 80),
});

export const authorityOf = ({ host, port }: Endpoint): string => `${host.includes(':') ? `[${host}]` : host}:${port}`;

/** The Basic credentials of a URL that names a user. */
export const loginOf = ({ username, password }: URL): string | undefined =>
  username ? `Basic ${Buffer.from(decodePercents(`${username}:${password}`)).toString('base64')}` : undefined;

/** What follows `base` in a path and its query. Undefined unless the path is `base` or lies below it. */
export const pathBelow = (base: string, path: string): string | undefined =>
  path.startsWith(base) && /^[/?]?$/.test(path.charAt(base.length)) ? path.slice(base.length) : undefined;

const LOOPBACK = /^(?:(?:[^/]+\.)?localhost|127(?:\.\d{1,3}){3}|\[?::1\]?)$/i;
export const isLoopback = (hostname: string): boolean => LOOPBACK.test(hostname);

/** A server that listens everywhere gives its address as 0.0.0.0 or ::, and a call to that stays on this machine. */
export const LOCAL_HOST = `(?:${LOOPBACK.source.slice(1, -1)}|0\\.0\\.0\\.0|\\[?::\\]?)`;
const LOCAL = new RegExp(`^${LOCAL_HOST}$`, 'i');
export const isLocal = (host: string): boolean => LOCAL.test(host);

/** Whether a list has the host. `*.example.com` covers what is below it; with `isDomain`, so does `example.com`. */
export function isListed(entries: string[], { host, port }: Endpoint, isDomain = false): boolean {
  return entries.some((entry) => {
    // The end of a bare IPv6 address would be read as a port.
    if (entry.toLowerCase() === host) return true;
    const [, dot, name = entry, only] = /^(\*?\.)?\[?(.+?)\]?(?::(\d+))?$/.exec(entry.toLowerCase()) ?? [];
    if (only && Number(only) !== port) return false;
    return name === '*' || name === host || ((isDomain || !!dot) && host.endsWith(`.${name}`));
  });
}
