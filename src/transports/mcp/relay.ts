import { messageOf, RepriseError } from '../../core/error.js';
import type { Outcome } from '../../core/exchange.js';
import { at, type Json, textAt, tryParse } from '../../core/json.js';
import { Latch } from '../../core/latch.js';
import { clip, oneLine } from '../../core/text.js';
import { isRequest, isResponse, methodOf, SUBSCRIPTION_KEY } from '../../dialects/mcp.js';
import type { Side } from '../../match/comparison.js';
import type { Take } from '../../take/take.js';
import { isEventStream } from '../../wire/headers.js';
import { stringifyExactly, tryParseExactly } from '../../wire/json-number.js';
import { asLine } from '../../wire/lines.js';
import { isTransient } from '../http/reply-fault.js';
import type { Services } from '../services.js';
import { type PendingRecording, Transcript } from '../transcript.js';
import { type ClientMessage, keyOf } from './client-message.js';
import { KnownRoots } from './known-roots.js';
import { LateMessages } from './late-messages.js';
import type { Link, LinkEvents, Outgoing, Refusal } from './link.js';
import type { CallOrder } from './order/call-order.js';
import type { McpServer } from './order/mcp-server.js';
import { type LiveServerRequest, type Pending, PendingCalls } from './pending.js';

interface RelayContext {
  take: Take;
  services: Services;
  server: McpServer;
  order: CallOrder;
  folders?: ReadonlyMap<string, string>;
  /** The client's answer to a replayed `roots/list`. */
  roots?: ClientMessage;
  sendApart(line: string): void;
  onClose(): void;
}

const outcomeOf = (draft?: PendingRecording): Outcome => (draft?.attempt ? 'recorded' : 'forwarded');

/** Passes messages between a client and a live server, and gives each of the server's to the draft that it follows. */
export class Relay {
  readonly asks = new Map<string | undefined, LiveServerRequest>();
  readonly #pending = new PendingCalls();
  readonly #transcript: Transcript;
  readonly #late: LateMessages;
  readonly #link: Link;
  readonly #roots?: KnownRoots;
  #latest?: PendingRecording;
  /** The client's messages that wait while the replayed handshake is sent to the live server. */
  #queue?: (() => void)[];

  /** `setup` is what was replayed so far and a server has to hear first. */
  constructor(
    private readonly context: RelayContext,
    connect: (events: LinkEvents) => Link,
    setup: readonly ClientMessage[],
  ) {
    this.#transcript = new Transcript(context.take, context.services.outcomes, context.folders);
    this.#late = new LateMessages(this.#transcript);
    this.#roots = context.roots && new KnownRoots(context.roots);
    this.#link = connect({
      onMessage: (line, isApart) => this.#receive(line, undefined, isApart),
      onClose: (why) => {
        for (const pending of this.#pending.values()) this.#fail(pending, new RepriseError('upstream_failed', why));
        context.onClose();
      },
    });
    if (setup.length) void this.#repeat(setup);
  }

  /** Without a draft, the message is passed on and not recorded. `ask` is what it answers. */
  send(call: ClientMessage, draft?: PendingRecording, ask?: LiveServerRequest): void {
    const pending: Pending = { call, drafts: draft ? [draft] : [] };
    if (call.isOpen) {
      this.#pending.set(call.key, pending);
      call.onCancel = () => this.#cancel(pending);
      call.outlet.begin(outcomeOf(draft), 200);
    }
    const go = (): void => {
      if (draft) {
        this.#late.catchUp();
        // Saving a replacement tells which old id the server's request had. A call that is still open is not saved yet.
        if (ask?.draft?.isWhole && ask.draft.attempt?.old) this.#transcript.save();
        this.#latest = draft;
        if (ask?.pending?.call.isOpen) ask.pending.drafts.push(draft);
        else if (!isRequest(call.message)) this.#transcript.complete([draft]);
      }
      this.#link.send(this.#outgoing(pending));
    };
    // The server may be waiting for an answer before it goes on with the handshake.
    if (this.#queue && call.method) this.#queue.push(go);
    else go();
    call.acknowledge(outcomeOf(draft));
  }

  inFlight(): Side[] {
    return this.#transcript.inFlight([...this.#pending.values()].flatMap(({ drafts }) => drafts[0] ?? []));
  }

  save(): void {
    this.#transcript.save();
  }

  end(): void {
    if (this.#queue) this.#queue.push(() => this.#link.end());
    else this.#link.end();
  }

  async close(): Promise<void> {
    this.#late.catchUp();
    for (const pending of this.#pending.values()) {
      pending.abort?.abort();
      if (pending.drafts[0]?.isWhole) continue;
      this.#drop(pending, 'forwarded', 'the connection ended before the server answered');
    }
    this.#pending.clear();
    this.#transcript.save();
    this.#latest = undefined;
    await this.#link.close();
  }

  async #repeat(setup: readonly ClientMessage[]): Promise<void> {
    const queue: (() => void)[] = [];
    this.#queue = queue;
    for (const call of setup) {
      if (call.isListen && !call.isOpen) continue;
      const heard = new Latch();
      const pending: Pending = { call, drafts: [], onRepeated: heard.open };
      if (isRequest(call.message)) this.#pending.set(call.key, pending);
      call.onCancel = () => this.#cancel(pending);
      this.#link.send(this.#outgoing(pending));
      if (isRequest(call.message)) await heard.opened;
    }
    await this.#roots?.given();
    this.#queue = undefined;
    for (const go of queue) go();
  }

  #outgoing(pending: Pending): Outgoing {
    const { call, drafts } = pending;
    const { take, services } = this.context;
    return {
      line: call.line,
      method: call.method,
      isRequest: isRequest(call.message),
      headers: call.headers,
      signal: () => {
        pending.abort ??= new AbortController();
        return pending.abort.signal;
      },
      isAnswered: () => !!pending.isAnswered,
      onOpen: (headers) => {
        services.reader.learn(take, headers);
        if (!call.isOpen || !isEventStream(headers) || pending.onRepeated) return;
        if (drafts[0]) drafts[0].reply.headers['content-type'] = 'text/event-stream';
        call.outlet.begin(outcomeOf(drafts[0]), 200, true);
      },
      onMessage: (line) => this.#receive(line, pending),
      onRefusal: (refusal) => this.#refused(pending, refusal),
      onFailure: (error) => this.#fail(pending, error),
    };
  }

  /** `via` is the request on whose stream it came. */
  #receive(line: string, via?: Pending, isApart?: boolean): void {
    const message = tryParseExactly(line);
    if (Array.isArray(message)) for (const each of message) this.#receive(stringifyExactly(each), via, isApart);
    else if (isResponse(message)) this.#response(line, message as Json, via);
    else if (methodOf(message)) this.#other(line, message as Json, via, isApart);
    else {
      const what = clip(oneLine(this.context.take.redactor.text(line)), 200);
      this.context.services.settings.log?.warn(
        {},
        `the MCP server ${this.context.server.route} sent what is not JSON-RPC: ${what}`,
      );
    }
  }

  #response(line: string, message: Json, via?: Pending): void {
    const pending = this.#pending.named(at(message, 'id'), via);
    // It is late, or of an id that we do not know: the client may still want to hear of it.
    if (!pending) {
      if (via)
        this.#fail(
          via,
          new RepriseError('upstream_failed', `The MCP server answered with another id: ${clip(line, 300)}`),
        );
      else this.context.sendApart(line);
      return;
    }
    const { call, drafts, onRepeated } = pending;
    const refusal = onRepeated && call.method === 'initialize' && textAt(message, 'error', 'message');
    if (refusal) {
      this.#fail(pending, new RepriseError('upstream_failed', `The MCP server refused the handshake: ${refusal}`));
      return;
    }
    this.#pending.delete(call.key);
    pending.isAnswered = true;
    onRepeated?.();
    if (call.method === 'tools/list') this.context.server.learnTools(message);
    // A subscription's response comes long after its request, so it is recorded under the client's latest message.
    const draft = drafts[0]?.isWhole ? this.#latest : drafts.at(-1);
    this.#late.catchUp();
    if (draft) this.#transcript.add(draft, line, false);
    if (draft?.isWhole && !draft.isDropped) this.#transcript.complete([draft]);
    this.#complete(pending);
    call.close(line);
  }

  #other(line: string, message: Json, via?: Pending, isApart?: boolean): void {
    const method = methodOf(message) as string;
    const roots = this.#queue && this.#roots?.answer(message);
    if (roots) {
      this.#link.send(this.#outgoing({ call: roots, drafts: [] }));
      return;
    }
    const listen = this.#pending.named(at(message, 'params', '_meta', SUBSCRIPTION_KEY), via);
    const onRepeated = method.endsWith('/acknowledged') ? listen?.onRepeated : undefined;
    onRepeated?.();
    // The client has already had the server's handshake messages, from the recording.
    if (onRepeated || (this.#queue && !isRequest(message))) return;
    const owner = listen ?? (via?.call.isOpen ? via : this.#pending.ownerOf(message, this.#latest));
    const isOwn = !!owner && (!!listen || (!isApart && (!via || via === owner)));
    const own = owner?.drafts[0]?.isWhole ? undefined : owner?.drafts.at(-1);
    const draft = method === 'ping' ? undefined : (own ?? this.#latest);
    if (draft) this.#transcript.add(draft, line, !isOwn || draft !== own);
    if (isRequest(message)) this.asks.set(keyOf(at(message, 'id')), { method, draft, pending: own && owner });
    if (listen && own) this.#complete(listen);
    this.#late.pass(draft, () => (isOwn ? owner.call.outlet.send(line) : this.context.sendApart(line)));
  }

  #complete({ drafts }: Pending): void {
    const [first] = drafts;
    if (!first || first.isWhole) return;
    this.context.order.end(first.position, true);
    this.#transcript.complete(drafts);
  }

  #cancel(pending: Pending): void {
    const last = pending.drafts.at(-1);
    this.#late.catchUp();
    this.#pending.delete(pending.call.key);
    pending.abort?.abort();
    if (last && !last.isWhole) last.position.cancelledMs = last.elapsed || 1;
    // A probe that was given up is refused at once in replay.
    if (pending.call.method === 'server/discover') this.#drop(pending, 'forwarded');
    else this.#complete(pending);
    pending.onRepeated?.();
  }

  #refused(pending: Pending, refusal: Refusal): void {
    const { call, drafts } = pending;
    const { status, text } = refusal;
    const body = tryParse(text);
    const isAnswer = isResponse(body) && keyOf(at(body, 'id')) === call.id && call.isOpen;
    if (isAnswer && (!isTransient(status) || this.context.services.settings.saveStatus.includes(status))) {
      if (drafts[0]) drafts[0].reply.status = status;
      call.outlet.begin(outcomeOf(drafts[0]), status);
      this.#receive(asLine(text), pending);
      return;
    }
    const advice = status === 401 ? `. Name its token with --mcp-token ${this.context.server.route}=VARIABLE` : '';
    const said = textAt(body, 'error', 'message') ?? clip(oneLine(text.trim()), 200);
    const why = `status ${status}${said && ` (${said})`}${advice}`;
    if (!call.isOpen || !call.outlet.refuse) {
      this.#fail(pending, new RepriseError('upstream_failed', `The MCP server answered with ${why}.`));
      return;
    }
    this.#drop(pending, 'forwarded', why);
    call.outlet.refuse(refusal);
    call.close();
  }

  #fail(pending: Pending, error: unknown): void {
    const { take, services, server } = this.context;
    const { call, drafts, onRepeated } = pending;
    this.#late.catchUp();
    if (onRepeated && this.#queue) {
      // A server that refused the handshake cannot take the queued messages either.
      this.#queue.length = 0;
      this.#pending.delete(call.key);
      for (const other of this.#pending.values()) this.#fail({ ...other, onRepeated: undefined }, error);
      this.context.onClose();
      return;
    }
    if (isRequest(call.message) && !call.isOpen) return;
    if (!drafts[0]?.isWhole) this.#drop(pending, undefined, messageOf(error));
    const target = drafts[0]?.asked ?? call.unread(server.route);
    services.outcomes.fail(take, target, error, (code, message) => call.fail('failed', code, message));
  }

  #drop({ call, drafts }: Pending, outcome: 'forwarded' | undefined, why?: string): void {
    if (isRequest(call.message)) this.#pending.delete(call.key);
    if (drafts[0]) this.context.order.end(drafts[0].position, false);
    this.#transcript.drop(drafts, outcome, call.method === 'server/discover' ? undefined : why);
  }
}
