import type { UpstreamClient } from '../../upstream/client.js';
import type { Link, LinkEvents } from './link.js';
import type { ServerSource } from './stdio/protocol.js';

/** What stdio or HTTP gives a connection: the way back to its client, and on to a live server. */
export interface ClientEnd {
  route: string;
  /** The query of the client's URL, with its `?`. */
  query: string;
  /** True if all clients without a session use this one connection. */
  isShared?: boolean;
  /** The temp folders that a stdio server is started with, by where they are given. */
  folders?: ReadonlyMap<string, string>;
  /** The code of a local stdio server, as it is now. */
  source?(): ServerSource | undefined;
  /** Sends a message that belongs to no request. */
  sendApart(line: string): void;
  connect(events: LinkEvents, upstream: UpstreamClient): Link;
  onClose(): void;
}
