import { once } from 'node:events';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { sandbox, startUpstream } from '../support/sandbox.mjs';
import { everythingIn, madeUp } from '../support/secrets.mjs';

const KEY = madeUp('socket');
const jwt = (aud) =>
  `${[{ alg: 'RS256' }, { aud }].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.${KEY}`;
const refuse = (_, response) => response.writeHead(404).end();

// AzureOpenAI takes OPENAI_BASE_URL, and joins a call with no API version.
test.each([
  ['a key in the query', `&api-key=${KEY}`, undefined, 'azure'],
  ['a token in the query', `&Authorization=Bearer+${KEY}`, undefined, 'azure'],
  ['an Entra token', '', jwt('https://shop.azure.example'), 'azure'],
  ["a gateway's token", '', jwt('https://gateway.example'), 'openai'],
  ["OpenAI's key", '', KEY, 'openai'],
])('a socket that joins a call with %s goes only to its own provider', async (_, query, token, route) => {
  const box = await sandbox(refuse);
  const own = await startUpstream(refuse);
  const proxy = await box.open('auto', { upstream: { [route]: own.url } });
  const headers = token && { authorization: `Bearer ${token}` };
  const socket = new WebSocket(`${proxy.url}/openai/v1/realtime?call_id=a${query}`, { headers });
  await Promise.race([once(socket, 'error'), once(socket, 'close')]).catch(() => {});
  await proxy.stop();
  expect([own.seen.length, box.upstream.seen.length]).toEqual([1, 0]);
  expect(everythingIn(box.cwd)).not.toContain(KEY);
});
