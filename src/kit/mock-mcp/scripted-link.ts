import { at, type Json, type JsonObject } from '../../core/json.js';
import { isResponse, isStateless, SUBSCRIPTION_KEY } from '../../dialects/mcp.js';
import type { ClientMessage } from '../../transports/mcp/client-message.js';
import { stringifyExactly } from '../../wire/json-number.js';
import type { SdkServer } from './sdk-server.js';
import type { ServerProgress } from './server-progress.js';

interface PendingRequest {
  call: ClientMessage;
  count?: (line: string) => void;
}

interface LinkContext {
  sendApart(line: string): void;
  fail(call: ClientMessage, error: unknown): void;
}

/** Leads a connection's requests to the SDK's server, under ids of its own: clients that share it may use the same. */
export class ScriptedLink {
  readonly #pending = new Map<unknown, PendingRequest>();
  /** One for each era, as the SDK's server keeps to the one that it began with. */
  readonly #servers = new Map<boolean, Promise<SdkServer>>();
  #lastId = 0;
  #onIdle?: () => void;

  constructor(
    private readonly progress: ServerProgress,
    private readonly context: LinkContext,
  ) {}

  /** `count` is called with the first answer, before the client has it. */
  send(call: ClientMessage, count: (line: string) => void): void {
    const id = ++this.#lastId;
    const message = JSON.parse(call.line) as JsonObject;
    const server = this.#server(isStateless(message));
    const tell = (told: JsonObject): void =>
      void server.then((each) => each.send(told)).catch((error) => this.#fail(id, error));
    this.#pending.set(id, { call, count });
    call.onCancel = () => {
      this.#forget(id);
      tell({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } });
    };
    tell({ ...message, id });
  }

  idle(): Promise<void> | undefined {
    if (!this.#isBusy) return undefined;
    return new Promise((resolve) => {
      this.#onIdle = resolve;
    });
  }

  close(): void {
    this.#pending.clear();
    for (const server of this.#servers.values()) server.then((each) => each.close()).catch(() => {});
  }

  get #isBusy(): boolean {
    return [...this.#pending.values()].some(({ count }) => count);
  }

  #server(isModern: boolean): Promise<SdkServer> {
    const server =
      this.#servers.get(isModern) ??
      import('./sdk-server.js').then(({ openSdkServer }) =>
        openSdkServer(this.progress, { onMessage: (message) => this.#hear(message), onGap: this.#fail }),
      );
    this.#servers.set(isModern, server);
    return server;
  }

  #hear(message: JsonObject): void {
    const isLast = isResponse(message);
    const key = isLast ? 'result' : 'params';
    const subscription = at(message, key, '_meta', SUBSCRIPTION_KEY);
    const id = isLast ? message.id : subscription;
    const pending = this.#pending.get(id);
    if (id === undefined) this.context.sendApart(JSON.stringify(message));
    if (!pending) return;
    const { call, count } = pending;
    const own = at(call.message, 'id') as Json;
    const sent = JSON.parse(JSON.stringify(message)) as JsonObject;
    if (isLast) sent.id = own;
    if (subscription !== undefined) (at(sent, key, '_meta') as JsonObject)[SUBSCRIPTION_KEY] = own;
    const line = stringifyExactly(sent);
    pending.count = undefined;
    count?.(line);
    if (isLast) call.close(line);
    else call.outlet.send(line);
    this.#forget(isLast ? id : undefined);
  }

  readonly #fail = (id: unknown, error: unknown): void => {
    const pending = this.#pending.get(id);
    if (pending) this.context.fail(pending.call, error);
    this.#forget(id);
  };

  #forget(id: unknown): void {
    this.#pending.delete(id);
    if (this.#onIdle && !this.#isBusy) this.#onIdle();
  }
}
