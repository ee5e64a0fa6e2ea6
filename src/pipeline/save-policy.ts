import type { Reply } from '../core/exchange.js';
import { at, type Json, listAt, numberAt } from '../core/json.js';
import { isGeneration } from '../dialects/choose.js';
import type { Dialect } from '../dialects/dialect.js';
import type { StreamWatch } from '../dialects/stream-watch.js';
import type { Attempt } from '../take/recorder.js';
import type { Take } from '../take/take.js';
import { eventsOf } from '../wire/event.js';

/** Statuses that tell of the key, the account or the moment, and not of the request. */
export const isTransient = (status: number): boolean =>
  status >= 500 || [401, 402, 403, 408, 409, 429].includes(status);

/** Ids in a reply under which the provider keeps something for a while. */
function serverIds(data: Json | undefined): Json[] {
  const body = at(data, 'response') ?? at(data, 'file') ?? data;
  const holders = [
    body,
    at(body, 'container'),
    at(body, 'message', 'container'),
    ...listAt(body, 'output').filter((item) => at(item, 'type') !== 'message'),
  ];
  return holders.flatMap((holder) =>
    [at(holder, 'id'), holder === body ? at(holder, 'name') : undefined, at(holder, 'uri')].flatMap((id) => id ?? []),
  );
}

function quotesReplayedId(take: Take, { asked }: Attempt): boolean {
  const { path, query, body } = asked.print.request;
  const text = `${path}?${query} ${JSON.stringify(body)}`;
  const replayed = take.index.entries().filter((entry) => take.cursors.usesOf(entry) && entry.world.now < take.start);
  const ids = replayed.flatMap(({ recording }) => eventsOf(recording.reply).flatMap(({ data }) => serverIds(data)));
  return [...new Set(ids)].some((id) => typeof id === 'string' && id.length >= 6 && text.includes(id));
}

/** Why a reply with this status is not an answer worth keeping; undefined if it is. */
export function statusFault(
  status: number,
  take: Take,
  attempt: Attempt,
  hasDummyKey: boolean,
  saveStatus: readonly number[],
): string | undefined {
  if (status < 400) return undefined;
  if (isTransient(status) && !saveStatus.includes(status)) return `status ${status}`;
  if (hasDummyKey && status < 500) return `status ${status} to a call with no real key`;
  if (attempt.old && attempt.old.entry.recording.reply.status < 300)
    return `status ${status} where the old recording succeeded`;
  if (status >= 500 || take.modeOf(attempt.asked.print.request.route) === 'record' || !quotesReplayedId(take, attempt))
    return undefined;
  return `status ${status} to a request that quotes an id from a replayed reply, which may have expired; use --mode record`;
}

/** A server that sends its 200 before it has an answer must report a failure in the body. */
function bodyFault(reply: Reply, dialect: Dialect): string | undefined {
  const { status, framing, frames } = reply;
  const last = status === 200 ? (frames.at(-1) ?? '') : '';
  // Ollama's pulls and pushes.
  if (frames[0]?.startsWith('{"status":') && last.startsWith('{"error":"')) return 'the stream carried an error';
  if (framing !== 'whole') return undefined;
  // DeepSeek and OpenRouter send blank lines while a request waits.
  if (isGeneration(dialect) && last && !last.trim()) return 'the reply had nothing but blank lines';
  const code = last.slice(0, 4096).includes('"error"')
    ? numberAt(eventsOf(reply)[0]?.data, 'error', 'code')
    : undefined;
  return code && code < 600 && isTransient(code) ? `error ${code} inside a 200` : undefined;
}

/** Why a reply that is over is not a whole answer; undefined if it is. `watch` has seen its frames. */
export const replyFault = (reply: Reply, watch: StreamWatch, endedCleanly: boolean): string | undefined =>
  (reply.status < 300 || !endedCleanly ? watch.fault(endedCleanly, reply.framing) : undefined) ??
  bodyFault(reply, watch.dialect);
