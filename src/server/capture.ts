import { createHmac, randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { escapePattern } from '../core/edit.js';
import { messageOf, RepriseError } from '../core/error.js';
import { isSameSecret } from '../core/same-secret.js';
import type { Take } from '../take/take.js';
import type { Address } from '../transports/address.js';
import { BASE_HEADER } from '../transports/http/links.js';
import { TRACE_UPLOADS } from '../transports/http/trace-uploads.js';
import { nameUpstream } from '../upstream/addresses.js';
import { authorityOf, endpointOf, isListed, isLocal } from '../upstream/endpoint.js';
import type { Sites } from '../upstream/sites.js';
import { AMBIGUOUS, CAPTURE_PATH, NO_TAKE } from './capture-path.js';
import { admitOtherHost, nameOfHost } from './host-policy.js';

/** What a hook in a test's process needs. Its patterns are regular expressions on `HOST:PORT/PATH`. */
export interface CaptureSettings {
  /** A request goes to `URL/TAKE/SCHEME/HOST:PORT/PATH`. This holds the run's secret. */
  url: string;
  /** The requests to send there. */
  pattern: string;
  /** Trace uploads, which are sent there whether or not a test is running. */
  traces: string;
}

interface CaptureOptions {
  token?: string;
  routes?: string[];
  intercept?: boolean;
  allowHost?: string[];
}

const CAPTURED = /^([\w-]+)\/([\w-]+)\/(https?)\/([^/?#@\\]+)(\/.*)$/s;

/** Parses `/_capture/` requests, which carry the URL that the client called. Hooks and `--intercept` send them. */
export class Capture {
  readonly #secret: string;

  constructor(
    readonly sites: Sites,
    private readonly options: CaptureOptions,
    private readonly fetchTake: (id: string) => Promise<Take>,
  ) {
    // Replicas have the same token, and so the same secret.
    const key = options.token ?? randomBytes(32);
    this.#secret = createHmac('sha256', key).update('capture').digest('hex').slice(0, 32);
  }

  /** `origin` is the proxy's, as the caller reaches it. Without `take`, they are for the command of `reprise run`. */
  settingsOf(origin: string, take?: Take): CaptureSettings {
    const { routes, intercept } = this.options;
    return {
      url: origin + CAPTURE_PATH + this.#secret,
      pattern: this.sites.pattern(routes, intercept && take?.options.mode === 'replay'),
      traces: `^${escapePattern(`${TRACE_UPLOADS.host}:443${TRACE_UPLOADS.path}`)}$`,
    };
  }

  pathOf(take: string, url: URL): string {
    const target = `${url.protocol.slice(0, -1)}/${authorityOf(endpointOf(url))}${url.pathname}${url.search}`;
    return `${CAPTURE_PATH}${this.#secret}/${take}/${target}`;
  }

  /** Also adds the client's original URL to the request's headers, for rewriting links and for going live. */
  async addressOf({ url: path = '', method = 'GET', headers }: IncomingMessage): Promise<Address> {
    const [, secret = '', id = '', scheme, authority, rest] = CAPTURED.exec(path.slice(CAPTURE_PATH.length)) ?? [];
    const target = `${scheme}://${authority}${rest}`;
    if (!isSameSecret(secret, this.#secret) || !URL.canParse(target))
      throw new RepriseError('forbidden', "A host can be named only under the URL in a take's capture settings.");
    const url = new URL(target);
    if (id === AMBIGUOUS)
      throw new RepriseError(
        'bad_usage',
        `A call to ${url.host} was refused: it belongs to none of the running tests.`,
      );
    const take = id === NO_TAKE ? undefined : id;
    const call = this.sites.find(url, method, headers);
    if (!call) return this.#refuse(url, take);
    const { route, isMcp, base, named } = call;
    if (base) headers[BASE_HEADER] = base;
    if (named) nameUpstream(headers, route, named);
    const prefix = `${take ? `/t/${take}` : ''}${isMcp ? '/mcp' : ''}/${route}`;
    return { take, route, rest: call.rest, prefix, isMcp, isFixed: false };
  }

  /** Notes the `HOST:PORT` of each call that a hook has let through. */
  noteOtherHosts({ tally }: Take, authorities: string[]): void {
    const { intercept, allowHost = [] } = this.options;
    for (const authority of authorities.filter((each) => URL.canParse(`https://${each}`))) {
      const endpoint = endpointOf(new URL(`https://${authority}`));
      if (intercept) admitOtherHost(endpoint, allowHost, false, tally);
      else if (!isLocal(endpoint.host) && !isListed(allowHost, endpoint)) tally.otherHosts.add(nameOfHost(endpoint));
    }
  }

  /** Agents swallow errors, so the refusal also fails the take. */
  async #refuse(url: URL, id?: string): Promise<never> {
    const tally = id ? (await this.fetchTake(id)).tally : undefined;
    try {
      if (tally) admitOtherHost(endpointOf(url), [], true, tally);
      throw new RepriseError('forbidden', `A call to ${url.host} was refused: it is in no route.`);
    } catch (error) {
      tally?.error(messageOf(error));
      throw error;
    }
  }
}
