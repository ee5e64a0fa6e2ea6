import { expect, test } from 'vitest';
import { ask, sendJson } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

const get = (proxy, path, headers, method = 'GET') => ask(proxy, undefined, { method, path, headers });

test('a client pages through a list by its links, and reaches the last page on replay too', async () => {
  const box = await sandbox(({ url }, response) => {
    const link = [`<${box.upstream.url}/v1/items?page=2>; rel="next"`, '<http://elsewhere.invalid/a>; rel="help"'];
    sendJson(response, [url], 200, url.endsWith('2') ? {} : { link, 'x-total-count': '2', 'x-next-page': '2' });
  });
  for (const [mode, outcome] of Object.entries({ auto: 'recorded', replay: 'replayed' })) {
    const proxy = await box.open(mode);
    const { headers } = await get(proxy, '/openai/v1/items');
    const next = `${proxy.url}/openai/v1/items?page=2`;
    expect(headers).toMatchObject({ 'x-total-count': '2', 'x-next-page': '2' });
    expect(headers.link).toBe(`<${next}>; rel="next",<http://elsewhere.invalid/a>; rel="help"`);
    expect(await get({ url: next }, '')).toMatchObject({ outcome, json: ['/v1/items?page=2'] });
  }
});

test('a 304 answers only a client that has the thing, also after the tag alone has changed', async () => {
  let etag;
  const box = await sandbox(({ headers }, response) =>
    headers['if-none-match'] === etag ? response.writeHead(304).end() : sendJson(response, {}, 200, { etag }),
  );
  for (const [mode, tag] of Object.entries({ auto: '"a"', record: '"b"', replay: '"b"' })) {
    etag = tag;
    const proxy = await box.open(mode);
    const { headers } = await get(proxy, '/openai/v1/thing');
    expect(headers.etag).toBe(tag);
    expect((await get(proxy, '/openai/v1/thing', { 'if-none-match': tag })).status).toBe(304);
    await proxy.stop();
  }
  const proxy = await box.open('replay');
  await get(proxy, '/openai/v1/thing');
  expect((await get(proxy, '/openai/v1/thing')).outcome).toBe('missed');
});

test('a HEAD tells the length of what a GET would bring', async () => {
  const box = await sandbox((_, response) => response.writeHead(200, { 'content-length': 1234 }).end());
  for (const [mode, outcome] of Object.entries({ auto: 'recorded', replay: 'replayed' })) {
    const { headers } = await get(await box.open(mode), '/openai/v1/file', {}, 'HEAD');
    expect(headers).toMatchObject({ 'x-reprise': outcome, 'content-length': '1234' });
  }
});

test.each([
  ['accept', 'application/vnd.github+json', 'application/vnd.github.diff', 'missed'],
  ['accept', 'application/json', '*/*', 'replayed'],
  ['x-github-api-version', '2022-11-28', '2026-03-10', 'missed'],
  ['stripe-version', '2024-06-20', '2025-03-31', 'missed'],
])('a GET recorded with %s: %s and sent with %s is %s', async (name, recorded, present, outcome) => {
  const box = await sandbox((_, response) => sendJson(response, {}));
  await get(await box.open('auto'), '/openai/v1/pulls/1', { [name]: recorded });
  expect((await get(await box.open('replay'), '/openai/v1/pulls/1', { [name]: present })).outcome).toBe(outcome);
});

test("a generation's entity tag is not stored, since it changes with each id", async () => {
  const box = await sandbox((_, response) => sendJson(response, {}, 200, { etag: 'W/"a"' }));
  await ask(await box.open('auto'), {});
  expect((await ask(await box.open('replay'), {})).headers.etag).toBeUndefined();
});

test('two queries in Latin-1 are told apart', async () => {
  const box = await sandbox((_, response) => sendJson(response, {}));
  await get(await box.open('auto'), '/openai/v1/words?q=pr%E9s');
  const proxy = await box.open('replay');
  expect((await get(proxy, '/openai/v1/words?q=pr%E8s')).outcome).toBe('missed');
  expect((await get(proxy, '/openai/v1/words?q=pr%E9s')).outcome).toBe('replayed');
});
