import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { upstreamsOf } from '../../src/app/config/sdk-variables.ts';
import { Addresses } from '../../src/upstream/addresses.ts';
import { ask, sendJson } from '../support/chat.mjs';
import { sandbox, startUpstream } from '../support/sandbox.mjs';
import { ARN, cloud, KEYS, verified } from './cloud.mjs';

const AGENT = fileURLToPath(new URL('agent.mjs', import.meta.url));
const DUMMY = 'reprise-dummy-key';

test("the clouds' SDKs record under run, and replay with no credentials and no region", async () => {
  const box = await sandbox(cloud);
  const openai = await startUpstream(cloud);
  const keys = { ...KEYS, AZURE_OPENAI_API_KEY: 'a-made-up-azure-key' };
  const REPRISE_UPSTREAM = box.env.REPRISE_UPSTREAM.replace(/^openai=[^,]*/, `openai=${openai.url}`);
  for (const [mode, env, summary] of [
    ['auto', { ...keys, AWS_REGION: 'eu-west-3', REPRISE_UPSTREAM }, '0 replayed, 8 recorded, 0 missed'],
    ['replay', {}, '8 replayed, 0 recorded, 0 missed'],
  ]) {
    const { stdout, stderr } = await box.reprise(['run', '--mode', mode, '--', process.execPath, AGENT, ARN], { env });
    expect(stderr).toContain(summary);
    expect(Object.values(JSON.parse(stdout.trim().split('\n').at(-1)))).toEqual(Array(8).fill('Hello'));
  }
  const { seen } = box.upstream;
  expect([seen.length, openai.seen.length]).toEqual([8, 0]);
  expect(seen[0].url).toBe(`/model/${encodeURIComponent(ARN)}/converse`);
  for (const request of seen.slice(0, 3)) {
    expect(verified(request)).toMatch(/^ASIAMADEUPFORTESTS01\/\d+\/eu-west-3\/bedrock\//);
    expect(request.headers['x-amz-security-token']).toBe(KEYS.AWS_SESSION_TOKEN);
  }
  expect(seen[5].headers['api-key']).toBe(keys.AZURE_OPENAI_API_KEY);
  for (const key of Object.values(keys)) expect(Object.values(box.files()).join()).not.toContain(key);
});

test.each([
  [{}, {}, DUMMY],
  [{}, { '.aws/config': '[default]\nregion = eu-west-3\n[profile work]\nsso_session = work' }, DUMMY],
  [{ AWS_ACCESS_KEY_ID: 'real' }, {}, undefined],
  [{ AWS_PROFILE: 'work' }, {}, undefined],
  [{ AWS_BEARER_TOKEN_BEDROCK: 'real' }, {}, undefined],
  [{ AWS_WEB_IDENTITY_TOKEN_FILE: 'token' }, {}, undefined],
  [{ AWS_CONTAINER_CREDENTIALS_RELATIVE_URI: '/role' }, {}, undefined],
  [{}, { '.env': 'AWS_PROFILE=work' }, undefined],
  [{}, { '.aws/credentials': '\ufeff[default]\r\naws_access_key_id = real\r\n' }, undefined],
  [{}, { '.aws/config': '[profile other]\n[default]\nsso_session = work' }, undefined],
])('with %j and %j, the dummy AWS key is %s', async (env, files, key) => {
  const box = await sandbox(cloud);
  for (const [name, text] of Object.entries(files)) box.write(name, text);
  const given = (await box.open('auto', { env: { ...env, HOME: box.cwd } })).env;
  expect([given.AWS_ACCESS_KEY_ID, given.AWS_SECRET_ACCESS_KEY]).toEqual([key, key]);
  expect(given.AWS_REGION).toBe(key && !files['.aws/config'] ? 'us-east-1' : undefined);
});

test.each([
  [{ GOOGLE_APPLICATION_CREDENTIALS: 'key.json' }, 'unrelated'],
  [{ GCE_METADATA_HOST: '127.0.0.1:1' }, 'unrelated'],
  [{ K_SERVICE: 'shop', METADATA_SERVER_DETECTION: '' }, 'unrelated'],
  [{}, '.config/gcloud/application_default_credentials.json'],
])("Google's own credentials are not hidden: %j, %s", async (env, file) => {
  const box = await sandbox(cloud);
  box.write(file, {});
  expect((await box.open('replay', { env: { ...env, HOME: box.cwd } })).env.GCE_METADATA_HOST).toBeUndefined();
});

test('a live call with the dummy Google token says what to set', async () => {
  const proxy = await (await sandbox((_, response) => sendJson(response, {}, 401))).open('auto');
  const path = '/vertex/v1/projects/shop/locations/global/publishers/google/models/m:generateContent';
  const { text } = await ask(proxy, {}, { path, headers: { authorization: `Bearer ${DUMMY}` } });
  expect(text).toContain('Set GOOGLE_APPLICATION_CREDENTIALS');
});

const signedFor = (region) => ({
  authorization: `AWS4-HMAC-SHA256 Credential=A/20260101/${region}/bedrock/aws4_request`,
});

test.each([
  ['bedrock', '/model/m/converse', signedFor('ap-south-1'), 'bedrock-runtime.ap-south-1.amazonaws.com'],
  ['bedrock', '/model/m/converse', signedFor('us-gov-west-1'), 'bedrock-runtime.us-gov-west-1.amazonaws.com'],
  ['bedrock', '/model/m/converse', signedFor('s3-us-west-2'), 'bedrock-runtime.us-west-2.amazonaws.com'],
  ['bedrock', `/model/${encodeURIComponent(ARN)}/converse`, {}, 'bedrock-runtime.eu-west-3.amazonaws.com'],
  ['bedrock', '/model/m/converse', {}, 'bedrock-runtime.us-west-2.amazonaws.com'],
  ['vertex', '/v1/projects/p/locations/us-east5/publishers', {}, 'us-east5-aiplatform.googleapis.com'],
  ['vertex', '/v1beta1/projects/p/locations/global/publishers', {}, 'aiplatform.googleapis.com'],
  ['vertex', '/v1/projects/p/locations/eu/publishers', {}, 'aiplatform.eu.rep.googleapis.com'],
  ['vertex', '/v1/projects/p/locations/a.example/publishers', {}, 'asia-east1-aiplatform.googleapis.com'],
])('%s %s %j has the host %s', (route, rest, headers, host) => {
  const addresses = new Addresses({}, { AWS_REGION: 'us-west-2', GOOGLE_CLOUD_LOCATION: 'asia-east1' });
  expect(addresses.url(route, { rest, headers }).host).toBe(host);
});

test.each([
  ['AWS_ENDPOINT_URL', 'bedrock', '/model/m/invoke', '/team/model/m/invoke'],
  ['ANTHROPIC_BEDROCK_BASE_URL', 'bedrock', '/model/m/invoke', '/team/model/m/invoke'],
  ['ANTHROPIC_VERTEX_BASE_URL', 'vertex', '/v1/projects/p', '/team/projects/p'],
])('a gateway in %s stays the upstream', async (name, route, rest, path) => {
  const env = { [name]: 'https://gateway.example/team' };
  const addresses = new Addresses(await upstreamsOf({ upstream: {}, notices: [] }, env, true), env);
  expect(addresses.url(route, { rest, headers: signedFor('eu-west-3') }).host).toBe('gateway.example');
  expect(addresses.path(route, rest)).toBe(path);
});
