import type { Reply, Request } from '../../core/exchange.js';
import { MODE_TABLE } from '../../core/mode-table.js';
import { diagnoseInConversation, ofOutdated } from '../../diagnose/diagnosis.js';
import type { Match } from '../../take/cursors.js';
import { decide } from '../../take/decide.js';
import type { Obstacle } from '../../take/miss.js';
import { closedTake, type Ongoing, type Take } from '../../take/take.js';
import type { Upstream } from '../../upstream/client.js';
import { DUMMY_TOKEN } from '../../upstream/routes.js';
import { isTokenExchange, isWorkloadLogin, tokenExchangeRefusal } from '../../upstream/token-exchange.js';
import type { ReplySink } from '../../wire/reply-sink.js';
import { Services } from '../services.js';
import { sendInOrder, sendPaced } from './delayed-reply.js';
import { forkAnswer, withToldResults } from './forked.js';
import { HttpRequest } from './http-request.js';
import type { Incoming } from './incoming.js';
import { BASE_HEADER, Links } from './links.js';
import { LiveCall, type LiveResult } from './live-call.js';
import { refuse } from './refuse.js';
import { RepeatedRequests } from './repeated-requests.js';
import { sendError, sendReply } from './respond.js';
import { ScriptedExchange } from './scripted.js';
import { mustWait, StreamPlayer } from './stream-player.js';
import { answerTraceUpload, isTraceUpload } from './trace-uploads.js';

/** A request that goes live. `request` is redacted, and `incoming` is not. */
export interface LiveRequest {
  take: Take;
  request: Request;
  incoming: Incoming;
}

/** A live call that is over. Its reply is not redacted. */
export type LiveExchange = LiveRequest & LiveResult;

const linksOf = (upstream: string, { headers, prefix }: Incoming): Links =>
  new Links(upstream, headers[BASE_HEADER]?.toString() ?? `http://${headers.host}${prefix}`);

/** Takes an HTTP request from its bytes to its reply: reads it, has `decide` say who answers, and carries that out. */
export class Pipeline extends Services {
  readonly #repeated = new RepeatedRequests(this.reader);
  onLive?: (exchange: LiveExchange) => void;
  /** May put something in the upstream's place, for a call that is not recorded. */
  divert?: (asked: LiveRequest, upstream: Upstream) => Upstream;

  handle(own: Take, incoming: Incoming, response: ReplySink): void {
    if (isTraceUpload(incoming)) {
      const { goesLive } = MODE_TABLE[own.modeOf(incoming.route)];
      void answerTraceUpload(incoming, response, goesLive ? this.settings.live : undefined);
      return;
    }
    if (isWorkloadLogin(incoming) && !MODE_TABLE[own.modeOf(incoming.route)].goesLive) {
      response.writeHead(200, { 'content-type': 'application/json', 'x-reprise': 'faked' });
      response.end(Buffer.from(JSON.stringify(DUMMY_TOKEN)));
      return;
    }
    let take = own;
    let request: HttpRequest | undefined;
    let scripted: ScriptedExchange | undefined;
    const fail = (error: unknown): void =>
      refuse(this.outcomes, take, incoming, response, error, request?.askedIfScanned);
    const answer = (): void => {
      // It may have closed while the request waited for its body or its turn, and then nothing would count this exchange.
      if (own.isClosed) throw closedTake();
      take = own.takeFor(incoming);
      request ??= new HttpRequest(take, incoming, response, this.#repeated.read(take, incoming));
      scripted ??= take.script && new ScriptedExchange(request, take.script, this.outcomes);
      this.#answer(request, scripted)?.then(() => own.inTurn(answer, fail));
    };
    own.inTurn(answer, fail);
  }

  /** Gives a promise if a script only delays the request. Once that settles, it is to be decided again. */
  #answer(request: HttpRequest, scripted?: ScriptedExchange): Promise<void> | undefined {
    const { take } = request;
    const decision = decide({
      mode: request.mode,
      script: () => scripted?.next(),
      find: () => request.find(),
      forkStage: (match) => take.options.fork?.stageOf(take, match, request),
      forkAnswer: () => forkAnswer(request, this.outcomes),
      isStale: (match) =>
        this.policy.isOutdated(match, take) || take.streams.needsLive(request.comparedWith(match).print.request),
      obstacle: () =>
        take.conversations.obstacle(request.forCassette()) ??
        take.streams.obstacle(request.forCassette().print.request),
    });
    if (decision.kind === 'script') return decision.answer();
    if (decision.kind === 'replay') this.#replay(request, decision.match);
    else if (decision.kind === 'live') this.#goLive(request, decision.stale);
    else this.#miss(request, decision.obstacle);
    return undefined;
  }

  #replay(request: HttpRequest, match: Match): void {
    const { take, incoming, response } = request;
    const asked = request.comparedWith(match);
    const { origin } = match.entry.recording;
    let reply = take.replay(match, asked);
    if (origin) reply = linksOf(origin, incoming).reply(reply, asked.print.request.path);
    if (mustWait(take, match.entry)) {
      const player = new StreamPlayer(this, take, match, request.forCassette(), response);
      player.play(reply).catch(() => player.abort());
    } else this.#send(request, match, reply);
    this.outcomes.replayed(take, asked, reply, match);
    take.streams.noteReplayed(asked.print.request, match.entry);
  }

  #send({ take, response }: HttpRequest, { entry }: Match, reply: Reply): void {
    const { pace } = this.settings;
    const enqueue = take.parallel?.queueFor(entry, pace * (reply.times.at(-1) ?? 0));
    const order = enqueue && { enqueue, request: entry.recording.request };
    if (pace && reply.frames.length) sendPaced(response, reply, pace, order).catch(() => response.destroy());
    else if (order) sendInOrder(response, reply, order);
    else sendReply(response, reply, 'replayed');
  }

  #miss(request: HttpRequest, obstacle?: Obstacle): void {
    const { take, incoming, response } = request;
    if (isTokenExchange(incoming)) throw tokenExchangeRefusal(incoming.route);
    const asked = request.forCassette();
    const miss = { ...diagnoseInConversation(take, asked), obstacle: obstacle?.why, hasScript: !!take.script };
    take.conversations.noteMiss(asked);
    this.outcomes.miss(take, asked, miss, (message) =>
      sendError(response, asked.print.dialect, 'missed', 'cassette_miss', message),
    );
    take.streams.noteMiss(asked.print.request);
    const warning = take.parallel?.lateWarning();
    if (warning) this.settings.log?.warn({ cassette: take.cassette }, warning);
  }

  #goLive(request: HttpRequest, stale?: Match): void {
    const { take, incoming, response, mode } = request;
    const { saveStatus, maxBodyBytes } = this.settings;
    const asked = request.forCassette();
    const upstream = this.policy.admit();
    if (mode.replays) take.noteLive(() => (stale ? ofOutdated(take, asked) : diagnoseInConversation(take, asked)));
    const attempt = mode.saves ? take.recorder.begin(asked, !mode.replays, stale) : undefined;
    const url = upstream.addresses.url(incoming.route, incoming);
    const links = url && linksOf(url.origin + url.pathname.replace(/\/+$/, ''), incoming);
    const learn = this.reader.learn.bind(this.reader, take);
    const outgoing = withToldResults(request, attempt);
    const call = new LiveCall(take, asked, outgoing, response, { saveStatus, maxBodyBytes, learn, links }, attempt);
    const live = { take, request: asked.print.request, incoming };
    const done = call
      .run((!attempt && this.divert?.(live, upstream)) || upstream)
      .then(
        (result) => {
          const retryOf = attempt?.retryOf?.asked.world.now;
          this.outcomes.finish(take, asked, result.outcome, result.reply ?? result.status, result.note, { retryOf });
          this.onLive?.({ ...result, ...live });
        },
        (error) => refuse(this.outcomes, take, incoming, response, error, asked),
      )
      .finally(() => void take.ongoing.delete(ongoing));
    const ongoing: Ongoing = {
      windDown: () => call.windDown(),
      abort: () => call.abort(),
      catchUp: () => (call.isDelivered ? done : undefined),
      inFlight: () => [asked],
      done,
    };
    take.ongoing.add(ongoing);
  }
}
