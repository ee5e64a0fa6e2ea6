// A running `reprise ui`, and a reader of the viewer's endpoints.
import { vi } from 'vitest';
import { rawRequest } from '../../support/raw-client.mjs';

export const get = (server, path, headers) => rawRequest(`${server.url}/_reprise/${path}`, { method: 'GET', headers });

export async function api(server, endpoint, query = {}) {
  const { status, text } = await get(server, `api/${endpoint}?${new URLSearchParams(query)}`);
  if (status !== 200) throw new Error(`${status} ${JSON.parse(text).error.message}`);
  return JSON.parse(text);
}

/** Retries until `check` stops throwing. */
export const soon = (check) => vi.waitFor(check, { timeout: 10_000, interval: 20 });

export async function startUi(box, args = [], options = {}) {
  const started = box.start(['ui', '--port', '0', ...args], options);
  const url = await soon(() => /http:[/\d.:]+(?=\/_reprise)/.exec(started.output.stdout)[0]);
  return { ...started, url };
}

export const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
export const picture = (url) => ({ type: 'image_url', image_url: { url } });
