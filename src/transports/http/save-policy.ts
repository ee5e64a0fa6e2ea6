import type { Reply } from '../../core/exchange.js';
import { at, type Json, listAt, numberAt, tryParse } from '../../core/json.js';
import { isGeneration } from '../../dialects/choose.js';
import { errorIn, isAboutAccount, isRefusal } from '../../dialects/failure.js';
import type { StreamWatch } from '../../dialects/stream-watch.js';
import type { Attempt } from '../../take/recorder.js';
import type { Take } from '../../take/take.js';
import { eventsOf } from '../../wire/event.js';
import { failureIn, isTransient, isWebPage, replyFault, speaksModelApi } from './reply-fault.js';

/** A call whose reply may be saved. */
export interface SaveCandidate {
  take: Take;
  attempt: Attempt;
  hasDummyKey: boolean;
  saveStatus: readonly number[];
}

type Head = Pick<Reply, 'status' | 'frames'> & { headers: Record<string, unknown> };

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

function replacesSuccess({ old }: Attempt): boolean {
  const reply = old?.entry.recording.reply;
  return !!reply && reply.status < 300 && !errorIn(failureIn(reply));
}

/** Why a reply with a status from 300 up is not worth keeping; undefined if it is. */
export function statusFault(candidate: SaveCandidate, { status, headers, frames }: Head): string | undefined {
  const { take, attempt, hasDummyKey, saveStatus } = candidate;
  const { request, dialect } = attempt.asked.print;
  if (status < 300) return undefined;
  const isModels = speaksModelApi(request);
  // These turn a POST into a GET, which no model answers.
  if (status < 400)
    return status <= 303 && isModels && isGeneration(dialect) ? `status ${status}, as to a login page` : undefined;
  const body = isModels ? (tryParse(frames.join('')) ?? frames.join('')) : undefined;
  const isPage = isModels && isWebPage({ frames });
  const isRefused = !isPage && isRefusal(body);
  if (!isRefused && !saveStatus.includes(status)) {
    if (isTransient(status)) return `status ${status}`;
    if (isPage) return `status ${status} with a web page`;
    if (isModels && isAboutAccount(body, String(headers['x-amzn-errortype'] ?? '')))
      return `status ${status} about the key or the bill`;
  }
  if (hasDummyKey && status < 500 && !isRefused) return `status ${status} to a call with no real key`;
  if (replacesSuccess(attempt)) return `status ${status} where the old recording succeeded`;
  if (status >= 500 || isRefused || take.modeOf(request.route) === 'record' || !quotesReplayedId(take, attempt))
    return undefined;
  return `status ${status} to a request that quotes an id from a replayed reply, which may have expired; use --mode record`;
}

/** OpenRouter gives the status that it would have sent as the error's code. */
function blamesRequest(failure: Json | undefined): boolean {
  const code = numberAt(errorIn(failure), 'code') ?? 0;
  return isRefusal(failure) || (code >= 400 && !isTransient(code) && !isAboutAccount(failure));
}

/** Why a reply that has passed `statusFault` and is over is not worth keeping; undefined if it is. */
export function endFault(
  attempt: Attempt,
  reply: Reply,
  watch: StreamWatch,
  endedCleanly: boolean,
): string | undefined {
  const fault = replyFault(reply, watch, endedCleanly);
  if (!fault) return undefined;
  const isRefused = reply.framing === 'whole' ? endedCleanly && blamesRequest(failureIn(reply)) : watch.isRefused;
  if (!isRefused) return fault;
  return replacesSuccess(attempt) ? 'a refusal where the old recording succeeded' : undefined;
}
