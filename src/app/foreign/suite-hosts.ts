import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { messageOf } from '../../core/error.js';
import { authorityOf, endpointOf } from '../../upstream/endpoint.js';
import { routeOfHost, type Sites } from '../../upstream/sites.js';
import { readDocument } from '../config/document.js';
import type { Options } from '../config/options.js';
import type { RoutedUrl } from './route-of-url.js';

/** Routes a suite's URLs as the hooks of its tests will, and gathers the hosts that the config must list for that. */
export class SuiteHosts {
  readonly missing = new Set<string>();

  constructor(private readonly sites: Sites) {}

  /** `plain` is how the URL is routed without hooks. */
  route(text: string, method: string, plain: RoutedUrl): RoutedUrl {
    if (!URL.canParse(text)) return plain;
    const url = new URL(text);
    const call = this.sites.find(url, method, {});
    if (call) return { route: call.route, rest: call.rest, base: call.base ?? url.origin };
    const endpoint = endpointOf(url);
    this.missing.add(url.port ? authorityOf(endpoint) : url.hostname);
    return { route: routeOfHost(endpoint), rest: url.pathname + url.search, base: url.origin };
  }

  /** Adds the missing hosts to a config file. Gives the reason if it cannot. */
  addTo(file: string): string | undefined {
    if (/\.ya?ml$/i.test(file)) return 'writing YAML anew would lose its comments';
    try {
      const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
      const options = (text ? readDocument(file, 'config file') : {}) as Options;
      const hosts = [...new Set([...(options.hosts ?? []), ...[...this.missing].sort()])];
      writeFileSync(file, `${JSON.stringify({ ...options, hosts }, null, /^[ \t]+/m.exec(text)?.[0] ?? 2)}\n`);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }
}
