import type { IncomingHttpHeaders } from 'node:http';
import { RepriseError } from '../../core/error.js';
import { type Outcome, type Reply, SOCKET } from '../../core/exchange.js';
import { Latch } from '../../core/latch.js';
import { MODE_TABLE, type ModeRow } from '../../core/mode-table.js';
import { withoutQuery } from '../../core/query.js';
import { traceIn } from '../../core/trace-context.js';
import { diagnose, ofOutdated, ofState } from '../../diagnose/diagnosis.js';
import { type SocketApi, socketApiOf } from '../../dialects/sockets.js';
import type { Side } from '../../match/comparison.js';
import type { Match } from '../../take/cursors.js';
import { decide } from '../../take/decide.js';
import type { Entry } from '../../take/entry.js';
import type { Miss } from '../../take/miss.js';
import type { Ongoing, Take } from '../../take/take.js';
import { carriesDummyKey } from '../../upstream/routes.js';
import { connect, type HandshakeRefusal, type LiveSocket } from '../../upstream/websocket.js';
import type { SocketEnd, SocketEvents, SocketMessage } from '../../wire/socket-end.js';
import type { Services } from '../services.js';
import { isHandshake } from './frames.js';
import { askHandshake, askMessage, type Handshake } from './handshake.js';
import { obstacleTo, type Replayed } from './late-start.js';
import { SocketCursor } from './socket-cursor.js';
import { type LogSettings, SocketLog } from './socket-log.js';
import { SocketPlayer } from './socket-player.js';
import { SocketRelay } from './socket-relay.js';

/** The client, while it waits for the answer to its handshake. */
export interface Caller extends SocketEnd {
  accept(outcome: Outcome, protocol: string | undefined, headers?: IncomingHttpHeaders): void;
  refuse(refusal: HandshakeRefusal): void;
  /** Answers with an error of our own, and counts it. */
  fail(error: unknown): void;
}

/** On this, Codex falls back to HTTP at once. */
const USE_HTTP: HandshakeRefusal = { status: 426, headers: {}, body: Buffer.alloc(0) };
/** How much later than when recorded a client may send the message that the server's reply waits for. */
const SILENCE_SLACK_MS = 10_000;

/** One WebSocket. The handshake and each message of the client are replayed, sent on live, or missed. */
export class SocketConnection implements Ongoing, SocketEvents {
  readonly #closed = new Latch();
  readonly done = this.#closed.opened;
  readonly #mode: ModeRow;
  readonly #api: SocketApi;
  readonly #player: SocketPlayer;
  readonly #replayed: Replayed[] = [];
  readonly #connecting = new AbortController();
  #cursor?: SocketCursor;
  #relay?: SocketRelay;
  #silence?: NodeJS.Timeout;
  #isOver = false;

  constructor(
    private readonly services: Services,
    private readonly take: Take,
    private readonly handshake: Handshake,
    private readonly client: Caller,
  ) {
    this.#mode = MODE_TABLE[take.modeOf(handshake.route)];
    this.#api = socketApiOf(withoutQuery(handshake.rest));
    this.#player = new SocketPlayer(client, services.settings.pace);
    take.ongoing.add(this);
  }

  async open(): Promise<void> {
    try {
      await this.#answerHandshake();
    } catch (error) {
      if (!this.#isOver) this.client.fail(error);
      this.abort();
    }
  }

  async #answerHandshake(): Promise<void> {
    const { take, services, client, handshake } = this;
    const { replays, saves } = this.#mode;
    const asked = askHandshake(take, services.reader, handshake);
    const isOutdated = (entry: Entry): boolean => services.policy.isOutdated({ entry }, take);
    const decision = decide({
      mode: this.#mode,
      script: () => take.script && 'a script answers only over HTTP',
      find: () => take.cursors.next(asked),
      forkStage: (match) => take.options.fork?.stageOf(take, match),
      isStale: ({ entry }) => [entry, ...new SocketCursor(take, entry.file).below(entry)].some(isOutdated),
    });
    const stale = decision.kind === 'live' ? decision.stale : undefined;
    if (decision.kind === 'script') this.#refuse(USE_HTTP, decision.answer);
    else if (decision.kind === 'replay') {
      const { file, recording } = decision.match.entry;
      this.#cursor = new SocketCursor(take, file);
      client.accept('replayed', handshake.protocols[recording.channel?.protocol ?? -1], recording.reply.headers);
      this.#replay(asked, decision.match);
    } else if (replays && !stale && this.#prefersHttp(asked)) this.#refuse(USE_HTTP, 'the cassette has none');
    else if (decision.kind === 'live') {
      if (replays) take.noteLive(() => (stale ? ofOutdated(take, asked) : this.#diagnoseHandshake(asked)));
      await this.#openLive(asked, { saves, replaces: !replays || !!stale, isForced: !!stale });
    } else {
      client.accept('missed', handshake.protocols[0]);
      this.#miss(asked, this.#diagnoseHandshake(asked));
    }
  }

  onMessage(message: SocketMessage): void {
    if (this.#isOver) return;
    clearTimeout(this.#silence);
    try {
      this.#answerMessage(message);
    } catch (error) {
      this.fail(error);
    }
  }

  #answerMessage(message: SocketMessage): void {
    const { conversations } = this.take;
    const asked = askMessage(this.take, this.services.reader, this.handshake, message);
    const decision = decide({
      mode: { ...this.#mode, replays: !this.#relay },
      find: () => {
        const match = this.#cursor?.find(asked);
        return match && conversations.allows(asked)?.(match.entry) !== false ? match : undefined;
      },
      forkStage: (match) => this.take.options.fork?.stageOf(this.take, match),
      obstacle: () =>
        conversations.obstacle(asked) ?? (this.#relay ? undefined : obstacleTo(this.#api, this.#replayed, asked)),
    });
    if (decision.kind === 'replay') this.#replay(asked, decision.match, message);
    else if (decision.kind === 'miss')
      this.#miss(asked, { ...this.#diagnose(asked), obstacle: decision.obstacle?.why });
    else if (this.#relay) this.#sendLive(asked, message);
    else this.#goLiveLate(asked, message);
  }

  onClose(code: number, reason: string): void {
    if (this.#relay) this.#relay.windDown(code, reason);
    else this.abort();
  }

  onSent(): void {
    this.#player.resume();
    this.#relay?.onSent();
  }

  windDown(): void {
    this.onClose(1001, '');
  }

  catchUp(): undefined {
    this.#relay?.catchUp();
  }

  inFlight(): Side[] {
    return this.#relay?.inFlight() ?? [];
  }

  abort(): void {
    this.#player.catchUp();
    this.#relay?.abort();
    this.client.close(1001, '');
    this.#end();
  }

  /** Ends the socket with an error of our own. */
  fail(error: unknown): void {
    const { route, rest, headers } = this.handshake;
    if (this.#isOver) return;
    const target = { method: SOCKET, route, path: withoutQuery(rest), trace: traceIn(headers) };
    this.services.outcomes.fail(this.take, target, error, (code, message) => this.#tell(code, message));
    this.abort();
  }

  #end(): void {
    clearTimeout(this.#silence);
    this.#connecting.abort();
    this.take.ongoing.delete(this);
    this.#isOver = true;
    this.#closed.open();
  }

  #refuse(refusal: HandshakeRefusal, why: string): void {
    this.services.settings.log?.warn({}, `refused   a WebSocket with ${refusal.status}: ${why}`);
    this.client.refuse(refusal);
    this.abort();
  }

  /** `auto` adds sockets only to a cassette that does not have the same endpoint over HTTP. */
  #prefersHttp({ print: { request } }: Side): boolean {
    if (!this.#api.hasFallback) return false;
    const requests = this.take.index.entries().map(({ print }) => print.request);
    const recorded = requests.filter(({ route, path }) => route === request.route && path === request.path);
    return recorded.length ? recorded.every(({ method }) => method !== SOCKET) : !this.#mode.goesLive;
  }

  #replay(asked: Side, match: Match, message?: SocketMessage): void {
    const { take } = this;
    const { entry } = match;
    const reply = take.replay(match, asked);
    this.#cursor?.advance(asked, entry, true);
    if (message) this.#player.noteIds(entry.recording.request.body, asked.print.request.body);
    this.#replayed.push({ asked, message, entry, reply });
    this.services.outcomes.replayed(take, asked, reply, match);
    const [next] = message && !reply.frames.length ? (this.#cursor?.followersOf(entry) ?? []) : [];
    if (next) {
      const detail = 'the client fell silent, and the recorded reply came only after more messages';
      const miss = (): void => this.#miss(asked, this.#state(asked, detail, 'that recording would answer again'));
      this.#silence = setTimeout(miss, Math.max(0, next.world.now - entry.world.now) + SILENCE_SLACK_MS);
    }
    this.#player.play(reply, entry.recording.channel);
  }

  #diagnoseHandshake(asked: Side): Miss {
    const handshakes = this.take.index.entries().filter(({ print }) => isHandshake(print));
    return diagnose(this.take, asked, handshakes);
  }

  #diagnose(asked: Side): Miss {
    const objection = this.take.conversations.explain(asked);
    if (objection) return this.#state(asked, objection);
    const next = this.#cursor?.next ?? [];
    if (!next.length) return this.#state(asked, 'the socket goes on past its last recorded message');
    const miss = diagnose(this.take, asked, next);
    const isElsewhere = miss.reason !== 'used-up' && this.take.cursors.first(asked);
    return isElsewhere ? this.#state(asked, 'this message was recorded only after other messages or replies') : miss;
  }

  #state(asked: Side, detail: string, obstacle?: string): Miss {
    return ofState({ ...diagnose(this.take, asked, []), obstacle }, detail);
  }

  #miss(asked: Side, miss: Miss): void {
    this.services.outcomes.miss(this.take, asked, miss, (message) => this.#tell('cassette_miss', message));
    this.abort();
  }

  #tell(code: string, message: string): number {
    const event = this.#api.errorEvent?.(code, message);
    this.#player.catchUp();
    if (event) this.client.send({ data: Buffer.from(JSON.stringify(event)), isBinary: false });
    this.client.close(1008, message);
    return 400;
  }

  #newRelay(log: SocketLog): SocketRelay {
    return new SocketRelay({
      api: this.#api,
      log,
      client: this.client,
      maxBodyBytes: this.services.settings.maxBodyBytes,
      hasDummyKey: carriesDummyKey(this.handshake),
      fail: (error) => this.fail(error),
      onEnd: () => this.#end(),
    });
  }

  /** An API whose turns are not known costs one live call for each socket. */
  async #connect(relay: SocketRelay): Promise<LiveSocket | HandshakeRefusal> {
    const { policy, settings, reader } = this.services;
    const upstream = policy.admit(this.#api.asksForTurn ? 0 : 1);
    const result = await connect(upstream, this.handshake, relay, settings.maxBodyBytes, this.#connecting.signal);
    reader.learn(this.take, result.headers);
    return result;
  }

  async #openLive(asked: Side, settings: LogSettings): Promise<void> {
    const log = new SocketLog(this.take, this.services.outcomes, settings);
    const relay = this.#newRelay(log);
    const server = await this.#connect(relay);
    if ('status' in server) {
      const why = `the upstream answered ${server.status}`;
      if (this.#api.hasFallback && ![401, 403, 429].includes(server.status)) return this.#refuse(USE_HTTP, why);
      const { recorder } = this.take;
      this.services.outcomes.finish(this.take, asked, 'forwarded', server.status, `not saved: ${why}`);
      if (settings.saves) recorder.leaveOut(recorder.begin(asked, false), why);
      return this.#refuse(server, why);
    }
    const protocol = this.handshake.protocols.indexOf(server.protocol);
    this.#relay = relay;
    relay.send({ asked });
    relay.start(server);
    log.begin(asked, protocol < 0 ? {} : { protocol }, server.headers as Reply['headers']);
    this.client.accept(settings.saves ? 'recorded' : 'forwarded', server.protocol || undefined, server.headers);
  }

  #sendLive(asked: Side, message: SocketMessage): void {
    if (this.#api.asksForTurn?.(asked.print.request.body)) this.services.policy.admit();
    this.#relay?.send({ asked, message });
  }

  /** The socket gets a chain of its own, and the recordings that it has replayed are free for another. */
  #goLiveLate(asked: Side, message: SocketMessage): void {
    this.take.noteLive(() => this.#diagnose(asked));
    const log = new SocketLog(this.take, this.services.outcomes, { saves: true, replaces: false });
    const relay = this.#newRelay(log);
    this.#player.catchUp();
    this.#relay = relay;
    if (!this.#api.standsAlone?.(asked.print.request.body))
      for (const each of this.#replayed) relay.send({ ...each, isReplayed: true });
    this.#sendLive(asked, message);
    this.#connect(relay)
      .then((server) => {
        if ('status' in server)
          throw new RepriseError(
            'upstream_failed',
            `The upstream refused the socket with ${server.status}. Check the key.`,
          );
        server.hold(false);
        for (const { entry, reply, asked: earlier } of this.#replayed.splice(0)) {
          this.take.cursors.giveBack(entry);
          log.copy(earlier, reply, entry.recording.channel);
        }
        relay.start(server);
      })
      .catch((error) => this.fail(error));
  }
}
