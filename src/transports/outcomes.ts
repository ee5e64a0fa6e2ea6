import { asRepriseError, type ErrorCode } from '../core/error.js';
import { type Exchange, MCP, type Outcome, type Reply, type Request, SOCKET, targetOf } from '../core/exchange.js';
import type { Log } from '../core/log.js';
import { totalOf, type Usage } from '../core/step.js';
import { duration } from '../core/text.js';
import type { TraceContext } from '../core/trace-context.js';
import { missedRequestOf } from '../diagnose/mended.js';
import { missLine } from '../diagnose/miss-text.js';
import { answerOf } from '../dialects/conversation.js';
import type { Side } from '../match/comparison.js';
import type { Scan } from '../match/fingerprint.js';
import type { Match } from '../take/cursors.js';
import type { Miss } from '../take/miss.js';
import type { Take } from '../take/take.js';
import type { Cause } from '../take/tally.js';
import type { Meter } from './meter.js';

/** The client sees these and may recover. Any other error fails the run, because agents swallow errors. */
const LEFT_TO_THE_CLIENT: ErrorCode[] = ['upstream_failed', 'dummy_key'];

/** What is known of a request that failed before it was read. */
export interface Unread extends Pick<Request, 'method' | 'route' | 'path'> {
  trace?: TraceContext;
}

type Delivery = Pick<Exchange, 'isCut' | 'retryOf'>;

const requestOf = ({ redactor }: Take, { method, route, path }: Unread): Request =>
  redactor.request({ method, route, path, query: '', headers: {}, form: 'none', body: null });

/** Where every exchange ends: it is counted, told to the watchers, and logged. */
export class Outcomes {
  constructor(
    private readonly meter: Meter,
    private readonly log?: Log,
    /** Called for the first miss of each cause. */
    private readonly onCause?: (cause: Cause) => void,
  ) {}

  replayed(take: Take, asked: Side<Scan>, reply: Reply, { entry }: Match): void {
    this.#count(take, asked, 'replayed', reply, Date.now() - asked.world.now, entry.recording.tokens);
  }

  /** `end` is the reply, or the status of our own error. */
  finish(take: Take, asked: Side, outcome: Outcome, end: Reply | number, note?: string, delivery?: Delivery): void {
    const { request } = asked.print;
    const live = (outcome === 'recorded' || outcome === 'forwarded') && typeof end !== 'number' ? end : undefined;
    const isChannel = request.method === MCP || request.method === SOCKET;
    // A channel's message is counted when it is saved, which may be long after its reply.
    const ms = live && isChannel ? (live.times.at(-1) ?? 0) : Date.now() - asked.world.now;
    const usage = live && request.method !== MCP ? answerOf({ request, reply: live }).usage : undefined;
    take.tally.liveTokens += totalOf(usage);
    this.#count(take, asked, outcome, end, ms, usage, { note, ...delivery });
  }

  #count(
    take: Take,
    { print, world, trace }: Side<Scan>,
    outcome: Outcome,
    end: Reply | number,
    ms: number,
    usage?: Usage,
    remarks?: Pick<Exchange, 'note' | 'cause' | 'error'> & Delivery,
  ): void {
    take.tally.counts[outcome]++;
    this.meter.series(print.request, outcome, take.redactor).add(ms, usage);
    if (!this.log && !take.isWatched) return;
    const { method, route, path } = print.request;
    const [reply, status] = typeof end === 'number' ? [undefined, end] : [end, end.status];
    take.note({ outcome, request: print.request, reply, status, startedAt: world.now, ms, trace, ...remarks });
    if (!this.log) return;
    const note = remarks?.note;
    const fields = { outcome, cassette: take.cassette, method, route, path, status, ms };
    const target = method === MCP ? targetOf(print.request) : `${targetOf(print.request)} ${status}`;
    const line = `${outcome.padEnd(9)} ${target}  ${duration(ms)}  [${take.cassette}]${note ? `  ${note}` : ''}`;
    const isTrouble = outcome === 'missed' || outcome === 'failed' || note?.startsWith('not saved');
    this.log[isTrouble ? 'warn' : 'info'](fields, line);
  }

  /** `answer` tells the client, and gives the status that it used. */
  miss(take: Take, asked: Side, miss: Miss, answer: (message: string) => number): void {
    const cause = take.miss({ ...miss, request: missedRequestOf(take, asked, miss) });
    const error = missLine(miss);
    const status = answer(error);
    const remarks = { note: `cause ${cause.id}`, cause: cause.id, error };
    this.#count(take, asked, 'missed', status, Date.now() - asked.world.now, undefined, remarks);
    if (cause.count === 1) this.onCause?.(cause);
  }

  /** For an error of our own. */
  fail(take: Take, asked: Side | Unread, error: unknown, answer: (code: ErrorCode, message: string) => number): void {
    const { code, message: raw } = asRepriseError(error);
    const message = take.redactor.text(raw);
    if (!LEFT_TO_THE_CLIENT.includes(code)) take.tally.error(message);
    const told = `Reprise: ${message}`;
    const status = answer(code, told);
    take.tally.counts.failed++;
    const [request, startedAt] =
      'print' in asked ? [asked.print.request, asked.world.now] : [requestOf(take, asked), Date.now()];
    const ms = Date.now() - startedAt;
    this.meter.series(request, 'failed', take.redactor).add(ms);
    // The watchers are told directly, as the journal holds only what has a place in a trajectory.
    const exchange = {
      outcome: 'failed',
      request,
      status,
      startedAt,
      ms,
      code,
      error: told,
      trace: asked.trace,
    } as const;
    take.announce(exchange);
    const target = targetOf({ ...request, query: '' });
    const fields = { outcome: 'failed', cassette: take.cassette, route: request.route, status, code };
    this.log?.error(fields, `failed    ${take.redactor.text(target)}: ${message}`);
  }
}
