import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';

/** Where an HTTP reply is written. Node's `ServerResponse` is one, and a shared store wraps it to delay the reply. */
export interface ReplySink {
  readonly req: IncomingMessage;
  readonly headersSent: boolean;
  readonly writableEnded: boolean;
  readonly writableLength: number;
  readonly writableNeedDrain: boolean;
  readonly destroyed: boolean;
  /** `destroySoon` breaks the connection once what has been written has left. */
  readonly socket: { destroySoon(): void } | null;
  writeHead(status: number, headers?: OutgoingHttpHeaders | string[]): this;
  flushHeaders(): void;
  write(chunk: Buffer | string): boolean;
  end(chunk?: Buffer | string): unknown;
  end(chunk: Buffer | string, encoding: BufferEncoding): unknown;
  destroy(): unknown;
  on(event: 'close' | 'drain', listener: () => void): this;
  off(event: 'close' | 'drain', listener: () => void): this;
}
