// Whether a reply's body is an answer. A VPN's login page and a server that has sent its 200 too early both say 200.

import type { Reply, Request } from '../../core/exchange.js';
import { at, isObject, type Json, listAt, numberAt, textAt, tryParse } from '../../core/json.js';
import { isGeneration } from '../../dialects/choose.js';
import { errorIn } from '../../dialects/failure.js';
import type { StreamWatch } from '../../dialects/stream-watch.js';
import { hasBrokenOff } from '../../dialects/vercel-gateway/dialect.js';
import { isModelApi, withParsedBody } from '../../trajectory/model-api.js';
import { eventsOf } from '../../wire/event.js';

/** Statuses that tell of the key, the account or the moment, and not of the request. Groq's 498 is for no capacity. */
export const isTransient = (status: number): boolean =>
  status >= 498 || [401, 402, 403, 407, 408, 409, 425, 429].includes(status);

/** A stored file may hold anything. */
const DOWNLOAD = /(?:\/content|\/results|:download)$/;
const WEB_PAGE = /^\s*<(?:!doctype|!--|\?xml|html|head|body|meta|script|title|h1|div|center|p>|a )/i;
/** Bedrock gives an image in place of JSON to a client that asks for one. */
const MEDIA = /^(?:image|audio|video)\//;
const ERROR_FIELD = /^(?:errors?|message|msg|detail|code|status|status_?code|success|type|request_?id)$/i;

/** True where the body is the API's own, and so is JSON or a stream unless it is media or a transcript. */
export const speaksModelApi = (request: Request): boolean =>
  isModelApi(withParsedBody(request)) && !DOWNLOAD.test(request.path);

export const isWebPage = ({ frames }: Pick<Reply, 'frames'>): boolean => WEB_PAGE.test(frames[0] ?? '');

/** Undefined for a stream. A gateway may label a JSON error as the stream that was asked for. */
function wholeText({ framing, frames }: Reply): string | undefined {
  const isWhole = framing === 'whole' || (framing === 'sse' && frames[0]?.startsWith('{'));
  return isWhole ? frames.join('').trim() : undefined;
}

/** The body of an unstreamed reply, or the last event of a stream that has an error. */
export const failureIn = (reply: Reply): Json | undefined =>
  tryParse(wholeText(reply) ?? '') ??
  eventsOf(reply).findLast(({ data }) => errorIn(data) || at(data, 'type') === 'error')?.data;

/** A stream with the wrong content type is not cut into frames, but ends in a whole line. */
function endsLikeStream(text: string): boolean {
  const last = text.slice(text.lastIndexOf('\n') + 1).replace(/^data: ?/, '');
  return last === '[DONE]' || (last.startsWith('{') && tryParse(last) !== undefined);
}

function hasFailed(body: Json): boolean {
  const finish = textAt(body, 'choices', 0, 'finish_reason') ?? textAt(body, 'finish_reason') ?? '';
  return (
    !!errorIn(body) ||
    at(body, 'status') === 'failed' ||
    hasBrokenOff(body) ||
    at(body, 'object') === 'error' ||
    /^(?:error|insufficient_system_resource)$/i.test(finish) ||
    // MiniMax.
    !!numberAt(body, 'base_resp', 'status_code')
  );
}

const hasOnlyErrorFields = (body: Json): boolean =>
  isObject(body) && Object.keys(body).every((key) => ERROR_FIELD.test(key));

function generationFault(body: Json): string | undefined {
  if (hasFailed(body)) return 'a failure inside a 200';
  if (at(body, 'status') === 'cancelled' && /^(?:response|interaction)$/.test(textAt(body, 'object') ?? ''))
    return 'it was cancelled';
  const hasNoChoice = at(body, 'choices') !== undefined && !listAt(body, 'choices').length;
  // Cohere's and Ollama's answer is an object under `message`.
  const isBare = hasOnlyErrorFields(body) && !isObject(at(body, 'message'));
  return typeof body !== 'object' || !Object.keys(body ?? {}).length || hasNoChoice || isBare
    ? 'the reply had no answer in it'
    : undefined;
}

function modelApiFault(reply: Reply, { request, dialect }: StreamWatch): string | undefined {
  const text = wholeText(reply);
  if (isWebPage(reply)) return 'the reply was a web page';
  const type = reply.headers['content-type'] ?? '';
  if (text === undefined || reply.headers['content-encoding'] || MEDIA.test(type)) return undefined;
  const body = tryParse(text);
  if (isGeneration(dialect) || /embed(?:dings|Contents?)?$/i.test(request.path)) {
    // DeepSeek and OpenRouter send blank lines while a request waits.
    if (!text) return 'the reply was empty';
    if (body !== undefined) return generationFault(body);
  } else if (body !== undefined)
    return errorIn(body) && hasOnlyErrorFields(body) ? 'a failure inside a 200' : undefined;
  else if (!text || !type.includes('json')) return undefined;
  return endsLikeStream(text) ? undefined : 'the reply was not whole JSON';
}

function bodyFault(reply: Reply, watch: StreamWatch): string | undefined {
  const { status, framing, frames } = reply;
  const last = frames.at(-1) ?? '';
  // Ollama's pulls and pushes.
  if (frames[0]?.startsWith('{"status":') && last.startsWith('{"error":"')) return 'the stream carried an error';
  const mayHaveError = status === 200 && framing === 'whole' && last.slice(0, 4096).includes('"error"');
  const code = mayHaveError ? numberAt(eventsOf(reply)[0]?.data, 'error', 'code') : undefined;
  if (code && code < 600 && isTransient(code)) return `error ${code} inside a 200`;
  return speaksModelApi(watch.request) ? modelApiFault(reply, watch) : undefined;
}

/** Why a reply that is over is not a whole answer; undefined if it is. `watch` has seen its frames. */
export function replyFault(reply: Reply, watch: StreamWatch, endedCleanly: boolean): string | undefined {
  if (reply.status >= 300) return endedCleanly ? undefined : 'the reply broke off';
  return watch.fault(endedCleanly, reply.framing) ?? bodyFault(reply, watch);
}
