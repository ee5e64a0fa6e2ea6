import { chmodSync, existsSync, readFileSync } from 'node:fs';
import Anthropic from '@anthropic-ai/sdk';
import { expect, onTestFinished, test, vi } from 'vitest';
import { isTokenExchange } from '../../src/upstream/token-exchange.ts';
import { Chunks } from '../../src/wire/chunks.ts';
import { ask, sendJson } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

const made = (kind, name) => `sk-ant-${kind}01-${name}${'q7Zk2Lm9Xv4Rt8Bn3Wc6HypD5sA1'.repeat(3)}`;
const tokens = (name) => ({ access_token: made('oat', name), refresh_token: made('ort', name) });
const MESSAGE = { id: 'msg_1', type: 'message', role: 'assistant', content: [{ type: 'text', text: 'Hello' }] };

/** An upstream that issues new tokens each time, and a profile whose login can be made to expire. */
async function withProfile() {
  let issued = 0;
  const box = await sandbox(({ url }, response) =>
    sendJson(response, url.endsWith('/token') ? { ...tokens(`new${++issued}`), expires_in: 3600 } : MESSAGE),
  );
  const authentication = { type: 'user_oauth', client_id: 'made-up' };
  box.write('anthropic/configs/test.json', { version: '1.0', authentication });
  const variables = { ANTHROPIC_CONFIG_DIR: `${box.cwd}/anthropic`, ANTHROPIC_PROFILE: 'test' };
  for (const name of ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', ...Object.keys(variables)])
    vi.stubEnv(name, variables[name]);
  onTestFinished(() => vi.unstubAllEnvs());
  const file = `${box.cwd}/anthropic/credentials/test.json`;
  return {
    box,
    login: () => JSON.parse(readFileSync(file, 'utf8')),
    async talk(mode) {
      chmodSync(
        box.write('anthropic/credentials/test.json', { type: 'oauth_token', ...tokens('old'), expires_at: 1 }),
        0o600,
      );
      const client = new Anthropic({ baseURL: `${(await box.open(mode)).url}/anthropic`, maxRetries: 0 });
      return client.messages.create({ model: 'claude', max_tokens: 9, messages: [{ role: 'user', content: 'Hi' }] });
    },
  };
}

test("the SDK's refresh goes live each time and is not saved, while its messages replay", async () => {
  const { box, login, talk } = await withProfile();
  for (const name of ['new1', 'new2']) {
    expect((await talk('auto')).content[0].text).toBe('Hello');
    expect(login()).toMatchObject(tokens(name));
  }
  expect(box.upstream.seen.map(({ url }) => url)).toEqual(['/v1/oauth/token', '/v1/messages', '/v1/oauth/token']);
  expect(Object.values(box.files()).join('')).not.toContain('oauth/token');
});

test('a refresh that an older release recorded never reaches the login', async () => {
  const { box, login, talk } = await withProfile();
  // The SDK's own request is recorded at another path, which is then put right.
  const refresh = { grant_type: 'refresh_token', refresh_token: made('ort', 'old'), client_id: 'made-up' };
  const issue = box.upstream.answer;
  box.upstream.answer = (_, response) => issue({ url: '/token' }, response);
  const recorder = await box.open('auto');
  await ask(recorder, refresh, { path: '/anthropic/v1/old', headers: { 'anthropic-beta': 'oauth-2025-04-20' } });
  await recorder.stop();
  const [[name, text]] = Object.entries(box.files());
  expect(text).toContain('REDACTED__');
  box.write(`cassettes/${name}`, text.replace('/v1/old', '/v1/oauth/token'));
  box.upstream.answer = issue;

  await expect(talk('replay')).rejects.toThrow('placeholder in place of your login');
  expect(login()).toMatchObject(tokens('old'));
  expect(box.upstream.seen).toHaveLength(1);
  await talk('auto');
  expect(login()).toMatchObject(tokens('new2'));
});

test("a refresh with no route in its URL goes to Anthropic's upstream", async () => {
  const box = await sandbox((_, response) => sendJson(response, tokens('new')));
  const proxy = await box.open('auto', { upstream: { anthropic: `${box.upstream.url}/theirs` } });
  await ask(proxy, { grant_type: 'refresh_token' }, { path: '/v1/oauth/token' });
  await proxy.stop();
  expect([box.upstream.seen[0].url, existsSync(box.dir)]).toEqual(['/theirs/v1/oauth/token', false]);
});

test.each([
  ['auth.openai.com', '/oauth/token', 'refresh_token', true],
  ['oauth2.googleapis.com', '/token', 'refresh_token', true],
  ['login.microsoftonline.com', '/t/oauth2/v2.0/token', 'client_credentials', false],
  ['auth.notopenai.com', '/oauth/token', 'refresh_token', false],
  ['openrouter', '/api/v1/auth/keys', 'authorization_code', true],
  ['shop', '/api/v1/auth/keys', 'authorization_code', false],
  ['openai', '/v1/tokenize', 'refresh_token', false],
])("at %s%s, the grant %s is a provider's token exchange: %s", (route, rest, grant, expected) => {
  const bytes = Buffer.from(`grant_type=${grant}`);
  expect(isTokenExchange({ method: 'POST', route, rest, headers: {}, bytes: new Chunks([bytes]) })).toBe(expected);
});

test("a login to the user's own API is recorded and replays", async () => {
  const box = await sandbox((_, response) => sendJson(response, tokens('shop')));
  const logIn = async (mode) =>
    ask(
      await box.open(mode, { upstream: { shop: box.upstream.url } }),
      { grant_type: 'refresh_token' },
      { path: '/shop/oauth/token' },
    );
  await logIn('auto');
  expect(await logIn('replay')).toMatchObject({
    outcome: 'replayed',
    json: { access_token: expect.stringContaining('REDACTED') },
  });
});
