import { expect, test } from 'vitest';
import { ask, sendJson } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

const get = (proxy, path) => ask(proxy, undefined, { method: 'GET', path });

test.each([
  ['', 'location', 'UPSTREAM/v1/jobs/a?b=1', 'ROUTE/v1/jobs/a?b=1'],
  ['', 'x-goog-upload-url', 'UPSTREAM/upload/a', 'ROUTE/upload/a'],
  ['', 'operation-location', '/v1/jobs/a', 'ROUTE/v1/jobs/a'],
  ['', 'location', 'http://elsewhere.invalid/a', 'http://elsewhere.invalid/a'],
  ['/gateway/v1', 'location', '/gateway/v1/jobs/a', 'ROUTE/v1/jobs/a'],
  ['/v1', 'location', 'UPSTREAM/download/a', 'UPSTREAM/download/a'],
  ['/gateway', 'location', '/download/a', 'UPSTREAM/download/a'],
])('with the upstream at "%s", %s %s becomes %s', async (base, name, link, led) => {
  const box = await sandbox((_, response) =>
    sendJson(response, {}, 202, { [name]: link.replace('UPSTREAM', box.upstream.url) }),
  );
  const env = { REPRISE_UPSTREAM: `${box.env.REPRISE_UPSTREAM},jobs=${box.upstream.url}${base}` };
  for (const mode of ['auto', 'replay']) {
    const proxy = await box.open(mode, { env });
    const expected = led.replace('UPSTREAM', box.upstream.url).replace('ROUTE', `${proxy.url}/c/mine/jobs`);
    expect((await get(proxy, '/c/mine/jobs/v1/jobs')).headers[name]).toBe(expected);
  }
});

test("a batch's results are fetched through the proxy, and an identifier keeps its URL", async () => {
  const batch = '/v1/messages/batches/a';
  const box = await sandbox(({ url }, response) => {
    const body = { results_url: `${box.upstream.url}${batch}/results`, uri: `${box.upstream.url}/files/a` };
    sendJson(response, url === batch ? body : '{"custom_id":"1"}\n');
  });
  for (const [mode, outcome] of Object.entries({ auto: 'recorded', replay: 'replayed' })) {
    const { json } = await get(await box.open(mode), `/anthropic${batch}`);
    expect(json.uri).toBe(`${box.upstream.url}/files/a`);
    expect(await get({ url: json.results_url }, '')).toMatchObject({ outcome, text: '{"custom_id":"1"}\n' });
  }
});

test("a batch's results at another origin keep their URL", async () => {
  const text = '{"results_url":"https://api.example/v1/messages/batches/a/results"}';
  const box = await sandbox((_, response) => sendJson(response, text));
  for (const mode of ['auto', 'replay'])
    expect((await get(await box.open(mode), '/anthropic/v1/messages/batches/a')).text).toBe(text);
});

test('a batch reply that is not UTF-8 reaches the client as it came', async () => {
  const page = Buffer.from('Accès refusé', 'latin1');
  const box = await sandbox((_, response) => response.writeHead(404, { 'content-type': 'text/plain' }).end(page));
  for (const mode of ['auto', 'replay'])
    expect((await get(await box.open(mode), '/anthropic/v1/messages/batches/b1')).bytes).toEqual(page);
});
