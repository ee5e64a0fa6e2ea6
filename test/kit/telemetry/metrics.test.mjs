import { expect, test } from 'vitest';
import { ask, chat, echo } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';
import { scripted } from '../mock-mcp/mcp-clients.mjs';

const get = (proxy, headers) => ask(proxy, undefined, { path: '/metrics', method: 'GET', headers });
async function scrape(proxy) {
  const samples = [...(await get(proxy)).text.matchAll(/^(\w\S*) (\S+)$/gm)];
  return Object.fromEntries(samples.map(([, name, value]) => [name.replaceAll('"', ''), Number(value)]));
}

test('the first scrape has everything since the start', async () => {
  const box = await sandbox(echo);
  await ask(await box.open('auto'), chat('Hi'));
  const proxy = await box.open('auto', { routeMode: { groq: 'replay' } });
  for (const text of ['Hi', 'One', 'Two']) await ask(proxy, chat(text));
  await ask(proxy, chat('Hi'), { path: '/groq/v1/chat/completions' });
  box.upstream.answer = (_, response) => response.destroy();
  await ask(proxy, chat('Three'));
  const samples = await scrape(proxy);
  expect(samples).toMatchObject({
    'reprise_exchanges_total{route=openai,outcome=replayed}': 1,
    'reprise_exchanges_total{route=openai,outcome=recorded}': 2,
    'reprise_exchanges_total{route=openai,outcome=failed}': 1,
    'reprise_exchanges_total{route=openai,outcome=missed}': 0,
    'reprise_exchanges_total{route=groq,outcome=missed}': 1,
    'reprise_exchange_duration_seconds_bucket{route=openai,outcome=recorded,le=300}': 2,
    'reprise_exchange_duration_seconds_count{route=openai,outcome=recorded}': 2,
    'reprise_tokens_total{route=openai,outcome=recorded,type=input}': 22,
    'reprise_tokens_total{route=openai,outcome=replayed,type=output}': 7,
    reprise_open_takes: 1,
  });
  expect(samples.process_resident_memory_bytes).toBeGreaterThan(1e6);
});

test('an MCP server has a route of its own', async () => {
  const { proxy, call } = await scripted({ tools: { echo: { text: 'Hello.' } } });
  const name = 'reprise_exchanges_total{route=mcp/shop,outcome=faked}';
  const before = (await scrape(proxy))[name];
  await call('echo');
  expect((await scrape(proxy))[name]).toBe(before + 1);
});

test('made-up routes share one label past the first 50, and a secret is never one', async () => {
  const secret = 'hunter2-very-secret-value';
  const proxy = await (await sandbox(echo)).open('replay', { env: { SHOP_API_KEY: secret } });
  for (const route of [secret, ...Array.from({ length: 60 }, (_, index) => `r${index}`), 'openai'])
    await ask(proxy, {}, { path: `/${route}/x` });
  const missed = Object.entries(await scrape(proxy)).filter(([name]) => /exchanges_total.*missed/.test(name));
  expect(missed).toHaveLength(52);
  expect(Object.fromEntries(missed)).toMatchObject({
    'reprise_exchanges_total{route=_other,outcome=missed}': 11,
    'reprise_exchanges_total{route=openai,outcome=missed}': 1,
  });
});

test('a web page is refused, and beyond loopback it takes the token', async () => {
  const box = await sandbox(echo);
  expect((await get(await box.open('replay'), { origin: 'http://example.test' })).status).toBe(403);
  const proxy = await box.open('replay', { host: '0.0.0.0', env: { REPRISE_TOKEN: 'a-long-enough-token' } });
  expect((await get(proxy)).status).toBe(403);
  expect((await get(proxy, { authorization: 'Bearer a-long-enough-token' })).status).toBe(200);
});
