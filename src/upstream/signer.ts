import type { IncomingHttpHeaders } from 'node:http';
import type { SigningScope } from './regions.js';

export interface UnsignedRequest {
  method: string;
  /** With the query, escaped as it is sent. */
  path: string;
  headers: IncomingHttpHeaders;
  body: Buffer | null;
}

/** Signs a live call anew, where the client's signature was made for the proxy's address. */
export interface Signer {
  /** The request's headers, signed for `url` with the user's own credentials. */
  sign(url: URL, request: UnsignedRequest, scope: SigningScope): Promise<IncomingHttpHeaders>;
}
