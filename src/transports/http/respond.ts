import { type ErrorCode, statusOf } from '../../core/error.js';
import type { Outcome, Reply } from '../../core/exchange.js';
import { WeakCache } from '../../core/weak-cache.js';
import type { Dialect } from '../../dialects/dialect.js';
import { bodyBytes } from '../../wire/framer.js';
import type { ReplySink } from '../../wire/reply-sink.js';
import { Reservation } from './capacity.js';

interface PreparedReply {
  headers: string[];
  body: Buffer | string;
}

/** Node sends a string in one piece with the headers, which for a short body is cheaper than a second buffer. */
const LONGEST_INLINED = 4096;
const ready = new WeakCache<Reply, Partial<Record<Outcome, PreparedReply>> & { wasSent?: boolean }>();

function prepare(reply: Reply, outcome: Outcome, method?: string): PreparedReply {
  const bytes = bodyBytes(reply);
  const hasNoBody = reply.status === 204 || reply.status === 304 || method === 'HEAD';
  const length = hasNoBody ? [] : ['content-length', String(bytes.length)];
  const headers = [...Object.entries(reply.headers).flat(), ...length, 'x-reprise', outcome];
  return { headers, body: bytes.length > LONGEST_INLINED ? bytes : bytes.toString('latin1') };
}

/** Sends a reply at once. Its bytes are kept for the next time; long ones only once there has been a next time. */
export function sendReply(response: ReplySink, reply: Reply, outcome: Outcome): void {
  const byOutcome = ready.get(reply, () => ({}));
  let prepared = byOutcome[outcome];
  if (!prepared) {
    prepared = prepare(reply, outcome, response.req.method);
    const isLong = prepared.body.length > LONGEST_INLINED;
    if (!isLong || byOutcome.wasSent) byOutcome[outcome] = prepared;
    byOutcome.wasSent = true;
    // These bytes may be for this client alone, and stay until it has read them.
    if (isLong) Reservation.of(response.req)?.add(prepared.body.length);
  }
  response.writeHead(reply.status, prepared.headers).end(prepared.body, 'latin1');
}

/** Settles once the client has read what was written, or has gone. */
export function drained(response: ReplySink, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      response.off('drain', end).off('close', end);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    response.on('drain', end).on('close', end);
    signal?.addEventListener('abort', end);
    if (signal?.aborted) end();
  });
}

/** An error in the shape that the client's SDK knows. Only an unreachable upstream is worth trying again. */
export function sendError(
  response: ReplySink,
  dialect: Dialect,
  outcome: Outcome,
  code: ErrorCode,
  message: string,
): number {
  const status = statusOf(code, dialect.refusalStatus);
  const { body, headers } = dialect.error(status, code, message);
  const text = JSON.stringify(body);
  response
    .writeHead(status, {
      ...headers,
      ...(code !== 'upstream_failed' && { 'x-should-retry': 'false', 'retry-after-ms': '1' }),
      'content-type': 'application/json',
      'content-length': Buffer.byteLength(text),
      'x-reprise': outcome,
      'x-reprise-error': code,
    })
    .end(text);
  return status;
}
