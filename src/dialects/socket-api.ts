import type { Json } from '../core/json.js';
import type { Dialect } from './dialect.js';

/** What a server's message says about a model turn. */
export interface TurnSignal {
  /** `refused`: the client asked for a turn, and it will not begin. */
  turn?: 'running' | 'over' | 'refused';
  id?: string;
  /** True for a failure that may not come again, such as a rate limit or a bad key. */
  isTransient?: boolean;
}

/** An API that is spoken over a WebSocket. */
export interface SocketApi {
  dialect: Dialect;
  /** True if clients use HTTP when the handshake gets 426. */
  hasFallback?: boolean;
  /** True if the server speaks first, with one message. */
  greets?: boolean;
  /** True for a message that only sets the session up, and gets one message in return. */
  isSetup?(message: Json): boolean;
  /** True for a message whose answer does not depend on the socket's earlier ones. */
  standsAlone?(message: Json): boolean;
  asksForTurn?(message: Json): boolean;
  /** Reads a server's message. Absent if nothing is known of the API's turns. */
  turnSignal?(message: Json | undefined): TurnSignal;
  /** Absent if the API reports errors only in the close frame. */
  errorEvent?(code: string, message: string): Json;
}
