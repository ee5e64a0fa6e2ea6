import type { CaptureSettings } from '../../server/capture.js';
import { authorityOf, endpointOf } from '../../upstream/endpoint.js';

/** Where a request is going. */
export interface RequestTarget {
  /** As in `https://api.openai.com`. */
  origin: string;
  /** With the query, and spelt as the client spelt it. */
  path: string;
}

/** Gives the place on the proxy to which a request must go, or undefined to leave it alone. */
export type Redirect = (target: RequestTarget) => RequestTarget | undefined;

/** A forward proxy is sent the whole URL as the path. */
export function targetOf(origin: string, path: string): RequestTarget {
  const [, named, rest] = /^(https?:\/\/[^/?]+)\/?(.*)$/is.exec(path) ?? [];
  return named ? { origin: named, path: `/${rest}` } : { origin, path };
}

export const matches = (pattern: string, text: string): boolean => new RegExp(pattern).test(text);

export function targetAt(url: string): RequestTarget {
  const slash = url.indexOf('/', 'http://'.length);
  return { origin: url.slice(0, slash), path: url.slice(slash) };
}

export const captured = (capture: CaptureSettings, take: string, url: URL, path: string): RequestTarget =>
  targetAt(`${capture.url}/${take}/${url.protocol.slice(0, -1)}/${authorityOf(endpointOf(url))}${path}`);
