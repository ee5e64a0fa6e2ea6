import type { IncomingHttpHeaders } from 'node:http';
import { RepriseError } from '../core/error.js';
import { isSameSecret } from '../core/same-secret.js';
import { isLoopback } from '../upstream/endpoint.js';
import { normalOrigin } from './cors.js';

const namesThisMachine = (host: string): boolean =>
  isLoopback(host.replace(/:\d+$/, '')) || /^host\.docker\.internal(?::\d+)?$/.test(host);

/** Keeps web pages away from the proxy, and strangers away from the control API. */
export class Guard {
  readonly #isOnLoopback: boolean;
  readonly #origins: string[];
  #knownHost?: string;

  constructor(
    host: string,
    private readonly token?: string,
    allowedOrigins: string[] = [],
  ) {
    this.#origins = allowedOrigins.map(normalOrigin);
    this.#isOnLoopback = isLoopback(host);
  }

  /** For a request to a route. Returns its origin if it is from a page that `--allow-origin` names. */
  admitToRoute(headers: IncomingHttpHeaders): string | undefined {
    const { host = '', origin } = headers;
    const isAllowed = origin !== undefined && this.#origins.includes(origin);
    if (isAllowed) this.#checkHost(host);
    else this.admit(headers, ' To let a page use the routes, name its origin with --allow-origin.');
    return isAllowed ? origin : undefined;
  }

  #checkHost(host: string): void {
    // Against DNS rebinding: a page can point its own name at 127.0.0.1, but it cannot choose the Host header.
    if (this.#isOnLoopback && host !== this.#knownHost) {
      if (!namesThisMachine(host)) {
        throw new RepriseError(
          'forbidden',
          'The Host header does not name this machine. Use 127.0.0.1 or localhost, or listen with --host 0.0.0.0.',
        );
      }
      this.#knownHost = host;
    }
  }

  /** For any other request. No page of another origin passes. */
  admit(headers: IncomingHttpHeaders, advice = ''): void {
    const { host = '', origin } = headers;
    this.#checkHost(host);
    const site = headers['sec-fetch-site'];
    if (
      (origin !== undefined && origin !== `http://${host}`) ||
      (site !== undefined && site !== 'same-origin' && site !== 'none')
    ) {
      throw new RepriseError(
        'forbidden',
        `The request comes from a web page of another origin, and those may not use the proxy.${advice}`,
      );
    }
    // Beyond loopback any Host is accepted, so a DNS-rebinding page looks same-origin, and a browser must show the
    // token. `authorise` gets a copy, because it deletes the token's header and may be called again.
    if ((origin ?? site) !== undefined && !namesThisMachine(host)) this.authorise({ ...headers });
  }

  /** For the control API, and for anything that spends the proxy's own credentials. */
  authorise(headers: IncomingHttpHeaders): void {
    if (this.#isOnLoopback) return;
    if (!this.token)
      throw new RepriseError(
        'forbidden',
        'Beyond loopback this needs a token. Start the proxy with REPRISE_TOKEN set.',
      );
    // An AWS SDK can send it as its session token.
    const carrier = ['x-reprise-token', 'x-amz-security-token'].find((name) => headers[name]) ?? 'authorization';
    const given = String(headers[carrier] ?? '').replace(/^Bearer +/i, '');
    if (!isSameSecret(given, this.token)) {
      throw new RepriseError(
        'forbidden',
        "The token is missing or wrong. Send the proxy's REPRISE_TOKEN in the x-reprise-token header.",
      );
    }
    // The token is for us alone, and must not go on to the upstream.
    if (carrier !== 'x-reprise-token') delete headers[carrier];
  }
}
