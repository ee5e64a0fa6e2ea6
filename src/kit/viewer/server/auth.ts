import { createHash, createHmac } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { RepriseError } from '../../../core/error.js';
import { isSameSecret } from '../../../core/same-secret.js';
import { Guard } from '../../../server/guard.js';
import { isLoopback } from '../../../upstream/endpoint.js';
import { FAILURE_STYLE } from './reply.js';

const STYLE_HASH = createHash('sha256').update(FAILURE_STYLE).digest('base64');

/** On every reply of the viewer. There is no CORS header, so no other origin can read one. */
export const SAFETY_HEADERS = {
  'content-security-policy':
    `default-src 'none'; script-src 'self'; style-src 'self' 'sha256-${STYLE_HASH}'; img-src 'self' data:; ` +
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
  'cross-origin-resource-policy': 'same-origin',
  'cross-origin-opener-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};

/** The proxy's guard, with a way for a browser to show the token. */
export class ViewerAuth {
  readonly #guard: Guard;
  /** Cookies go to every port of a host. So this one is not the token, and opens nothing but the viewer. */
  readonly #cookie?: string;

  constructor(
    host: string,
    private readonly token?: string,
  ) {
    this.#guard = new Guard(host, token);
    const pass = token && !isLoopback(host) && createHmac('sha256', token).update('viewer').digest('hex');
    if (pass) this.#cookie = `reprise-${pass.slice(0, 8)}=${pass.slice(8)}`;
  }

  /** `shown` is a token from the page's URL. Gives the cookie to set for it. */
  admit(given: IncomingHttpHeaders, isPage: boolean, shown?: string): string | undefined {
    const headers = { ...given };
    // A link on another site may lead to the page, which that site cannot read.
    if (isPage && headers['sec-fetch-dest'] === 'document') delete headers['sec-fetch-site'];
    const cookie = this.#cookie;
    const hasCookie = cookie && headers.cookie?.split(/; */).some((each) => isSameSecret(each, cookie));
    if (shown || hasCookie) headers['x-reprise-token'] = shown || this.token;
    try {
      this.#guard.authorise({ ...headers });
    } catch (error) {
      const advice = "The token is missing or wrong. Open /_reprise/?token=TOKEN with the proxy's REPRISE_TOKEN.";
      throw this.token ? new RepriseError('forbidden', advice) : error;
    }
    this.#guard.admit(headers);
    return shown && cookie && `${cookie}; HttpOnly; SameSite=Lax`;
  }
}
