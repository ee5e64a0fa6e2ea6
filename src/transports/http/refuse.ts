import { asRepriseError, type ErrorCode } from '../../core/error.js';
import { withoutQuery } from '../../core/query.js';
import { traceIn } from '../../core/trace-context.js';
import { dialectOf } from '../../dialects/choose.js';
import type { Side } from '../../match/comparison.js';
import type { Take } from '../../take/take.js';
import type { ReplySink } from '../../wire/reply-sink.js';
import type { Outcomes } from '../outcomes.js';
import type { Incoming } from './incoming.js';
import { sendError } from './respond.js';

type Target = Pick<Incoming, 'method' | 'route' | 'rest'> & Partial<Incoming>;

/** Gives the status that was sent, or 0 if it was too late for one. */
function send(response: ReplySink, { method, route, rest }: Target, code: ErrorCode, message: string): number {
  if (!response.headersSent)
    return sendError(response, dialectOf({ method, route, path: withoutQuery(rest) }), 'failed', code, message);
  response.destroy();
  return 0;
}

/** Answers with an error of our own, and counts it. `asked` is given if the request has been read. */
export function refuse(
  outcomes: Outcomes,
  take: Take,
  target: Target,
  response: ReplySink,
  error: unknown,
  asked?: Side,
): void {
  const { method, route, rest, headers } = target;
  const unread = { method, route, path: withoutQuery(rest), trace: traceIn(headers) };
  outcomes.fail(take, asked ?? unread, error, (code, message) => send(response, target, code, message));
}

/** For an exchange that has been counted already. */
export function sendRefusal(response: ReplySink, target: Target, error: unknown): void {
  const { code, message } = asRepriseError(error);
  send(response, target, code, `Reprise: ${message}`);
}
