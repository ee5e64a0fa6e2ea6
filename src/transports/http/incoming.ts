import type { Call } from '../../upstream/client.js';
import type { Chunks } from '../../wire/chunks.js';

/** A request as it came in. */
export interface Incoming extends Omit<Call, 'bytes'> {
  /** The body as the client sent it, compressed or not. */
  bytes: Chunks;
  /** The body after decompression. */
  content: Chunks;
  /** The path of the client's URL up to and with `/ROUTE`. */
  prefix: string;
}

/** The request as it is passed on to the upstream. */
export const callOf = (incoming: Incoming): Call => ({ ...incoming, bytes: incoming.bytes.joined() });
