import type { Headers, Reply } from '../../core/exchange.js';

/** The errors that a script can ask of any provider. */
export type ProviderError = 'rate-limit' | 'overloaded' | 'server-error' | 'unauthorized' | 'context-length';

/** `name` is the provider's own word for the error. */
export type ErrorRow = [status: number, name: string, message: string];

/** How a provider words its errors. */
export interface ErrorFormat {
  rows: Record<ProviderError, ErrorRow>;
  body(row: ErrorRow, retryAfter?: number): object;
  headers?(row: ErrorRow): Headers;
  /** The frame that reports an error after the status has been sent. `reply` has the frames before it. */
  inStream(message: string, reply: Reply): string;
  /** True if a cloud that hosts the model passes its event stream on unchanged, errors included. */
  isRelayedInStream?: boolean;
}
