import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import { messageOf, RepriseError, systemCode } from '../core/error.js';
import type { Environment } from '../core/exchange.js';
import { asOwnCall } from '../core/own-calls.js';
import { decompress } from '../wire/compression.js';
import { endToEnd, withoutChecksums } from '../wire/headers.js';
import type { Addresses } from './addresses.js';
import { type Trust, trustOf } from './certificates.js';
import { loginOf } from './endpoint.js';
import { type NetworkProxy, networkProxyFor } from './network-proxy.js';
import { Pools } from './pools.js';
import { scopeOf } from './regions.js';
import type { Signer } from './signer.js';
import { hasLostLogin } from './vertex-calls.js';

/** A model may think for many minutes. When to give up is the client's decision. */
const PATIENT = { headersTimeout: 0, bodyTimeout: 0 };

const UNTRUSTED = /SELF_SIGNED|^UNABLE_TO_(?:GET_ISSUER|VERIFY_LEAF)/;

export interface Call {
  method: string;
  route: string;
  /** The client's path and query after `/ROUTE`. */
  rest: string;
  headers: IncomingHttpHeaders;
  /** As the client sent them, compressed or not. */
  bytes: Buffer;
  /** The path and query at the route's origin, where that is not the route's own followed by `rest`. */
  target?: string;
}

export interface LiveReply {
  status: number;
  headers: IncomingHttpHeaders;
  /** Decompressed, unless `headers` still has a `content-encoding`. */
  body: Readable;
  /** The request's headers, if they carried our credentials in place of the client's. */
  signed?: IncomingHttpHeaders;
}

/** What answers a live call. */
export type Upstream = Pick<UpstreamClient, 'call'>;

/** Where a route's calls go, and the headers that they take along. */
interface UpstreamTarget {
  url: URL;
  sent: IncomingHttpHeaders;
  proxy?: NetworkProxy;
}

/** All outbound traffic. */
export class UpstreamClient {
  // Private, so that the published types do not lead to undici's, which are not installed with them.
  readonly #pools = new Pools(() => this.trust);
  #trust?: Trust;

  constructor(
    readonly addresses: Addresses,
    private readonly env: Environment,
    /** Without one, a client's signature is passed on as it is. */
    private readonly signer?: Signer,
  ) {}

  get trust(): Trust {
    this.#trust ??= trustOf(this.env);
    return this.#trust;
  }

  wayTo(route: string, rest: string, headers: IncomingHttpHeaders): UpstreamTarget {
    const url = this.addresses.url(route, { rest, headers });
    if (!url) {
      const advice = `Give it one with --upstream ${route}=URL, or use one of ${this.addresses.routes.join(', ')}.`;
      throw new RepriseError('unknown_route', `The route "${route}" has no upstream to go live with. ${advice}`);
    }
    const sent = endToEnd(headers);
    if (url.username) sent.authorization ??= loginOf(url);
    return { url, sent, proxy: networkProxyFor(url, this.env) };
  }

  async call({ method, route, rest, headers, bytes, target }: Call, signal: AbortSignal): Promise<LiveReply> {
    const { url, sent, proxy } = this.wayTo(route, rest, headers);
    const path = target ?? this.addresses.path(route, rest, headers);
    const outgoing = { path, method, headers: sent, body: bytes.length ? bytes : null };
    const scope = this.addresses.signs(route, headers) && scopeOf(headers);
    let signed = scope ? await this.signer?.sign(url, outgoing, scope) : undefined;
    if (hasLostLogin(headers)) signed = { ...sent, ...(await this.signer?.googleLogin()) };
    try {
      const options = { ...outgoing, origin: url.origin, headers: signed ?? sent, signal };
      const reply = await asOwnCall(() => this.#pools.get(proxy?.url).request({ ...options, ...PATIENT }));
      const received = endToEnd(reply.headers);
      const length = method === 'HEAD' && !received['content-encoding'] && reply.headers['content-length'];
      if (length) received['content-length'] = String(length);
      const body = decompress(reply.body, String(received['content-encoding'] ?? ''));
      if (body) delete received['content-encoding'];
      const isDecoded = body && body !== reply.body;
      return {
        status: reply.statusCode,
        headers: isDecoded ? withoutChecksums(received) : received,
        body: body ?? reply.body,
        signed,
      };
    } catch (error) {
      if (signal.aborted) {
        throw new RepriseError('upstream_failed', `The call to ${url.origin} was given up before it had an answer.`);
      }
      throw this.unreachable(route, url, error);
    }
  }

  unreachable(route: string, url: URL, error: unknown): RepriseError {
    const proxy = networkProxyFor(url, this.env)?.variable;
    const advice = UNTRUSTED.test(systemCode(error) ?? '')
      ? "If your company issued its certificate, name that authority's file in SSL_CERT_FILE."
      : `Check the network${proxy ? `, ${proxy}, NO_PROXY` : ''} and the URL (--upstream ${route}=URL).`;
    return new RepriseError(
      'upstream_failed',
      `Cannot reach ${url.origin} for the route "${route}": ${messageOf(error)}. ${advice}`,
    );
  }

  warmUp(own: string): void {
    this.#pools.warmUp(own);
  }

  close(): Promise<void> {
    return this.#pools.close();
  }
}
