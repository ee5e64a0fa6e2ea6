import type { IncomingHttpHeaders } from 'node:http';
import type { SigningScope } from './regions.js';

export interface UnsignedRequest {
  method: string;
  /** With the query, escaped as it is sent. */
  path: string;
  headers: IncomingHttpHeaders;
  body: Buffer | null;
}

/** Logs a live call in, where the client's own login does not survive a base URL. */
export interface Signer {
  /** The request's headers, signed for `url` with the user's own credentials. */
  sign(url: URL, request: UnsignedRequest, scope: SigningScope): Promise<IncomingHttpHeaders>;
  /** The headers with the user's own token for Google Cloud. */
  googleLogin(): Promise<IncomingHttpHeaders>;
}
