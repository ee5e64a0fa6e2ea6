import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { dotenvsOf } from '../../../src/app/config/dotenv.ts';
import { gatewayKeys } from '../../../src/app/config/gateway-keys.ts';
import { sdkVariables, upstreamsOf } from '../../../src/app/config/sdk-variables.ts';
import { Addresses } from '../../../src/upstream/addresses.ts';
import { ROUTES } from '../../../src/upstream/routes.ts';
import { ask, chat, echo, sendJson } from '../../support/chat.mjs';
import { CLI, sandbox, startUpstream, tempFolder } from '../../support/sandbox.mjs';

const DUMMY = 'reprise-dummy-key';
/** The sandbox's upstreams, but for `openai`, which the test gives in another way. */
const others = (box) => ({ REPRISE_UPSTREAM: box.env.REPRISE_UPSTREAM.replace(/^openai=[^,]*,/, '') });

test('each SDK gets its base URL, and --routes limits them', async () => {
  const box = await sandbox(echo);
  const { env, url } = await box.open('replay');
  expect(env).toMatchObject({
    REPRISE_URL: url,
    OPENAI_BASE_URL: `${url}/openai/v1`,
    ANTHROPIC_BASE_URL: `${url}/anthropic`,
    GOOGLE_GEMINI_BASE_URL: `${url}/gemini`,
    AZURE_OPENAI_ENDPOINT: `${url}/azure`,
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: `${url}/bedrock`,
    ANTHROPIC_VERTEX_BASE_URL: `${url}/vertex/v1`,
  });
  const limited = await box.open('replay', { routes: ['azure'] });
  expect(Object.keys(limited.env)).toEqual([
    'REPRISE_URL',
    'PATH',
    'AZURE_OPENAI_ENDPOINT',
    'AZURE_OPENAI_API_KEY',
    'NO_PROXY',
    'no_proxy',
  ]);
});

test.each([
  ['replay', {}, '', DUMMY],
  ['auto', { GEMINI_API_KEY: '' }, 'GEMINI_API_KEY=', DUMMY],
  ['auto', { GOOGLE_API_KEY: 'real' }, '', undefined],
  ['auto', {}, 'GEMINI_API_KEY=real', undefined],
  ['auto', {}, Buffer.from('\ufeffGEMINI_API_KEY=real\r\n', 'utf16le'), undefined],
  ['record', {}, '', undefined],
  ['passthrough', {}, '', undefined],
])('a dummy key never hides a real one (%#: %s)', async (mode, env, dotenv, key) => {
  const box = await sandbox(echo);
  box.write('.env', dotenv);
  expect((await box.open(mode, { env })).env.GEMINI_API_KEY).toBe(key);
});

test('.env files are read from the working folder up to the git root, and a folder of that name is not', async () => {
  const box = await sandbox(echo);
  for (const name of ['.env', 'repo/.env', 'repo/a/.env', 'repo/a/b/.env.local']) box.write(name, `FROM=${name}`);
  for (const name of ['repo/.git/HEAD', 'repo/a/b/.env/pyvenv.cfg']) box.write(name, '');
  const files = dotenvsOf({ cwd: path.join(box.cwd, 'repo/a/b'), env: {} }).loaded;
  expect(files.map(({ FROM }) => FROM)).toEqual(['repo/a/b/.env.local', 'repo/a/.env', 'repo/.env']);
});

test.each(['the environment', '.env', 'an outer proxy'])('a gateway set in %s becomes the upstream', async (where) => {
  const box = await sandbox(echo);
  const gateway = await startUpstream(echo);
  // Should the gateway be overlooked, the call ends at the sandbox's server.
  let env = { ...others(box), HTTPS_PROXY: box.upstream.url, NO_PROXY: '127.0.0.1' };
  if (where === '.env') box.write('.env', `GATEWAY=${gateway.url}\nOPENAI_BASE_URL=\${GATEWAY}/team/compat/`);
  else env.OPENAI_BASE_URL = `${gateway.url}/team/compat`;
  if (where === 'an outer proxy') env = { ...env, ...(await box.open('replay', { env })).env };
  expect((await ask(await box.open('auto', { env }), chat('Hi'))).outcome).toBe('recorded');
  expect(gateway.seen.map(({ url }) => url)).toEqual(['/team/compat/chat/completions']);
});

test("Reprise's own URLs are never upstreams", async () => {
  const running = await (await sandbox(echo)).open('replay');
  const adopted = async (url) =>
    (await upstreamsOf({ upstream: {}, notices: [] }, { OPENAI_BASE_URL: url }, true)).openai?.url;
  for (const url of ['http://reprise:4747/v1', running.baseUrl('openai'), running.baseUrl('openai', 'a')])
    expect(await adopted(url)).toBeUndefined();
  const gateway = await startUpstream((_, response) => response.end());
  for (const url of [`${gateway.url}/openai/v1`, 'https://gateway.example:4747/v1'])
    expect(await adopted(url)).toBe(url);
});

test('a live call with only the dummy key says which variable to set', async () => {
  const box = await sandbox((_, response) => sendJson(response, { error: 'Incorrect API key' }, 401));
  const proxy = await box.open('auto');
  const reply = await ask(proxy, chat('Hi'), { headers: { authorization: `Bearer ${proxy.env.OPENAI_API_KEY}` } });
  expect(reply.json.error.message).toContain('Set OPENAI_API_KEY');
});

test("the command's calls to us bypass a company's proxy", async () => {
  const box = await sandbox(echo);
  const { env } = await box.open('replay', { env: { HTTP_PROXY: box.upstream.url, no_proxy: '', NO_PROXY: 'corp' } });
  expect(env).toMatchObject({ NO_PROXY: 'corp,127.0.0.1', no_proxy: 'corp,127.0.0.1' });
});

test.each([
  [{}, '127.0.0.1'],
  [{ NO_PROXY: 'corp, 127.0.0.1' }, 'corp, 127.0.0.1'],
  [{ no_proxy: '127.0.0.10' }, '127.0.0.10,127.0.0.1'],
  [{ NO_PROXY: '*' }, undefined],
])("with %j and no proxy in a variable, NO_PROXY is %s, for the system's proxy", (env, expected) => {
  expect(sdkVariables('http://127.0.0.1:1', { mode: 'auto', routeMode: {} }, env).NO_PROXY).toBe(expected);
});

test("Foundry's base URL is only replaced, as its SDKs refuse one beside a resource", () => {
  const urlWith = (env) => sdkVariables('http://own', { mode: 'auto', routeMode: {} }, env).ANTHROPIC_FOUNDRY_BASE_URL;
  expect(urlWith({ ANTHROPIC_FOUNDRY_RESOURCE: 'shop' })).toBeUndefined();
  expect(urlWith({ ANTHROPIC_FOUNDRY_BASE_URL: 'http://127.0.0.1:1/anthropic' })).toBe('http://own/foundry/anthropic');
});

test.each([
  [{}, 'openai'],
  [{ AZURE_OPENAI_API_KEY: 'a' }, undefined],
  [{ AZURE_OPENAI_ENDPOINT: 'http://127.0.0.1:1' }, undefined],
  [{ OPENAI_API_TYPE: 'azure' }, 'azure'],
])("with %j, Python's module client is told to use %s", async (env, type) => {
  expect((await (await sandbox(echo)).open('replay', { env })).env.OPENAI_API_TYPE).toBe(type);
});

test.each([
  ['OPENAI_API_BASE', 'openai', '/v1'],
  ['ANTHROPIC_API_URL', 'anthropic', ''],
  ['ANTHROPIC_API_BASE', 'anthropic', ''],
])('%s is replaced and becomes the upstream, but only where it is set', async (name, route, suffix) => {
  const [config, url] = [{ mode: 'auto', routeMode: {}, upstream: {} }, 'http://127.0.0.1:1/gateway'];
  expect(sdkVariables('http://own', config, { [name]: url })[name]).toBe(`http://own/${route}${suffix}`);
  expect(await upstreamsOf(config, { [name]: url }, true)).toEqual({ [route]: { url, sdkSuffix: suffix } });
  expect(sdkVariables('http://own', config, {})).not.toHaveProperty(name);
});

test("an OPENAI_API_BASE that is Azure's does not become OpenAI's upstream", async () => {
  const env = { OPENAI_API_BASE: 'http://127.0.0.1:1', OPENAI_API_TYPE: 'azure' };
  expect(await upstreamsOf({ upstream: {} }, env, true)).toEqual({});
});

const urlFor = (keys, route, headers, upstreams = {}) =>
  new Addresses(upstreams, {}, keys).url(route, { rest: '/', headers });

test.each(['OPENAI_BASE_URL', 'OPENAI_API_BASE'])(
  'the key for an %s in .env.test is not sent to OpenAI',
  async (name) => {
    const box = await sandbox(echo);
    box.write('.env.test', `${name}=http://gateway.example/v1\nOPENAI_API_KEY=gateway\n`);
    const keys = gatewayKeys(dotenvsOf(box));
    const headers = { authorization: 'Bearer gateway' };
    expect(() => urlFor(keys, 'openai', headers)).toThrow(new RegExp(`${name}.*--upstream openai=URL`));
    expect(urlFor(keys, 'openai', { authorization: 'Bearer other' })).toBeInstanceOf(URL);
    expect(urlFor(keys, 'openai', headers, { openai: { url: 'http://gateway.example' } }).host).toBe('gateway.example');
  },
);

/** A copy of the built command in which the default upstream of `openai` is `url`, so that no test can reach the real one. */
function commandWithDefault(url) {
  const [from, to] = [path.join(CLI, '../..'), tempFolder()];
  mkdirSync(path.join(to, 'dist'));
  for (const name of ['package.json', 'dist/hook.cjs', 'dist/libraries', 'dist/validators'])
    symlinkSync(path.join(from, name), path.join(to, name));
  const parts = readFileSync(path.join(from, 'dist/command.cjs'), 'utf8').split(ROUTES.get('openai').url);
  expect(parts.length).toBeGreaterThan(1);
  writeFileSync(path.join(to, 'dist/command.cjs'), parts.join(url));
  return [process.execPath, path.join(to, 'dist/command.cjs')];
}

test('run refuses that key and fails, while another key goes to the default upstream', async () => {
  const box = await sandbox(echo);
  const gateway = await startUpstream(echo);
  box.write('.env.test', `OPENAI_BASE_URL=${gateway.url}/v1\nOPENAI_API_KEY=gateway\n`);
  const agent = `for (const key of ['gateway', 'own'])
    await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
      method: 'POST',
      headers: { authorization: 'Bearer ' + key, 'content-type': 'application/json' },
      body: ${JSON.stringify(JSON.stringify(chat('Hi')))},
    });`;
  const { code, stderr } = await box.reprise(['run', '--', process.execPath, box.write('agent.mjs', agent)], {
    program: commandWithDefault(box.upstream.url),
    env: others(box),
  });
  expect(stderr).toMatch(/its key belongs to the OPENAI_BASE_URL in a file such as .env.test.*--upstream openai=URL/);
  expect(code).toBe(1);
  expect(box.upstream.seen.map(({ headers }) => headers.authorization)).toEqual(['Bearer own']);
  expect(gateway.seen).toEqual([]);
});

test('nor has the token of an Anthropic profile with a base URL of its own', async () => {
  const box = await sandbox(echo);
  box.write('.config/anthropic/active_config', 'work\n');
  box.write('.config/anthropic/configs/work.json', { base_url: 'https://gateway.example' });
  const keysWith = (more) => gatewayKeys(dotenvsOf({ cwd: box.cwd, env: { HOME: box.cwd, ...more } }));
  const keys = keysWith();
  expect(() => urlFor(keys, 'anthropic', { authorization: 'Bearer any' })).toThrow('Anthropic profile "work"');
  expect(urlFor(keys, 'anthropic', { 'x-api-key': 'own' })).toBeInstanceOf(URL);
  expect(keysWith({ ANTHROPIC_AUTH_TOKEN: 'own' })).toEqual([]);
  expect(keysWith({ ANTHROPIC_PROFILE: 'home' })).toEqual([]);
});
