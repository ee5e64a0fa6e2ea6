import { asRepriseError, type ErrorCode } from '../core/error.js';
import { MCP, type Outcome, type Reply, targetOf } from '../core/exchange.js';
import type { Log } from '../core/log.js';
import { duration } from '../core/text.js';
import type { Side } from '../match/comparison.js';
import type { Miss } from '../take/diagnosis.js';
import { missLine } from '../take/miss-text.js';
import type { Take } from '../take/take.js';
import type { Cause } from '../take/tally.js';

/** The client sees these and may recover. Any other error fails the run, because agents swallow errors. */
const LEFT_TO_THE_CLIENT: ErrorCode[] = ['upstream_failed', 'dummy_key'];

/** Where every exchange ends: it is counted in its take, and logged. */
export class Outcomes {
  constructor(
    private readonly log?: Log,
    /** Called for the first miss of each cause. */
    private readonly onCause?: (cause: Cause) => void,
  ) {}

  /** `end` is the reply, or the status of our own error. */
  finish(take: Take, { print, world }: Side, outcome: Outcome, end: Reply | number, note?: string): void {
    take.tally.counts[outcome]++;
    if (!this.log && !take.isWatched) return;
    const { method, route, path } = print.request;
    const [reply, status] = typeof end === 'number' ? [undefined, end] : [end, end.status];
    const ms = Date.now() - world.now;
    take.note({ outcome, request: print.request, reply, status, startedAt: world.now, ms });
    if (!this.log) return;
    const fields = { outcome, cassette: take.cassette, method, route, path, status, ms };
    const target = method === MCP ? targetOf(print.request) : `${targetOf(print.request)} ${status}`;
    const line = `${outcome.padEnd(9)} ${target}  ${duration(ms)}  [${take.cassette}]${note ? `  ${note}` : ''}`;
    const isTrouble = outcome === 'missed' || outcome === 'failed' || note?.startsWith('not saved');
    this.log[isTrouble ? 'warn' : 'info'](fields, line);
  }

  /** `answer` tells the client, and gives the status that it used. */
  miss(take: Take, asked: Side, miss: Miss, answer: (message: string) => number): void {
    const cause = take.miss(miss);
    this.finish(take, asked, 'missed', answer(missLine(miss)), `cause ${cause.number}`);
    if (cause.count === 1) this.onCause?.(cause);
  }

  /** For an error of our own. */
  fail(
    take: Take,
    route: string,
    target: string,
    error: unknown,
    answer: (code: ErrorCode, message: string) => number,
  ): void {
    const { code, message: raw } = asRepriseError(error);
    const message = take.redactor.text(raw);
    if (!LEFT_TO_THE_CLIENT.includes(code)) take.tally.error(message);
    const status = answer(code, `Reprise: ${message}`);
    take.tally.counts.failed++;
    const fields = { outcome: 'failed', cassette: take.cassette, route, status, code };
    this.log?.error(fields, `failed    ${take.redactor.text(target)}: ${message}`);
  }
}
