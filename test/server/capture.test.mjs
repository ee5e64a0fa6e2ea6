import { expect, test } from 'vitest';
import { ControlClient } from '../../src/testing/client.ts';
import { Addresses, nameUpstream } from '../../src/upstream/addresses.ts';
import { Sites } from '../../src/upstream/sites.ts';
import { ask, chat, echo, sendJson } from '../support/chat.mjs';
import { sandbox, startUpstream } from '../support/sandbox.mjs';

async function takeOf(proxy, options) {
  const take = await new ControlClient(proxy.url).open({ cassette: 'one', ...options });
  const send = (url, body, rest) =>
    ask({ url: `${take.capture.url}/${take.id}/` }, body, { path: url.replace('://', '/'), ...rest });
  return Object.assign(take, { send });
}

test.each([
  ['api.openai.com:443/v1/models', true],
  ['api.openai.com.example.test:443/v1/models', false],
  ['apixopenai.com:443/v1/models', false],
  ['api.openai.com:8443/v1/models', false],
  ['bedrock-runtime.eu-west-3.amazonaws.com:443/model/m/converse', true],
  ['s3.eu-west-3.amazonaws.com:443/bucket', false],
  ['gateway.test:443/llm/chat/completions', true],
  ['gateway.test:443/llmx', false],
  ['localhost:11434/api/chat', true],
  ['localhost:3000/api/chat', false],
  ['127.0.0.1:4566/model/m/converse', true],
  ['127.0.0.1:4566/my-bucket/key', false],
  ['api.stripe.com:443/v1/charges', true],
  ['files.stripe.com:443/v1/files', false],
  ['eu.search.test:443/q', true],
  ['search.test:443/q', false],
  ['live.search.test:443/q', false],
])('whether %s is captured: %s', (url, expected) => {
  const upstreams = {
    openai: { url: 'https://gateway.test/llm', sdkSuffix: '/v1' },
    bedrock: { url: 'http://localhost:4566', sdkSuffix: '', paths: '/model/' },
  };
  const sites = new Sites(upstreams, { hosts: ['api.stripe.com', '*.search.test'], allowHost: ['live.search.test'] });
  expect(new RegExp(sites.pattern()).test(url)).toBe(expected);
  expect(!!sites.find(new URL(`https://${url}`), 'POST', {})).toBe(expected);
});

test('"*" is every host but this machine and the allowed ones, and `routes` leaves the other routes out', () => {
  const captures = (options, routes) => (url) => new RegExp(new Sites({}, options).pattern(routes)).test(url);
  const urls = ['a.test:443/', 'b.test:443/', 'localhost:3000/', '[::1]:80/', 'api.anthropic.com:443/v1/messages'];
  expect(urls.map(captures({ hosts: ['*'], allowHost: ['b.test'] }))).toEqual([true, false, false, false, true]);
  expect(urls.map(captures({}, ['openai']))).toEqual([false, false, false, false, false]);
});

test('a key goes only to the host that its client named, unless the user gave the route an upstream', () => {
  const liveOrigin = (upstreams, text) => {
    const [url, headers] = [new URL(text), {}];
    const { route, rest, named } = new Sites(upstreams).find(url, 'POST', headers);
    if (named) nameUpstream(headers, route, named);
    return new Addresses(upstreams, {}).url(route, { rest, headers }).origin;
  };
  const [openai, gateway] = ['https://api.openai.com', 'https://gateway.test'];
  const [paris, ohio] = ['eu-west-3', 'us-east-2'].map((region) => `https://bedrock-runtime.${region}.amazonaws.com`);
  expect(liveOrigin({ openai: { url: gateway, sdkSuffix: '/v1' } }, openai)).toBe(openai);
  expect(liveOrigin({ openai: { url: gateway, sdkSuffix: '/v1' } }, gateway)).toBe(gateway);
  expect(liveOrigin({ openai: { url: gateway } }, openai)).toBe(gateway);
  expect(liveOrigin({}, paris)).toBe(paris);
  expect(liveOrigin({ bedrock: { url: ohio } }, paris)).toBe(paris);
  expect(liveOrigin({ bedrock: { url: gateway } }, paris)).toBe(gateway);
  expect(liveOrigin({}, 'https://shop.openai.azure.com')).toBe('https://shop.openai.azure.com');
});

test("a gateway that serves several routes gives each call its own provider's route", () => {
  const sites = new Sites({
    openai: { url: 'https://gateway.test/v1', sdkSuffix: '/v1' },
    anthropic: { url: 'https://gateway.test', sdkSuffix: '' },
  });
  const routeOf = (path) => sites.find(new URL(`https://gateway.test${path}`), 'POST', {}).route;
  expect(['/v1/messages', '/v1/responses'].map(routeOf)).toEqual(['anthropic', 'openai']);
});

test("a listed host is recorded under its own name, and only the run's secret can name one", async () => {
  const box = await sandbox(echo);
  const [shop, other] = [await startUpstream(echo), await startUpstream(echo)];
  const { host } = new URL(shop.url);
  for (const [mode, outcome] of Object.entries({ auto: 'recorded', replay: 'replayed' })) {
    const proxy = await box.open(mode, { hosts: [host] });
    const take = await takeOf(proxy);
    expect((await take.send(`${shop.url}/v1/charges?x=1`, chat('Pay'))).outcome).toBe(outcome);
    const paths = [
      `/_capture/${'0'.repeat(32)}/${take.id}/http/${host}/v1/charges`,
      `/t/${take.id}/${host}/v1/charges`,
    ];
    for (const path of paths) expect((await ask(proxy, chat('Pay'), { path })).outcome).toBe('failed');
    expect((await take.send(`${other.url}/v1/charges`, chat('Pay'))).status).toBe(403);
    expect((await take.close()).errors).toEqual([expect.stringContaining('was refused')]);
  }
  expect([shop.seen.map(({ url }) => url), other.seen]).toEqual([['/v1/charges?x=1'], []]);
  expect(Object.values(box.files())).toEqual([expect.stringContaining(`"route": "${host}"`)]);
});

test('a trace upload is neither recorded nor missed, and goes live only with a real key', async () => {
  const box = await sandbox((_, response) => sendJson(response, {}));
  const upload = async (mode, key, url = 'https://api.openai.com/v1/traces/ingest') => {
    const take = await takeOf(await box.open(mode));
    const { status } = await take.send(url, { data: [] }, { headers: { authorization: `Bearer ${key}` } });
    return [status, Object.values((await take.close()).counts).some(Boolean), box.upstream.seen.length];
  };
  expect(await upload('replay', 'a-made-up-key')).toEqual([204, false, 0]);
  expect(await upload('auto', 'reprise-dummy-key')).toEqual([204, false, 0]);
  expect(await upload('auto', 'a-made-up-key')).toEqual([200, false, 1]);
  expect(await upload('replay', 'a-made-up-key', 'https://api.openai.com/v1/traces/list')).toEqual([400, true, 1]);
});

test("one take's rules apply to no other take, on the same cassette too, and its misses can be accepted", async () => {
  const box = await sandbox(echo);
  const rules = [{ ignore: 'took (\\d+) ms' }];
  const say = async (take, text) => (await ask({ url: take.url }, chat(text))).outcome;
  await say(await takeOf(await box.open('auto')), 'It took 5 ms');
  const proxy = await box.open('replay');
  // A request that keeps coming is remembered by its bytes.
  for (let round = 0; round < 3; round++) {
    const [own, plain] = [await takeOf(proxy, { rules }), await takeOf(proxy)];
    expect([await say(own, 'It took 9 ms'), await say(plain, 'It took 9 ms')]).toEqual(['replayed', 'missed']);
  }
  await expect(takeOf(proxy, { rules: [{ ignore: '(' }] })).rejects.toThrow('rules[0] of the test is not a regular');
  await expect(takeOf(proxy, { rules: [{ ignor: 'x' }] })).rejects.toThrow('has the unknown key "ignor"');

  const edited = async () => {
    const later = await box.open('replay');
    return say(await takeOf(later, { rules }), 'That took 7 ms').finally(() => later.stop());
  };
  expect(await edited()).toBe('missed');
  expect((await box.reprise(['accept', '1'])).code).toBe(0);
  expect(await edited()).toBe('replayed');
});

test('--require-calls fails a run that sent nothing', async () => {
  const box = await sandbox(echo);
  const run = (flags, source) => box.reprise(['run', ...flags, '--', process.execPath, '-e', source]);
  const call = `fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body: '${JSON.stringify(chat('Hi'))}' })`;
  expect(await run(['--require-calls'], '')).toMatchObject({ code: 1, stderr: expect.stringContaining('-count=1') });
  expect([(await run([], '')).code, (await run(['--require-calls'], call)).code]).toEqual([0, 0]);
});
