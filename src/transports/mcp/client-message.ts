import type { IncomingHttpHeaders } from 'node:http';
import type { ErrorCode } from '../../core/error.js';
import { MCP, type Outcome } from '../../core/exchange.js';
import { at, type Json } from '../../core/json.js';
import { type TraceContext, traceIn } from '../../core/trace-context.js';
import { isRequest, methodOf, pathOf, RPC_ERRORS } from '../../dialects/mcp.js';
import { stringifyExactly } from '../../wire/json-number.js';
import type { Unread } from '../outcomes.js';
import type { Refusal } from './link.js';

/** The way back to the client for what belongs to one of its messages. */
export interface Outlet {
  /** Says how HTTP is to answer. It may be called again until something is sent. */
  begin(outcome: Outcome, status: number, isStream?: boolean): void;
  send(line: string): void;
  /** With the response, if there is one. */
  end(line?: string): void;
  /** Only HTTP can pass on a refusal as it came. */
  refuse?(refusal: Refusal): void;
  /** Only HTTP can lose one request's socket and keep the connection. */
  drop?(): void;
}

/** For a transport on which everything goes down one stream. */
export const lineOutlet = (send: (line: string) => void): Outlet => ({
  begin() {},
  send,
  end: (line) => line && send(line),
});

/** An id or a token as JSON text, which keeps `1` and `"1"` apart. */
export function keyOf(value: Json | undefined): string | undefined {
  if (value === undefined) return undefined;
  return typeof value === 'number' ? String(value) : stringifyExactly(value);
}

/** The progress token of a request, as `keyOf` gives it. */
export const tokenOf = (request: Json): string | undefined => keyOf(at(request, 'params', '_meta', 'progressToken'));

export const rpcResult = (id: string, result: object): string =>
  `{"jsonrpc":"2.0","id":${id},"result":${JSON.stringify(result)}}`;

export const rpcError = (id: string, code: number, message: string, data?: Json): string =>
  `{"jsonrpc":"2.0","id":${id},"error":${JSON.stringify({ code, message, data })}}`;

/** A message from the client. A request stays open until it has its response or is cancelled. */
export class ClientMessage {
  readonly method?: string;
  readonly id?: string;
  readonly token?: string;
  /** Tells it from the other open requests of its connection. */
  readonly key: string;
  isOpen: boolean;
  /** Set by whichever side is answering it. */
  onCancel?: () => void;
  #isAcknowledged = false;

  constructor(
    readonly message: Json,
    readonly line: string,
    readonly headers: IncomingHttpHeaders,
    readonly outlet: Outlet,
    readonly scope: string,
    private readonly onClose: (call: ClientMessage) => void,
  ) {
    this.method = methodOf(message);
    this.id = keyOf(at(message, 'id'));
    this.key = scope + this.id;
    this.token = tokenOf(message);
    this.isOpen = isRequest(message);
  }

  get isListen(): boolean {
    return this.method === 'subscriptions/listen';
  }

  get trace(): TraceContext | undefined {
    return traceIn(at(this.message, 'params', '_meta')) ?? traceIn(this.headers);
  }

  /** What can be said of it if it fails before it has a fingerprint. */
  unread(route: string): Unread {
    return { method: MCP, route, path: this.method ? pathOf(this.message) : '', trace: this.trace };
  }

  /** Ends a request, with its response if there is one. */
  close(line?: string): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.outlet.end(line);
    this.onClose(this);
  }

  /** Accepts a notification or a response, which over HTTP is a 202. */
  acknowledge(outcome: Outcome): void {
    // `fail` calls this again if the message is lost on its way to the server, after the client has had its 202.
    if (isRequest(this.message) || this.#isAcknowledged) return;
    this.#isAcknowledged = true;
    this.outlet.begin(outcome, 202);
    this.outlet.end();
  }

  fail(outcome: Outcome, code: ErrorCode, message: string): number {
    this.acknowledge(outcome);
    if (this.isOpen) this.outlet.begin(outcome, 200);
    this.close(rpcError(this.id as string, RPC_ERRORS.internal, message, { code }));
    return 200;
  }
}

/** An outlet for each message of a batch. Their responses leave together, as one list. */
export function batchOutlets(outlet: Outlet, count: number): Outlet[] {
  const responses: string[] = [];
  let left = count;
  let worst: Outcome | undefined;
  const each: Outlet = {
    begin(outcome) {
      if (worst !== 'missed' && worst !== 'failed') worst = outcome;
      outlet.begin(worst, 200);
    },
    send: (line) => outlet.send(line),
    drop: outlet.drop?.bind(outlet),
    end(line) {
      if (line) responses.push(line);
      if (--left) return;
      if (!responses.length) outlet.begin(worst ?? 'forwarded', 202);
      outlet.end(responses.length ? `[${responses.join(',')}]` : undefined);
    },
  };
  return Array.from({ length: count }, () => each);
}
