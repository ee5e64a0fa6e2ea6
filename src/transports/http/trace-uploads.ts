// OpenAI's Agents SDKs upload traces by default, on a timer. No test depends on those, so none is recorded or missed.

import { buffer } from 'node:stream/consumers';
import type { UpstreamClient } from '../../upstream/client.js';
import { carriesDummyKey } from '../../upstream/routes.js';
import type { ReplySink } from '../../wire/reply-sink.js';
import { callOf, type Incoming } from './incoming.js';

export const TRACE_UPLOADS = { route: 'openai', host: 'api.openai.com', path: '/v1/traces/ingest' };

export const isTraceUpload = ({ method, route, rest }: Incoming): boolean =>
  rest === TRACE_UPLOADS.path && route === TRACE_UPLOADS.route && method === 'POST';

/** `upstream` is given if the mode lets calls go live. */
export async function answerTraceUpload(
  incoming: Incoming,
  response: ReplySink,
  upstream?: UpstreamClient,
): Promise<void> {
  const call = callOf(incoming);
  if (!upstream || carriesDummyKey(call)) return void response.writeHead(204, { 'x-reprise': 'faked' }).end();
  const leaving = new AbortController();
  response.on('close', () => leaving.abort());
  try {
    const { status, headers, body } = await upstream.call(call, leaving.signal);
    const bytes = await buffer(body);
    response.writeHead(status, { ...headers, 'x-reprise': 'forwarded' }).end(bytes);
  } catch {
    response.writeHead(502, { 'x-reprise': 'failed' }).end();
  }
}
