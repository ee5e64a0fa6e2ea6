import type { IncomingHttpHeaders } from 'node:http';
import { MCP, type Position } from '../../core/exchange.js';
import { at, type Json } from '../../core/json.js';
import { Latch } from '../../core/latch.js';
import { MODE_TABLE, type ModeRow } from '../../core/mode-table.js';
import { ofOutdated } from '../../diagnose/diagnosis.js';
import { isRepeatable, isRequest, isResponse, isStateless, methodOf, pathOf, RPC_ERRORS } from '../../dialects/mcp.js';
import { ScriptedSide } from '../../kit/mock-mcp/scripted-side.js';
import type { Side } from '../../match/comparison.js';
import type { Match } from '../../take/cursors.js';
import type { Miss } from '../../take/miss.js';
import type { Ongoing, Take } from '../../take/take.js';
import type { UpstreamClient } from '../../upstream/client.js';
import { stringifyExactly } from '../../wire/json-number.js';
import type { Pipeline } from '../http/pipeline.js';
import { Part } from '../transcript.js';
import { batchOutlets, Call, keyOf, type Outlet, rpcError, rpcResult } from './call.js';
import type { ClientEnd } from './client-end.js';
import { LiveAttempts } from './live-attempts.js';
import type { McpServer } from './order/mcp-server.js';
import { serverOf } from './order/mcp-server.js';
import type { LiveAsk } from './pending.js';
import { RecordedSide } from './recorded-side.js';
import { Relay } from './relay.js';

const NO_HEADERS: IncomingHttpHeaders = {};

/** One MCP client and one server. Each message of the client is replayed, sent on live, or missed. */
export class Connection implements Ongoing {
  readonly #closed = new Latch();
  readonly done = this.#closed.opened;
  readonly #mode: ModeRow;
  readonly #server: McpServer;
  readonly #recorded: RecordedSide;
  readonly #attempts: LiveAttempts;
  #scripted?: ScriptedSide;
  readonly #open = new Map<string | undefined, Call>();
  #relay?: Relay;
  #isOver = false;

  constructor(
    private readonly pipeline: Pipeline,
    private readonly take: Take,
    private readonly transport: ClientEnd,
  ) {
    this.#mode = MODE_TABLE[take.modeOf(transport.route, true)];
    this.#server = serverOf(take, transport.route);
    this.#recorded = new RecordedSide(pipeline, take, this.#server, transport);
    this.#attempts = new LiveAttempts(take, this.#server, this.#recorded, pipeline.policy, !this.#mode.replays);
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
      this.#begin(new Call(message, line, headers, back, scope, this.#forget));
    }
  }

  /** For a message that cannot even be read. Its id is not known, so the connection ends, or the client would wait. */
  refuse(outlet: Outlet, error: unknown): void {
    const { route } = this.transport;
    this.pipeline.outcomes.fail(this.take, { method: MCP, route, path: '' }, error, (code, message) => {
      outlet.end(rpcError('null', RPC_ERRORS.invalid, message, { code }));
      return 400;
    });
    this.abort();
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

  readonly #forget = ({ key }: Call): void => void this.#open.delete(key);

  /** Not before the first message, as a stand-in brings its script after it has joined. */
  #openScript(): ScriptedSide | undefined {
    const { play } = this.#server;
    if (!play) return undefined;
    return new ScriptedSide(play, {
      take: this.take,
      outcomes: this.pipeline.outcomes,
      ask: (call, path) => this.#recorded.ask(call, path),
      sendApart: this.transport.sendApart,
      fail: (call, error) => this.#fail(call, error),
      abort: () => this.abort(),
    });
  }

  #begin(call: Call): void {
    if (call.isOpen) this.#open.set(call.key, call);
    this.#recorded.player.catchUp();
    try {
      if (call.method) this.#message(call);
      else this.#answer(call);
    } catch (error) {
      this.#fail(call, error);
    }
  }

  #message(call: Call): void {
    const { method, message } = call;
    const isPing = method === 'ping' && !isStateless(message);
    if (method === 'notifications/cancelled') this.cancel(call.scope + keyOf(at(message, 'params', 'requestId')));
    if (this.#scripted?.takes(call)) return;
    // These come by the clock, so no recording could say when.
    if (isPing || method === 'notifications/cancelled' || method === 'notifications/progress') {
      if (this.#relay || (isPing && !this.#mode.replays)) this.#relayed(0).send(call);
      else if (call.isOpen) {
        call.outlet.begin('replayed', 200);
        call.close(rpcResult(call.id as string, {}));
      } else call.acknowledge('replayed');
      return;
    }
    const asked = this.#recorded.ask(call, pathOf(message));
    const mayReplay = this.#mode.replays && (!this.#relay || this.#recorded.ownsTaskOf(message));
    const match = mayReplay ? this.#recorded.find(asked) : undefined;
    const obstacle = mayReplay ? this.#recorded.obstacle(message) : undefined;
    const mayGoLive = this.#mode.goesLive && !obstacle;
    const isStale = (found: Match): boolean =>
      this.pipeline.policy.isOutdated(found, this.take) || this.#recorded.order.isOvertaken(found.entry);
    if (match && !(mayGoLive && isStale(match))) this.#recorded.replay(call, asked, match, call);
    else if (mayReplay && !match && this.#recorded.isDispensable(call)) return;
    else if (mayGoLive) {
      const explain = (): Miss => (match ? ofOutdated(this.take, asked) : this.#recorded.diagnose(call, asked));
      if (mayReplay) this.take.noteLive(this.transport.route, explain, true);
      if (match) this.#attempts.passOver(match);
      this.#goLive(call, asked);
    } else this.#recorded.miss(call, asked, obstacle);
  }

  /** The client answers a request of the server. */
  #answer(call: Call): void {
    if (this.#recorded.takeAnswer(call)) return;
    const live = this.#relay?.asks.get(call.id);
    this.#relay?.asks.delete(call.id);
    if (live?.part) this.#goLive(call, this.#recorded.ask(call, `/${live.method} answer`), live);
    else if (this.#relay) this.#relay.send(call);
    else call.acknowledge('replayed');
  }

  #goLive(call: Call, asked: Side, ask?: LiveAsk): void {
    const relay = this.#relayed(call.isOpen && !isRepeatable(call.message) ? 1 : 0);
    const position: Position = {};
    const attempt = this.#mode.saves ? this.#attempts.begin(call, asked, position, ask?.part?.attempt?.id) : undefined;
    relay.send(call, new Part(asked, position, attempt), ask);
  }

  /** The way to the live server. With a `cost`, or to start it, `--max-live` has a say. */
  #relayed(cost: number): Relay {
    if (this.#relay && !cost) return this.#relay;
    const upstream = this.pipeline.policy.admit(cost);
    this.#relay ??= this.#openRelay(upstream);
    return this.#relay;
  }

  #openRelay(upstream: UpstreamClient): Relay {
    const { take, pipeline, transport } = this;
    const { sendApart, folders } = transport;
    const { order, roots, setup } = this.#recorded;
    const onClose = (): void => this.abort();
    const context = { take, pipeline, server: this.#server, order, sendApart, folders, roots, onClose };
    return new Relay(context, (events) => transport.connect(events, upstream), setup);
  }

  #fail(call: Call, error: unknown): void {
    const { route } = this.transport;
    this.pipeline.outcomes.fail(this.take, call.unread(route), error, (code, message) =>
      call.fail('failed', code, message),
    );
  }
}
