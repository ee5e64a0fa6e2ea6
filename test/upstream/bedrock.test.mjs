import { createHash } from 'node:crypto';
import * as sdk from '@aws-sdk/client-bedrock-runtime';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { modelOf } from '../../src/dialects/conversation.ts';
import { sendJson } from '../support/chat.mjs';
import { send } from '../support/providers.mjs';
import { sandbox, startUpstream } from '../support/sandbox.mjs';
import { ARN, cloud, KEYS, streamOf, verified } from './cloud.mjs';

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const DUMMY = 'reprise-dummy-key';
const { AWS_ACCESS_KEY_ID: ID, AWS_SECRET_ACCESS_KEY: SECRET } = KEYS;
const input = (text = 'Hi') => ({ modelId: ARN, messages: [{ role: 'user', content: [{ text }] }] });

// The SDK's credential chain reads these from the process.
beforeEach(() => {
  vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true');
  return () => vi.unstubAllEnvs();
});

function client(proxy, options) {
  const credentials = { accessKeyId: DUMMY, secretAccessKey: DUMMY };
  const endpoint = proxy.baseUrl('bedrock', 'a');
  const made = new sdk.BedrockRuntimeClient({ endpoint, region: 'eu-west-3', credentials, maxAttempts: 1, ...options });
  onTestFinished(() => made.destroy());
  return made;
}
const converse = (proxy, options, text) => client(proxy, options).send(new sdk.ConverseCommand(input(text)));

const printed = JSON.stringify({ Version: 1, AccessKeyId: ID, SecretAccessKey: SECRET });
test.each([
  ['.env', {}, { '.env': `AWS_ACCESS_KEY_ID=${ID}\nAWS_SECRET_ACCESS_KEY=${SECRET}` }],
  [
    'the default profile, past a dummy',
    { AWS_ACCESS_KEY_ID: DUMMY, AWS_SECRET_ACCESS_KEY: DUMMY },
    { '.aws/credentials': `[default]\r\naws_access_key_id=${ID}\r\naws_secret_access_key=${SECRET}\r\n` },
  ],
  ['a process', { AWS_PROFILE: 'work' }, { '.aws/config': `[profile work]\ncredential_process = echo '${printed}'` }],
])('a request is signed again with credentials from %s', async (_, env, files) => {
  const box = await sandbox(cloud);
  for (const [name, text] of Object.entries(files)) box.write(name, text);
  await converse(await box.open('auto', { env: { ...env, HOME: box.cwd } }));
  expect(verified(box.upstream.seen[0])).toMatch(new RegExp(`^${ID}/\\d+/eu-west-3/bedrock/`));
  expect(JSON.stringify(box.upstream.seen[0].headers)).not.toContain(DUMMY);
});

test('a request is signed again with credentials from SSO', async () => {
  const roleCredentials = { accessKeyId: ID, secretAccessKey: SECRET, sessionToken: 'of-sso', expiration: 4e12 };
  const portal = await startUpstream((_, response) => sendJson(response, { roleCredentials }));
  const box = await sandbox(cloud);
  vi.stubEnv('HOME', box.cwd).stubEnv('AWS_ENDPOINT_URL_SSO', portal.url);
  const settings = `sso_start_url=${portal.url}\nsso_region=eu-west-1\nsso_account_id=1\nsso_role_name=dev`;
  box.write('.aws/config', `[profile work]\n${settings}`);
  const cached = `.aws/sso/cache/${createHash('sha1').update(portal.url).digest('hex')}.json`;
  box.write(cached, { accessToken: 'logged-in', expiresAt: '2099-01-01T00:00:00Z' });
  const env = { AWS_PROFILE: 'work', HOME: box.cwd };
  await converse(await box.open('auto', { env }));
  expect(box.upstream.seen[0].headers['x-amz-security-token']).toBe('of-sso');
  await converse(await box.open('auto', { env }));
  expect(portal.seen).toHaveLength(1);
});

test.each([{}, { AWS_ACCESS_KEY_ID: DUMMY, AWS_SECRET_ACCESS_KEY: DUMMY }, { AWS_PROFILE: 'absent' }])(
  'with %j nothing is sent, and the error says what to set',
  async (env) => {
    const box = await sandbox(cloud);
    await expect(converse(await box.open('auto', { env }))).rejects.toThrow(/cannot be signed.*set AWS_PROFILE/);
    expect(box.upstream.seen).toEqual([]);
  },
);

test('a query, and a path in the upstream URL, are signed as they are sent', async () => {
  const box = await sandbox((_, response) => sendJson(response, {}));
  const env = { ...KEYS, REPRISE_UPSTREAM: `${box.env.REPRISE_UPSTREAM},bedrock=${box.upstream.url}/team` };
  const command = new sdk.ListAsyncInvokesCommand({ nextToken: 'a+b/c= é*', maxResults: 2 });
  await client(await box.open('auto', { env })).send(command);
  expect(box.upstream.seen[0].url).toMatch(/^\/team\/async-invoke\?/);
  expect(verified(box.upstream.seen[0])).toBeDefined();
});

test('a bearer key goes on as it is', async () => {
  const box = await sandbox(cloud);
  const options = { token: { token: 'a-made-up-bedrock-key' }, authSchemePreference: ['httpBearerAuth'] };
  await converse(await box.open('auto', { env: KEYS }), options);
  expect(box.upstream.seen[0].headers.authorization).toBe('Bearer a-made-up-bedrock-key');
  expect((await converse(await box.open('replay'))).stopReason).toBe('end_turn');
});

test('credentials that a reply quotes are not saved, though only the proxy had them', async () => {
  const box = await sandbox(({ headers }, response) =>
    sendJson(response, { message: headers['x-amz-security-token'] }, 400),
  );
  const token = KEYS.AWS_SESSION_TOKEN;
  box.write(
    '.aws/credentials',
    `[default]\naws_access_key_id=${ID}\naws_secret_access_key=${SECRET}\naws_session_token=${token}`,
  );
  const proxy = await box.open('auto', { env: { HOME: box.cwd } });
  await expect(converse(proxy)).rejects.toThrow(token);
  expect((await proxy.stop()).counts.recorded).toBe(1);
  expect(Object.values(box.files()).join()).not.toContain(token);
});

test('beyond loopback, signing needs the token, which an SDK sends as its session token', async () => {
  const box = await sandbox(cloud);
  const token = 'a-made-up-proxy-token';
  const proxy = await box.open('auto', { host: '0.0.0.0', env: { ...KEYS, REPRISE_TOKEN: token } });
  await expect(converse(proxy)).rejects.toThrow('token is missing or wrong');
  expect(box.upstream.seen).toEqual([]);
  await converse(proxy, { credentials: { accessKeyId: 'any', secretAccessKey: 'any', sessionToken: token } });
  expect(JSON.stringify(box.upstream.seen[0].headers)).not.toContain(token);
});

test('over HTTP/2, large requests pass side by side, and a miss is an error of the SDK', async () => {
  const box = await sandbox(cloud);
  const texts = ['a ', 'b ', 'c '].map((word) => word.repeat(400_000));
  for (const mode of ['auto', 'replay']) {
    const proxy = await box.open(mode, { env: KEYS });
    await Promise.all(texts.map((text) => converse(proxy, {}, text)));
  }
  expect(box.upstream.seen).toHaveLength(3);
  await expect(converse(await box.open('replay'))).rejects.toMatchObject({ name: 'ValidationException' });
});

test('over HTTP/2, events arrive as they come, and a stream that breaks is an error and is not saved', async () => {
  const { type, frames } = streamOf('Converse');
  let open;
  const box = await sandbox((_, response) => {
    open = response;
    send(response, { type, frames: frames.slice(0, 2) }, { end: false });
  });
  const proxy = await box.open('auto', { env: KEYS });
  const { stream } = await client(proxy).send(new sdk.ConverseStreamCommand(input()));
  const read = async () => {
    for await (const _ of stream) open.destroy();
  };
  await expect(read()).rejects.toThrow();
  expect((await proxy.stop()).counts).toMatchObject({ recorded: 0, failed: 1 });
});

test('an asynchronous invocation replays, though the SDK makes a new token for each', async () => {
  const box = await sandbox((_, response) => sendJson(response, { invocationArn: 'started' }));
  const job = { modelId: 'm', modelInput: {}, outputDataConfig: { s3OutputDataConfig: { s3Uri: 's3://films' } } };
  for (const mode of ['auto', 'replay']) {
    const reply = await client(await box.open(mode, { env: KEYS })).send(new sdk.StartAsyncInvokeCommand(job));
    expect(reply.invocationArn).toBe('started');
  }
});

test('an image is no answer to a request for JSON', async () => {
  const box = await sandbox((_, response) => response.writeHead(200, { 'content-type': 'image/png' }).end('PNG'));
  const invoke = (proxy, accept) =>
    client(proxy).send(new sdk.InvokeModelCommand({ modelId: 'm', body: '{}', accept }));
  await invoke(await box.open('auto', { env: KEYS }), 'image/png');
  const proxy = await box.open('replay');
  await expect(invoke(proxy, 'application/json')).rejects.toThrow('header accept');
  expect((await invoke(proxy, 'image/png')).contentType).toBe('image/png');
});

test('a model that is named by its ARN is known by it', () =>
  expect(modelOf({ path: `/model/${encodeURIComponent(ARN)}/converse`, headers: {} })).toBe(ARN));
