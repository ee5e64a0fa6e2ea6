import type { IncomingHttpHeaders } from 'node:http';

/** An HTTP reply of an MCP server that is an error, with its whole body. */
export interface Refusal {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

/** A client's message on its way to a live server. The callbacks are for transports that give each a reply of its own. */
export interface Outgoing {
  line: string;
  /** Undefined for a response. */
  method?: string;
  isRequest: boolean;
  headers: IncomingHttpHeaders;
  /** Aborted once nothing more is wanted for it. */
  signal(): AbortSignal;
  isAnswered(): boolean;
  onOpen(headers: IncomingHttpHeaders): void;
  onMessage(line: string): void;
  onRefusal(refusal: Refusal): void;
  /** No response will come any more. */
  onFailure(error: unknown): void;
}

export interface LinkEvents {
  /** `isApart` is true if the transport shows that the message belongs to no request. */
  onMessage(line: string, isApart?: boolean): void;
  onClose(why: string): void;
}

/** A connection to a live MCP server. */
export interface Link {
  send(outgoing: Outgoing): void;
  /** The client has no more to say. `onClose` follows, once the server has none either. */
  end(): void;
  close(): Promise<void> | void;
}
