import type { IncomingHttpHeaders } from 'node:http';
import { MCP, type Position } from '../../core/exchange.js';
import { at, type Json } from '../../core/json.js';
import { Latch } from '../../core/latch.js';
import { MODE_TABLE, type ModeRow } from '../../core/mode-table.js';
import { ofOutdated } from '../../diagnose/diagnosis.js';
import { isRepeatable, isRequest, isResponse, isStateless, methodOf, pathOf, RPC_ERRORS } from '../../dialects/mcp.js';
import type { Side } from '../../match/comparison.js';
import { decide } from '../../take/decide.js';
import type { Ongoing, Take } from '../../take/take.js';
import type { UpstreamClient } from '../../upstream/client.js';
import { stringifyExactly } from '../../wire/json-number.js';
import type { Services } from '../services.js';
import { PendingRecording } from '../transcript.js';
import type { ClientEnd } from './client-end.js';
import { batchOutlets, ClientMessage, keyOf, type Outlet, rpcError, rpcResult } from './client-message.js';
import { LiveAttempts } from './live-attempts.js';
import type { McpServer } from './order/mcp-server.js';
import { serverOf } from './order/mcp-server.js';
import type { LiveServerRequest } from './pending.js';
import { RecordedSide } from './recorded-side.js';
import { Relay } from './relay.js';
import type { ConnectionScript, Scripting } from './scripting.js';

const NO_HEADERS: IncomingHttpHeaders = {};

/** A message that comes by the clock. No recording could say when, so none is recorded. */
function isTimed(message: Json): boolean {
  const method = methodOf(message);
  return method === 'ping'
    ? !isStateless(message)
    : method === 'notifications/cancelled' || method === 'notifications/progress';
}

/** One MCP client and one server. Each message of the client is replayed, sent on live, or missed. */
export class Connection implements Ongoing {
  readonly #closed = new Latch();
  readonly done = this.#closed.opened;
  readonly #mode: ModeRow;
  readonly #server: McpServer;
  readonly #recorded: RecordedSide;
  readonly #attempts: LiveAttempts;
  #scripted?: ConnectionScript;
  readonly #open = new Map<string | undefined, ClientMessage>();
  #relay?: Relay;
  #isOver = false;

  constructor(
    private readonly services: Services,
    private readonly scripting: Scripting,
    private readonly take: Take,
    private readonly transport: ClientEnd,
  ) {
    this.#mode = MODE_TABLE[take.modeOf(transport.route, true)];
    this.#server = serverOf(take, transport.route);
    this.#recorded = new RecordedSide(services, take, this.#server, transport);
    this.#attempts = new LiveAttempts(take, this.#server, this.#recorded, services.policy, !this.#mode.replays);
    take.ongoing.add(this);
  }

  /** Takes one message or batch, parsed and as its `line`. Ids need only be unique within a `scope`. */
  receive(message: Json | undefined, line: string, outlet: Outlet, headers = NO_HEADERS, scope = ''): void {
    if (Array.isArray(message) && message.length && !message.some(Array.isArray)) {
      const outlets = batchOutlets(outlet, message.length);
      for (const [index, each] of message.entries())
        this.receive(each, stringifyExactly(each), outlets[index] as Outlet, headers, scope);
      return;
    }
    const id = keyOf(at(message, 'id')) ?? 'null';
    const reject = (code: number, why: string): void => {
      outlet.begin('failed', 400);
      outlet.end(rpcError(id, code, `Reprise: The message ${why}.`));
    };
    if (message === undefined) reject(RPC_ERRORS.parse, 'is not JSON');
    else if (!methodOf(message) && !isResponse(message)) reject(RPC_ERRORS.invalid, 'is not JSON-RPC');
    else if (isRequest(message) && this.#open.has(scope + id))
      reject(RPC_ERRORS.invalid, 'has the id of a request that is still open');
    else {
      this.#scripted ??= this.#openScript();
      const back = this.#scripted?.outletFor(message, outlet) ?? outlet;
      this.#begin(new ClientMessage(message, line, headers, back, scope, this.#forget));
    }
  }

  /** For a message that cannot even be read. Its id is not known, so the connection ends, or the client would wait. */
  refuse(outlet: Outlet, error: unknown): void {
    const { route } = this.transport;
    this.services.outcomes.fail(this.take, { method: MCP, route, path: '' }, error, (code, message) => {
      outlet.end(rpcError('null', RPC_ERRORS.invalid, message, { code }));
      return 400;
    });
    this.abort();
  }

  /** The keys of the recordings that were made before a request's own, and have not been replayed yet. */
  unusedBefore(message: Json): string[] {
    if (!this.#mode.replays || this.#relay) return [];
    try {
      return this.#recorded.unusedBefore(message, NO_HEADERS).map(({ key }) => key);
    } catch {
      // `receive` meets the same error, and reports it.
      return [];
    }
  }

  cancel(key: string): void {
    const call = this.#open.get(key);
    call?.onCancel?.();
    call?.close();
  }

  /** The client has no more to say. What it has asked for is still sent. */
  end(): void {
    this.#recorded.player.catchUp(true);
    if (this.#relay) this.#relay.end();
    else if (this.#scripted) void this.#scripted.idle().then(() => this.abort());
    else this.abort();
  }

  catchUp(): undefined {
    this.#relay?.save();
  }

  windDown(): void {
    this.abort();
  }

  inFlight(): Side[] {
    return this.#relay?.inFlight() ?? [];
  }

  abort(): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#recorded.player.stop();
    this.#scripted?.close();
    const closed = this.#relay?.close();
    for (const call of this.#open.values()) {
      if (call.isListen) call.close();
      else call.fail('failed', 'upstream_failed', 'Reprise: The connection was closed before the call had a response.');
    }
    this.transport.onClose();
    void Promise.resolve(closed).then(() => {
      this.take.ongoing.delete(this);
      this.#closed.open();
    });
  }

  readonly #forget = ({ key }: ClientMessage): void => void this.#open.delete(key);

  /** Not before the first message, as a stand-in brings its script after it has joined. */
  #openScript(): ConnectionScript | undefined {
    return this.scripting.connect(this.#server, {
      take: this.take,
      outcomes: this.services.outcomes,
      ask: (call, path) => this.#recorded.ask(call, path),
      sendApart: this.transport.sendApart,
      fail: (call, error) => this.#fail(call, error),
      abort: () => this.abort(),
    });
  }

  #begin(call: ClientMessage): void {
    if (call.isOpen) this.#open.set(call.key, call);
    this.#recorded.player.catchUp();
    try {
      if (call.method) this.#message(call);
      else this.#answer(call);
    } catch (error) {
      this.#fail(call, error);
    }
  }

  #message(call: ClientMessage): void {
    const { take } = this;
    const { method, message } = call;
    if (method === 'notifications/cancelled') this.cancel(call.scope + keyOf(at(message, 'params', 'requestId')));
    const script = (): (() => void) | undefined => this.#scripted?.answerTo(call);
    if (isTimed(message)) {
      const answer = script();
      if (answer) answer();
      else this.#passTimed(call);
      return;
    }

    // Once a server is live, only a replayed task's messages still come from the cassette.
    const replays = this.#mode.replays && (!this.#relay || this.#recorded.ownsTaskOf(message));
    let read: Side | undefined;
    const asked = (): Side => (read ??= this.#recorded.ask(call, pathOf(message)));
    const decision = decide({
      mode: { ...this.#mode, replays },
      script,
      find: () => this.#recorded.find(asked()),
      forkStage: (match) => take.options.fork?.stageOf(take, match),
      isStale: (match) => this.services.policy.isOutdated(match, take) || this.#recorded.order.isOvertaken(match.entry),
      obstacle: () => (replays ? this.#recorded.obstacle(message) : undefined),
    });
    const stale = decision.kind === 'live' ? decision.stale : undefined;
    if (decision.kind === 'script') decision.answer();
    else if (decision.kind === 'replay') this.#recorded.replay(call, asked(), decision.match, call);
    else if (replays && !stale && this.#recorded.isDispensable(call)) return;
    else if (decision.kind === 'miss') this.#recorded.miss(call, asked(), decision.obstacle);
    else {
      if (replays) take.noteLive(() => (stale ? ofOutdated(take, asked()) : this.#recorded.diagnose(call, asked())));
      if (stale) this.#attempts.passOver(stale);
      this.#goLive(call, asked());
    }
  }

  /** Sends a timed message on to a live server, and otherwise answers it here. */
  #passTimed(call: ClientMessage): void {
    if (this.#relay || (call.method === 'ping' && !this.#mode.replays)) this.#relayed(0).send(call);
    else if (call.isOpen) {
      call.outlet.begin('replayed', 200);
      call.close(rpcResult(call.id as string, {}));
    } else call.acknowledge('replayed');
  }

  /** The client answers a request of the server. */
  #answer(call: ClientMessage): void {
    if (this.#recorded.takeAnswer(call)) return;
    const live = this.#relay?.asks.get(call.id);
    this.#relay?.asks.delete(call.id);
    if (live?.draft) this.#goLive(call, this.#recorded.ask(call, `/${live.method} answer`), live);
    else if (this.#relay) this.#relay.send(call);
    else call.acknowledge('replayed');
  }

  #goLive(call: ClientMessage, asked: Side, ask?: LiveServerRequest): void {
    const relay = this.#relayed(call.isOpen && !isRepeatable(call.message) ? 1 : 0);
    const source = this.transport.source?.()?.hash;
    const position: Position = source ? { source } : {};
    const attempt = this.#mode.saves ? this.#attempts.begin(call, asked, position, ask?.draft?.attempt?.id) : undefined;
    relay.send(call, new PendingRecording(asked, position, attempt), ask);
  }

  /** The way to the live server. With a `cost`, or to start it, `--max-live` has a say. */
  #relayed(cost: number): Relay {
    if (this.#relay && !cost) return this.#relay;
    const upstream = this.services.policy.admit(cost);
    this.#relay ??= this.#openRelay(upstream);
    return this.#relay;
  }

  #openRelay(upstream: UpstreamClient): Relay {
    const { take, services, transport } = this;
    const { sendApart, folders } = transport;
    const { order, roots, setup } = this.#recorded;
    const onClose = (): void => this.abort();
    const context = { take, services, server: this.#server, order, sendApart, folders, roots, onClose };
    return new Relay(context, (events) => transport.connect(events, upstream), setup);
  }

  #fail(call: ClientMessage, error: unknown): void {
    const { route } = this.transport;
    this.services.outcomes.fail(this.take, call.unread(route), error, (code, message) =>
      call.fail('failed', code, message),
    );
  }
}
