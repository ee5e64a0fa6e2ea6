// OpenAI's Agents SDKs upload traces by default, on a timer. No test depends on those, so none is recorded or missed.
import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { Call, UpstreamClient } from '../../upstream/client.js';
import { carriesDummyKey } from '../../upstream/routes.js';

export const TRACE_UPLOADS = { route: 'openai', host: 'api.openai.com', path: '/v1/traces/ingest' };

export const isTraceUpload = ({ method, route, rest }: Call): boolean =>
  rest === TRACE_UPLOADS.path && route === TRACE_UPLOADS.route && method === 'POST';

/** `upstream` is given if the mode lets calls go live. */
export async function answerTraceUpload(
  call: Call,
  response: ServerResponse,
  upstream?: UpstreamClient,
): Promise<void> {
  if (!upstream || carriesDummyKey(call)) return void response.writeHead(204, { 'x-reprise': 'faked' }).end();
  const leaving = new AbortController();
  response.on('close', () => leaving.abort());
  try {
    const { status, headers, body } = await upstream.call(call, leaving.signal);
    await pipeline(body, response.writeHead(status, { ...headers, 'x-reprise': 'forwarded' }));
  } catch {
    if (response.headersSent) response.destroy();
    else response.writeHead(502, { 'x-reprise': 'failed' }).end();
  }
}
