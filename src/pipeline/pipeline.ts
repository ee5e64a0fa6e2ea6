import type { ServerResponse } from 'node:http';
import type { Request } from '../core/exchange.js';
import type { Log } from '../core/log.js';
import { withoutQuery } from '../core/query.js';
import { traceIn } from '../core/trace-context.js';
import { dialectOf } from '../dialects/choose.js';
import type { Side } from '../match/comparison.js';
import type { Match } from '../take/cursors.js';
import { diagnose } from '../take/misses/diagnosis.js';
import { asRecorded, type Readings } from '../take/quoted-secrets.js';
import { closedTake, type Keeper, type Ongoing, type Take } from '../take/take.js';
import type { Cause } from '../take/tally.js';
import type { Meter } from '../telemetry/meter.js';
import { Departure } from './departure.js';
import { type Incoming, kept, RequestReader } from './incoming.js';
import { Links } from './links.js';
import { LiveCall, type LiveResult } from './live-call.js';
import { type LiveLimits, LivePolicy, MODE_TABLE } from './live-policy.js';
import { Outcomes } from './outcomes.js';
import { sendError, sendPaced, sendReply } from './respond.js';
import { type Onward, ScriptedExchange } from './scripted.js';

export interface PipelineSettings extends LiveLimits {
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

/** A GET that comes again may be a poll, whose answer is meant to change. */
const startsOver = (take: Take, { method, route }: Incoming): boolean =>
  take.isShared || (take.isEndless && !(method === 'GET' && MODE_TABLE[take.modeOf(route)].goesLive));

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
    if (own.keeper && !own.isClosed) {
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
    const take = own.takeFor(incoming);
    const sent = own.keeper || take.script ? undefined : this.#sendFirst(take, incoming);
    if (sent) this.#readSoon(take, sent, response);
    else this.#read(take, incoming, response, own.keeper);
  }

  /** True if no recording could answer, whatever the request says. */
  #mustGoLive(take: Take, incoming: Incoming): boolean {
    const mode = MODE_TABLE[take.modeOf(incoming.route)];
    if (!mode.goesLive) return false;
    if (mode.replays && !take.index.hasOnly(startsOver(take, incoming) ? 0 : take.recorder.own.size)) return false;
    return !take.index.allDamage().length;
  }

  #sendFirst(take: Take, incoming: Incoming): Departure | undefined {
    try {
      if (!this.#mustGoLive(take, incoming)) return undefined;
      this.reader.check(incoming);
      return new Departure(this.policy.admit(), kept(incoming));
    } catch {
      // Reading meets the same obstacle, and by then knows the secrets that its refusal must not show.
      return undefined;
    }
  }

  /** The request is read while the model thinks, so that this adds nothing to the first token. */
  #readSoon(take: Take, sent: Departure, response: ServerResponse): void {
    const read = (): void => {
      if (!take.ongoing.delete(ongoing)) return;
      this.#read(take, sent.incoming, response, undefined, sent);
      sent.abortUnlessAwaited();
    };
    const ongoing: Ongoing = { windDown: read, abort: read, done: Promise.resolve() };
    take.ongoing.add(ongoing);
    // undici writes in an immediate of its own, which comes first.
    setImmediate(read);
  }

  #read(take: Take, incoming: Incoming, response: ServerResponse, keeper?: Keeper, sent?: Departure): void {
    let asked: Side | undefined;
    try {
      const readings = this.reader.read(take, incoming);
      asked = { print: readings.hidden, world: take.world(), trace: traceIn(incoming.headers) };
      if (take.script) {
        const onward = this.#onward(take, asked, readings, incoming, response, keeper);
        new ScriptedExchange(take, take.script, asked, response, this.outcomes, onward).run();
      } else {
        asked.print = asRecorded(take, readings);
        this.#answer(take, asked, incoming, response, sent);
      }
    } catch (error) {
      this.refuse(take, incoming, response, error, asked);
    }
  }

  #onward(
    take: Take,
    asked: Side,
    readings: Readings,
    incoming: Incoming,
    response: ServerResponse,
    keeper?: Keeper,
  ): Onward {
    let held = incoming;
    // What a script answers need not be looked for in the cassette.
    const forCassette = (): Side => ({ ...asked, print: asRecorded(take, readings) });
    const refuse = (error: unknown): void => this.refuse(take, held, response, error, asked);
    return {
      keep() {
        held = kept(held);
      },
      resume(next) {
        try {
          if (keeper) keeper.turn(next, refuse);
          else next();
        } catch (error) {
          refuse(error);
        }
      },
      go: () => this.#answer(take, forCassette(), held, response),
      peek: () => {
        const side = forCassette();
        const match = this.#find(take, side, held);
        return match && { reply: take.render(match, side), use: () => void take.replay(match, side) };
      },
    };
  }

  #find(take: Take, asked: Side, incoming: Incoming): Match | undefined {
    const mode = MODE_TABLE[take.modeOf(incoming.route)];
    return mode.replays ? take.cursors.find(asked, startsOver(take, incoming), undefined, mode.goesLive) : undefined;
  }

  #answer(take: Take, asked: Side, incoming: Incoming, response: ServerResponse, sent?: Departure): void {
    const { goesLive } = MODE_TABLE[take.modeOf(incoming.route)];
    const match = this.#find(take, asked, incoming);
    const outdated = match && goesLive && this.policy.isOutdated(match, take) ? match : undefined;
    // What has been sent is paid for and counts as live, even if a recording has turned up since.
    if (match && !outdated && !sent) this.#replay(take, asked, match, incoming, response);
    else if (goesLive) this.#goLive(take, asked, incoming, response, outdated, sent);
    else this.#miss(take, asked, response);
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

  #replay(take: Take, asked: Side, match: Match, incoming: Incoming, response: ServerResponse): void {
    const { origin } = match.entry.recording;
    let reply = take.replay(match, asked);
    if (origin) reply = this.#links(origin, incoming).reply(reply, asked.print.request.path);
    if (this.settings.pace && reply.frames.length)
      sendPaced(response, reply, 'replayed', this.settings.pace).catch(() => response.destroy());
    else sendReply(response, reply, 'replayed');
    this.outcomes.replayed(take, asked, reply, match);
  }

  #miss(take: Take, asked: Side, response: ServerResponse): void {
    const miss = { ...diagnose(take, asked), hasScript: !!take.script };
    this.outcomes.miss(take, asked, miss, (message) =>
      sendError(response, asked.print.dialect, 'missed', 'cassette_miss', message),
    );
  }

  #goLive(
    take: Take,
    asked: Side,
    incoming: Incoming,
    response: ServerResponse,
    outdated?: Match,
    early?: Departure,
  ): void {
    const { saveStatus, maxBodyBytes } = this.settings;
    const live = early?.live ?? this.policy.admit();
    const mode = MODE_TABLE[take.modeOf(incoming.route)];
    const attempt = mode.saves ? take.recorder.begin(asked, !mode.replays, outdated) : undefined;
    const url = live.addresses.url(incoming.route, incoming);
    const links = url && this.#links(url.origin + url.pathname.replace(/\/+$/, ''), incoming);
    const learn = this.reader.learn.bind(this.reader, take);
    const sent = early ?? new Departure(live, kept(incoming));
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

  #links(upstream: string, { headers, prefix }: Incoming): Links {
    return new Links(upstream, `http://${headers.host}${prefix}`);
  }
}
