import type { ServerResponse } from 'node:http';
import { asRepriseError, type ErrorCode, RepriseError } from '../core/error.js';
import { type Mode, type Outcome, targetOf } from '../core/exchange.js';
import type { Log } from '../core/log.js';
import { duration } from '../core/text.js';
import { dialectOf } from '../dialects/choose.js';
import type { Side } from '../match/comparison.js';
import type { Match } from '../take/cursors.js';
import { missLine } from '../take/miss-text.js';
import type { Take } from '../take/take.js';
import type { Cause } from '../take/tally.js';
import type { Addresses } from '../upstream/addresses.js';
import type { UpstreamClient } from '../upstream/client.js';
import { type Incoming, kept, RequestReader } from './incoming.js';
import { Links } from './links.js';
import { LiveCall } from './live-call.js';
import { sendError, sendPaced, sendReply } from './respond.js';

export interface PipelineSettings {
  /** Absent when no mode can go live, so that replay cannot spend money. */
  live?: { upstream: UpstreamClient; addresses: Addresses };
  log?: Log;
  /** Called for the first miss of each cause. */
  onCause?(cause: Cause): void;
  pace: number;
  maxLive?: number;
  maxAgeMs?: number;
  refreshAccepted: boolean;
  saveStatus: readonly number[];
  matchHeaders: readonly string[];
  maxBodyBytes: number;
  maxDepth: number;
}

const MODE_TABLE: Record<Mode, { replays: boolean; goesLive: boolean; saves: boolean }> = {
  replay: { replays: true, goesLive: false, saves: false },
  auto: { replays: true, goesLive: true, saves: true },
  record: { replays: false, goesLive: true, saves: true },
  passthrough: { replays: false, goesLive: true, saves: false },
};

/** The client sees these and may recover. Any other error fails the run, because agents swallow errors. */
const LEFT_TO_THE_CLIENT: ErrorCode[] = ['upstream_failed', 'dummy_key'];

/** The one request path: fingerprint, then replay, go live or miss. */
export class Pipeline {
  readonly #reader: RequestReader;
  readonly #calls = new Set<LiveCall>();
  #liveCount = 0;

  constructor(private readonly settings: PipelineSettings) {
    this.#reader = new RequestReader(settings.maxDepth, settings.matchHeaders);
  }

  handle(take: Take, incoming: Incoming, response: ServerResponse): void {
    try {
      const asked: Side = { print: this.#reader.read(take, incoming), world: take.world() };
      const mode = MODE_TABLE[take.modeOf(incoming.route)];
      // A GET that comes again may be a poll, whose answer is meant to change.
      const startsOver = take.isEndless && !(mode.goesLive && incoming.method === 'GET');
      const match = mode.replays ? take.cursors.find(asked, startsOver) : undefined;
      if (match && !(mode.goesLive && this.#isOutdated(match, take)))
        this.#replay(take, asked, match, incoming, response);
      else if (mode.goesLive) this.#goLive(take, asked, kept(incoming), response, match);
      else this.#miss(take, asked, response);
    } catch (error) {
      this.refuse(take, incoming, response, error);
    }
  }

  /** Answers with an error of our own. */
  refuse(
    take: Take,
    { method, route, rest }: Pick<Incoming, 'method' | 'route' | 'rest'>,
    response: ServerResponse,
    error: unknown,
  ): void {
    const { code, message: raw } = asRepriseError(error);
    const message = take.redactor.text(raw);
    const path = take.redactor.text(rest.split('?')[0] as string);
    if (!LEFT_TO_THE_CLIENT.includes(code)) take.tally.error(message);
    const status = response.headersSent
      ? 0
      : sendError(response, dialectOf({ method, route, path }), 'failed', code, `Reprise: ${message}`);
    if (!status) response.destroy();
    take.tally.counts.failed++;
    this.settings.log?.error(
      { outcome: 'failed', cassette: take.cassette, route, status, code },
      `failed    ${method} /${route}${path}: ${message}`,
    );
  }

  /** Ends the live calls that have nothing to save, or with `force` all of them. */
  windDown(force: boolean): void {
    for (const call of this.#calls) force ? call.abort() : call.windDown();
  }

  #isOutdated({ entry }: Match, take: Take): boolean {
    const { maxAgeMs, refreshAccepted } = this.settings;
    if (refreshAccepted && entry.recording.acceptedAt) return true;
    return maxAgeMs !== undefined && entry.world.now < take.start - maxAgeMs;
  }

  #replay(take: Take, asked: Side, match: Match, incoming: Incoming, response: ServerResponse): void {
    const { origin } = match.entry.recording;
    let reply = take.replay(match, asked);
    if (origin) reply = this.#links(origin, incoming).reply(reply, asked.print.request.path);
    if (this.settings.pace && reply.frames.length)
      sendPaced(response, reply, 'replayed', this.settings.pace).catch(() => response.destroy());
    else sendReply(response, reply, 'replayed');
    this.#finish(take, asked, 'replayed', reply.status);
  }

  #miss(take: Take, asked: Side, response: ServerResponse): void {
    const { miss, cause } = take.miss(asked);
    const status = sendError(response, asked.print.dialect, 'missed', 'cassette_miss', missLine(miss));
    this.#finish(take, asked, 'missed', status, `cause ${cause.number}`);
    if (cause.count === 1) this.settings.onCause?.(cause);
  }

  #goLive(take: Take, asked: Side, incoming: Incoming, response: ServerResponse, outdated?: Match): void {
    const { live, maxLive = Number.POSITIVE_INFINITY, saveStatus, maxBodyBytes } = this.settings;
    if (!live) throw new RepriseError('forbidden', 'This proxy was started in replay mode, so nothing can go live.');
    if (this.#liveCount >= maxLive) {
      throw new RepriseError(
        'max_live',
        `A request was not sent, because --max-live allows ${maxLive} live calls. Raise it to record more.`,
      );
    }
    const mode = MODE_TABLE[take.modeOf(incoming.route)];
    const attempt = mode.saves ? take.recorder.begin(asked, !mode.replays, outdated) : undefined;
    this.#liveCount++;
    const url = live.addresses.url(incoming.route);
    const links = url && this.#links(url.origin + url.pathname.replace(/\/+$/, ''), incoming);
    const learn = this.#reader.learn.bind(this.#reader, take);
    const call = new LiveCall(
      take,
      asked,
      incoming,
      response,
      { upstream: live.upstream, saveStatus, maxBodyBytes, learn, links },
      attempt,
    );
    const done = call
      .run()
      .then(
        ({ outcome, status, note }) => this.#finish(take, asked, outcome, status, note),
        (error) => this.refuse(take, incoming, response, error),
      )
      .finally(() => {
        this.#calls.delete(call);
        take.inFlight.delete(done);
      });
    this.#calls.add(call);
    take.inFlight.add(done);
  }

  #links(upstream: string, { headers, prefix }: Incoming): Links {
    return new Links(upstream, `http://${headers.host}${prefix}`);
  }

  #finish(take: Take, { print, world }: Side, outcome: Outcome, status: number, note?: string): void {
    take.tally.counts[outcome]++;
    const { log } = this.settings;
    if (!log) return;
    const { method, route, path } = print.request;
    const ms = Date.now() - world.now;
    const fields = { outcome, cassette: take.cassette, method, route, path, status, ms };
    const line = `${outcome.padEnd(9)} ${targetOf(print.request)} ${status}  ${duration(ms)}  [${take.cassette}]${note ? `  ${note}` : ''}`;
    log[outcome === 'missed' || outcome === 'failed' || note?.startsWith('not saved') ? 'warn' : 'info'](fields, line);
  }
}
