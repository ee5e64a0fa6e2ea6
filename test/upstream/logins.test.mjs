import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer } from 'node:https';
import Anthropic from '@anthropic-ai/sdk';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { createAuthority } from '../../src/server/intercept/authority.ts';
import { companyProxy } from '../server/intercept/clients.mjs';
import { ask, chat, sendJson } from '../support/chat.mjs';
import { REPLIES, send } from '../support/providers.mjs';
import { sandbox, startUpstream } from '../support/sandbox.mjs';
import { cloud } from './cloud.mjs';

const DUMMY = 'reprise-dummy-key';

test('an Anthropic profile logs in to record, and its recording replays with the dummy key', async () => {
  const box = await sandbox((_, response) => send(response, REPLIES.anthropic({ text: 'Hello' })));
  box.write('anthropic/configs/default.json', { authentication: { type: 'user_oauth' } });
  const token = 'made-up-access-token-0123456789';
  chmodSync(box.write('anthropic/credentials/default.json', { type: 'oauth_token', access_token: token }), 0o600);
  const env = { ANTHROPIC_CONFIG_DIR: `${box.cwd}/anthropic` };
  onTestFinished(() => vi.unstubAllEnvs());
  const call = async (mode, headers) => {
    const proxy = await box.open(mode, { env });
    const given = { ...env, ANTHROPIC_API_KEY: proxy.env.ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN: undefined };
    for (const [name, value] of Object.entries({ ...given, ANTHROPIC_PROFILE: undefined })) vi.stubEnv(name, value);
    const turn = { model: 'm', max_tokens: 9, messages: [{ role: 'user', content: 'Hi' }] };
    const client = new Anthropic({ baseURL: proxy.baseUrl('anthropic') });
    return (await client.messages.create(turn, { headers })).content.at(-1).text;
  };
  expect([await call('auto'), await call('replay')]).toEqual(['Hello', 'Hello']);
  expect(box.upstream.seen.map(({ headers }) => [headers.authorization, headers['anthropic-beta']])).toEqual([
    [`Bearer ${token}`, 'oauth-2025-04-20'],
  ]);
  await expect(call('replay', { 'anthropic-beta': 'oauth-2025-04-20-tools' })).rejects.toThrow('anthropic-beta');
});

const FEDERATED = { ANTHROPIC_FEDERATION_RULE_ID: 'a', ANTHROPIC_ORGANIZATION_ID: 'b' };
test.each([
  ['auto', { ...FEDERATED, ANTHROPIC_IDENTITY_TOKEN_FILE: 'token' }, undefined],
  ['replay', { ...FEDERATED, ANTHROPIC_IDENTITY_TOKEN_FILE: 'token' }, DUMMY],
  ['auto', FEDERATED, DUMMY],
])("in %s with %j, Anthropic's key is %s", async (mode, env, key) => {
  expect((await (await sandbox(cloud)).open(mode, { env })).env.ANTHROPIC_API_KEY).toBe(key);
});

const MODEL = '/publishers/google/models/m:generateContent';
const SCOPED = `/v1beta1/projects/shop/locations/europe-west4${MODEL}`;
const VERTEX = { GOOGLE_CLOUD_PROJECT: 'shop', GOOGLE_CLOUD_LOCATION: 'europe-west4' };
/** With no login, unlike `ask`. */
const generate = (proxy, path, headers) =>
  fetch(proxy.url + path, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify({ contents: [{ role: 'user', parts: [{ text: 'Hi' }] }] }),
  });

test("a Vertex call that lost its project and login to the base URL gets the user's", async () => {
  const box = await sandbox(cloud);
  const token = 'made-up-google-token-0123456789';
  const tokens = await startUpstream((_, response) => sendJson(response, { access_token: token, expires_in: 3600 }));
  const GOOGLE_APPLICATION_CREDENTIALS = box.write('login.json', {
    type: 'external_account',
    audience: 'pool',
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
    token_url: tokens.url,
    credential_source: { file: box.write('identity', 'me') },
  });
  const refused = await generate(await box.open('auto', { env: VERTEX }), `/vertex/v1beta1${MODEL}`);
  expect(await refused.text()).toContain('gcloud auth application-default login');

  await generate(
    await box.open('auto', { env: { ...VERTEX, GOOGLE_APPLICATION_CREDENTIALS } }),
    `/vertex/v1beta1${MODEL}`,
  );
  expect(box.upstream.seen.map(({ url, headers }) => [url, headers.authorization])).toEqual([
    [SCOPED, `Bearer ${token}`],
  ]);
  for (const [project, path, status] of [
    ['shop', `/vertex${SCOPED}`, 200],
    ['shop', `/gemini/v1beta1${MODEL}`, 200],
    ['other', `/vertex/v1beta1${MODEL}`, 400],
  ]) {
    const proxy = await box.open('replay', { env: { ...VERTEX, GOOGLE_CLOUD_PROJECT: project } });
    expect((await generate(proxy, path)).status).toBe(status);
  }
});

test("a Vertex token that came by Gemini's base URL goes to Vertex, and other calls stay as they are", async () => {
  const box = await sandbox(cloud);
  const vertex = await startUpstream(cloud);
  const options = { upstream: { vertex: vertex.url }, env: VERTEX };
  const proxy = await box.open('passthrough', options);
  await generate(proxy, `/gemini${SCOPED}`, { authorization: 'Bearer own' });
  await generate(proxy, `/vertex/v1beta1${MODEL}`, { 'x-goog-api-key': 'express' });
  await generate(proxy, '/gemini/v1beta/models/m:generateContent');
  const env = { ...VERTEX, GOOGLE_VERTEX_BASE_URL: vertex.url };
  await generate(await box.open('passthrough', { ...options, env }), `/vertex/v1beta1${MODEL}`);
  expect(vertex.seen.map(({ url, headers }) => [url, headers.authorization])).toEqual([
    [SCOPED, 'Bearer own'],
    [`/v1beta1${MODEL}`, undefined],
    [`/v1beta1${MODEL}`, undefined],
  ]);
  expect(box.upstream.seen.map(({ url }) => url)).toEqual(['/v1beta/models/m:generateContent']);
});

test("live calls trust the authority in the user's variables, and no other", async () => {
  const box = await sandbox(cloud);
  const [own, other] = await Promise.all([createAuthority(['localhost']), createAuthority(['localhost'])]);
  const context = await own.contextFor('localhost');
  const server = createServer({ SNICallback: (_, done) => done(null, context) }, (_, response) =>
    sendJson(response, {}),
  );
  new WebSocketServer({ server });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const upstream = { openai: `https://localhost:${server.address().port}` };
  const open = (env) => box.open('passthrough', { upstream, env });
  const file = box.write('own.pem', own.certificate);
  const company = await companyProxy(upstream.openai);

  for (const env of [{ SSL_CERT_FILE: file }, { REQUESTS_CA_BUNDLE: file, HTTPS_PROXY: company.host }]) {
    const proxy = await open(env);
    expect((await ask(proxy, chat('Hi'))).status).toBe(200);
    const socket = new WebSocket(`${proxy.baseUrl('openai')}/realtime`);
    await once(socket, 'open');
    socket.terminate();
  }
  expect(company.seen).toHaveLength(2);
  const refused = await ask(await open({ SSL_CERT_FILE: box.write('other.pem', other.certificate) }), chat('Hi'));
  expect(refused).toMatchObject({ status: 502, text: expect.stringContaining('SSL_CERT_FILE') });
});
