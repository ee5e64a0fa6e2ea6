import type { ServerResponse } from 'node:http';
import type { Request } from '../../core/exchange.js';
import type { Log } from '../../core/log.js';
import { MODE_TABLE } from '../../core/mode-table.js';
import { withoutQuery } from '../../core/query.js';
import { traceIn } from '../../core/trace-context.js';
import { diagnoseInConversation, ofOutdated } from '../../diagnose/diagnosis.js';
import { dialectOf } from '../../dialects/choose.js';
import type { Side } from '../../match/comparison.js';
import type { Match } from '../../take/cursors.js';
import { asRecorded, type Readings } from '../../take/quoted-secrets.js';
import { closedTake, type Ongoing, type Take } from '../../take/take.js';
import type { Cause } from '../../take/tally.js';
import { isTokenExchange, tokenExchangeRefusal } from '../../upstream/token-exchange.js';
import { type LiveLimits, LivePolicy } from '../live-policy.js';
import type { Meter } from '../meter.js';
import { Outcomes } from '../outcomes.js';
import { type Incoming, kept, RequestReader } from './incoming.js';
import { BASE_HEADER, Links } from './links.js';
import { LiveCall, type LiveResult } from './live-call.js';
import { depart, find, modeOf, mustGoLive, type Passage } from './passage.js';
import { sendError, sendPaced, sendReply } from './respond.js';
import { type Onward, ScriptedExchange } from './scripted.js';
import { answerTraceUpload, isTraceUpload } from './trace-uploads.js';

interface PipelineSettings extends LiveLimits {
  log?: Log;
  meter: Meter;
  onCause?(cause: Cause): void;
  pace: number;
  saveStatus: readonly number[];
  matchHeaders: readonly string[];
  maxBodyBytes: number;
  maxDepth: number;
}

/** A live call that is over. `request` is redacted; `incoming` and the reply are not. */
export interface LiveExchange extends LiveResult {
  take: Take;
  request: Request;
  incoming: Incoming;
}

const linksOf = (upstream: string, { headers, prefix }: Incoming): Links =>
  new Links(upstream, headers[BASE_HEADER]?.toString() ?? `http://${headers.host}${prefix}`);

/**
 * The one request path: fingerprint, then a script's fault or reply, replay, going live or a miss.
 * Channels use its reader, policy and outcomes for each of their messages.
 */
export class Pipeline {
  readonly reader: RequestReader;
  readonly policy: LivePolicy;
  readonly outcomes: Outcomes;
  onLive?: (exchange: LiveExchange) => void;

  constructor(readonly settings: PipelineSettings) {
    this.reader = new RequestReader(settings.maxDepth, settings.matchHeaders);
    this.policy = new LivePolicy(settings);
    this.outcomes = new Outcomes(settings.meter, settings.log, settings.onCause);
  }

  handle(own: Take, incoming: Incoming, response: ServerResponse): void {
    if (isTraceUpload(incoming)) {
      const { goesLive } = MODE_TABLE[own.modeOf(incoming.route)];
      void answerTraceUpload(kept(incoming), response, goesLive ? this.settings.live : undefined);
    } else if (own.keeper && !own.isClosed) {
      const held = kept(incoming);
      own.keeper.turn(
        () => this.#decide(own, held, response),
        (error) => this.refuse(own, held, response, error),
      );
    } else this.#decide(own, incoming, response);
  }

  #decide(own: Take, incoming: Incoming, response: ServerResponse): void {
    if (own.isClosed) {
      // It was closed while the request waited for its body or its turn, so nothing would count or wait for this exchange.
      this.refuse(own, incoming, response, closedTake());
      return;
    }
    const passage: Passage = { take: own.takeFor(incoming), incoming, response, keeper: own.keeper, sent: undefined };
    if (this.#sendFirst(passage)) this.#readSoon(passage);
    else this.#read(passage);
  }

  /** Sends a request that no recording could answer, whatever it says. Returns whether it did. */
  #sendFirst(passage: Passage): boolean {
    try {
      if (!mustGoLive(passage)) return false;
      this.reader.check(passage.incoming);
      depart(passage, this.policy.admit());
      return true;
    } catch {
      // Reading meets the same obstacle, and by then knows the secrets that its refusal must not show.
      return false;
    }
  }

  /** The request is read while the model thinks, so that this adds nothing to the first token. */
  #readSoon(passage: Passage): void {
    const read = (): void => {
      if (!passage.take.ongoing.delete(ongoing)) return;
      this.#read(passage);
      passage.sent?.abortUnlessAwaited();
    };
    const ongoing: Ongoing = { windDown: read, abort: read, done: Promise.resolve() };
    passage.take.ongoing.add(ongoing);
    // undici writes in an immediate of its own, which comes first.
    setImmediate(read);
  }

  #read(passage: Passage): void {
    const { take, incoming, response } = passage;
    let asked: Side | undefined;
    try {
      const readings = this.reader.read(take, incoming);
      asked = { print: readings.hidden, world: take.world(), trace: traceIn(incoming.headers) };
      if (take.script) {
        const onward = this.#onward(passage, asked, readings);
        new ScriptedExchange(take, take.script, asked, response, this.outcomes, onward).run();
      } else {
        asked.print = asRecorded(take, readings);
        this.#answer(passage, asked);
      }
    } catch (error) {
      this.refuse(take, incoming, response, error, asked);
    }
  }

  #onward(passage: Passage, asked: Side, readings: Readings): Onward {
    const { take, response, keeper } = passage;
    // What a script answers need not be looked for in the cassette.
    const forCassette = (): Side => ({ ...asked, print: asRecorded(take, readings) });
    const refuse = (error: unknown): void => this.refuse(take, passage.incoming, response, error, asked);
    return {
      keep() {
        passage.incoming = kept(passage.incoming);
      },
      resume(next) {
        try {
          if (keeper) keeper.turn(next, refuse);
          else next();
        } catch (error) {
          refuse(error);
        }
      },
      go: () => this.#answer(passage, forCassette()),
      peek() {
        const side = forCassette();
        const match = find(passage, side);
        return match && { reply: take.render(match, side), use: () => void take.replay(match, side) };
      },
    };
  }

  #answer(passage: Passage, asked: Side): void {
    const match = find(passage, asked);
    const isOutdated = !!match && modeOf(passage).goesLive && this.policy.isOutdated(match, passage.take);
    // What has been sent is paid for and counts as live, even if a recording has turned up since.
    const wantsLive = modeOf(passage).goesLive && (!match || isOutdated || !!passage.sent);
    const obstacle = wantsLive && !passage.sent ? passage.take.conversations.obstacle(asked) : undefined;
    if (wantsLive && !obstacle) this.#goLive(passage, asked, isOutdated ? match : undefined);
    else if (match) this.#replay(passage, asked, match);
    else if (isTokenExchange(passage.incoming)) throw tokenExchangeRefusal(passage.incoming.route);
    else this.#miss(passage, asked);
  }

  /** Answers with an error of our own. */
  refuse(
    take: Take,
    { method, route, rest, headers }: Pick<Incoming, 'method' | 'route' | 'rest'> & Partial<Incoming>,
    response: ServerResponse,
    error: unknown,
    asked?: Side,
  ): void {
    const path = withoutQuery(rest);
    this.outcomes.fail(take, asked ?? { method, route, path, trace: traceIn(headers) }, error, (code, message) => {
      if (!response.headersSent)
        return sendError(response, dialectOf({ method, route, path }), 'failed', code, message);
      response.destroy();
      return 0;
    });
  }

  #replay({ take, incoming, response }: Passage, asked: Side, match: Match): void {
    const { origin } = match.entry.recording;
    let reply = take.replay(match, asked);
    if (origin) reply = linksOf(origin, incoming).reply(reply, asked.print.request.path);
    if (this.settings.pace && reply.frames.length)
      sendPaced(response, reply, this.settings.pace).catch(() => response.destroy());
    else sendReply(response, reply, 'replayed');
    this.outcomes.replayed(take, asked, reply, match);
  }

  #miss({ take, response }: Passage, asked: Side): void {
    const obstacle = take.conversations.obstacle(asked);
    const miss = { ...diagnoseInConversation(take, asked), obstacle, hasScript: !!take.script };
    take.conversations.noteMiss(asked);
    this.outcomes.miss(take, asked, miss, (message) =>
      sendError(response, asked.print.dialect, 'missed', 'cassette_miss', message),
    );
  }

  #goLive(passage: Passage, asked: Side, outdated?: Match): void {
    const { take, incoming, response } = passage;
    const { saveStatus, maxBodyBytes } = this.settings;
    const upstream = passage.sent?.upstream ?? this.policy.admit();
    const mode = modeOf(passage);
    if (!isTokenExchange(incoming))
      take.noteLive(incoming.route, () => (outdated ? ofOutdated(take, asked) : diagnoseInConversation(take, asked)));
    const attempt = mode.saves ? take.recorder.begin(asked, !mode.replays, outdated) : undefined;
    const url = upstream.addresses.url(incoming.route, incoming);
    const links = url && linksOf(url.origin + url.pathname.replace(/\/+$/, ''), incoming);
    const learn = this.reader.learn.bind(this.reader, take);
    const sent = passage.sent ?? depart(passage, upstream);
    const call = new LiveCall(take, asked, sent, response, { saveStatus, maxBodyBytes, learn, links }, attempt);
    const done = call
      .run()
      .then(
        (result) => {
          this.outcomes.finish(take, asked, result.outcome, result.reply ?? result.status, result.note);
          this.onLive?.({ ...result, take, request: asked.print.request, incoming: sent.incoming });
        },
        (error) => this.refuse(take, incoming, response, error, asked),
      )
      .finally(() => void take.ongoing.delete(ongoing));
    const ongoing: Ongoing = {
      windDown: () => call.windDown(),
      abort: () => call.abort(),
      catchUp: () => (call.isDelivered ? done : undefined),
      done,
    };
    take.ongoing.add(ongoing);
  }
}
