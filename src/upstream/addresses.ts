import type { Environment } from '../core/exchange.js';
import { canonicalPath, ROUTES } from './routes.js';

export interface Upstream {
  url: string;
  /** True if it came from an SDK's own variable, and so already ends where that SDK goes on. */
  isSdkBase?: boolean;
}

export const isLoopback = (hostname: string): boolean =>
  /^(?:(?:.+\.)?localhost|127(?:\.\d{1,3}){3}|\[?::1\]?)$/i.test(hostname);

/** Where each route leads. It is made from configuration alone: no request can choose a host. */
export class Addresses {
  readonly #urls = new Map<string, { url: URL; isSdkBase?: boolean }>();

  constructor(upstreams: Record<string, Upstream>, env: Environment) {
    for (const [name, { url }] of ROUTES) {
      if (url) this.#urls.set(name, { url: new URL(typeof url === 'string' ? url : url(env)) });
    }
    for (const [name, { url, isSdkBase }] of Object.entries(upstreams))
      this.#urls.set(name, { url: new URL(url), isSdkBase });
  }

  get routes(): string[] {
    return [...this.#urls.keys()];
  }

  url(route: string): URL | undefined {
    return this.#urls.get(route)?.url;
  }

  /** The upstream's path and query for what follows `/ROUTE` in the client's URL. */
  path(route: string, rest: string): string {
    const { url, isSdkBase } = this.#urls.get(route) as { url: URL; isSdkBase?: boolean };
    const suffix = ROUTES.get(route)?.suffix ?? '';
    const base = url.pathname.replace(/\/+$/, '');
    let tail = canonicalPath(route, rest);
    if (isSdkBase && rest.startsWith(`${suffix}/`)) tail = rest.slice(suffix.length);
    // An ending such as /v1 or /openai/v1 that both have is not doubled.
    for (let at = /\/v\d\w*$/.test(base) ? 0 : -1; at >= 0; at = base.indexOf('/', at + 1)) {
      if (!tail.startsWith(`${base.slice(at)}/`)) continue;
      tail = tail.slice(base.length - at);
      break;
    }
    const query = url.search && `${tail.includes('?') ? '&' : '?'}${url.search.slice(1)}`;
    return `${base}${tail}${query}`.replace(/^(?!\/)/, '/');
  }
}
