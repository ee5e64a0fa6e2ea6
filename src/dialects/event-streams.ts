// Event streams that are fetched by GET. What they send is caused by other requests.
import { isFetch, type Request } from '../core/exchange.js';
import type { Dialect } from './dialect.js';
import { conversationOf } from './kept-state.js';
import { openaiResponses } from './openai-responses/dialect.js';

const RESPONSE_IN_PATH = /\/responses\/([^/]+)(?:\/cancel)?$/;

const responseOf = ({ path }: Request): string | undefined => RESPONSE_IN_PATH.exec(path)?.[1];

/** For `responses.retrieve(id, { stream: true })`, the id. Such a stream is a generation, and has a last event. */
export const streamedResponseOf = (request: Request): string | undefined =>
  request.method === 'GET' && /(?:^|&)stream=true(?:&|$)/i.test(request.query) ? responseOf(request) : undefined;

/** The request's dialect, made to know the last event of its stream. */
export const withStreamEnd = (dialect: Dialect, request: Request): Dialect =>
  streamedResponseOf(request) ? { ...dialect, progress: openaiResponses.progress } : dialect;

/** The session or the response that a request is about. Undefined if its API is not known to name one. */
export const streamSubjectOf = (request: Request): string | undefined => conversationOf(request) ?? responseOf(request);

/** Whether `request` may cause events on `stream`. In an unknown API, any request that changes something may. */
export function mayCause(request: Request, stream: Request): boolean {
  if (isFetch(request.method) || request.route !== stream.route) return false;
  const subject = streamSubjectOf(stream);
  return !subject || subject === streamSubjectOf(request);
}
