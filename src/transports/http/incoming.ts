import type { Call } from '../../upstream/client.js';

/** A request as it came in. */
export interface Incoming extends Call {
  /** The body after decompression. */
  content: Buffer;
  /** The path of the client's URL up to and with `/ROUTE`. */
  prefix: string;
}
