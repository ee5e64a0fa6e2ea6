import { expect, test } from 'vitest';
import { ask, CHAT, chat, completion, echo, sendJson } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { everythingIn, madeUp } from '../support/secrets.mjs';

const header = (name, value = (secret) => secret) => [name, (secret) => ({ headers: { [name]: value(secret) } })];
const mcp = (secret) => ({ mcp_servers: [{ type: 'url', authorization_token: secret }] });

/** Each says how a run comes to know a secret, which its prompt and the reply then quote. */
const SOURCES = [
  header('authorization', (secret) => `Bearer ${secret}`),
  header('proxy-authorization', (secret) => `Basic ${btoa(`ana:${secret}`)}`),
  header('cookie', (secret) => `theme=dark; session=${secret}`),
  ...['x-api-key', 'api-key', 'x-goog-api-key', 'x-amz-security-token', 'helicone-auth'].map((name) => header(name)),
  ['?key=', (secret) => ({ path: `${CHAT}?key=${secret}` })],
  ['?access_token=', (secret) => ({ path: `${CHAT}?v=1&access_token=${secret}` })],
  ['a variable', (secret) => ({ env: { SHOP_TOKEN: secret } })],
  ['a list in a variable', (secret) => ({ env: { SHOP_KEYS: `${madeUp('other')},${secret}` } })],
  ["a URL's password", (secret) => ({ env: { DATABASE_URL: `postgres://ana:${secret}@db/shop` } })],
  ["a URL's user", (secret) => ({ env: { SENTRY_DSN: `https://${secret}@errors.example/1` } })],
  ['.env', (secret) => ({ dotenv: `\ufeffexport SHOP_SECRET="${secret}" # live\r\n` })],
  ['.env, under another value', (secret) => ({ dotenv: `A_KEY=${secret}`, env: { A_KEY: madeUp('other') } })],
  ['.env, by reference', (secret) => ({ dotenv: `SHOP=${secret}\nSHOP_KEY=\${SHOP}` })],
  ["the proxy's token", (secret) => ({ options: { token: secret } })],
  ['tools[].authorization', (secret) => ({ fields: { tools: [{ type: 'mcp', authorization: secret }] } })],
  ['tools[].headers', (secret) => ({ fields: { tools: [{ type: 'mcp', headers: { 'X-Shop': secret } }] } })],
  ['mcp_servers[]', (secret) => ({ fields: mcp(secret) })],
  ['a batch', (secret) => ({ fields: { requests: [{ custom_id: 'a', params: mcp(secret) }] } })],
  ['a label in a text', (secret) => ({ fields: { instructions: `SHOP_API_KEY=${secret}` } })],
  ["a field's name", (secret) => ({ fields: { result: { SecretAccessKey: secret } } })],
  ["the user's pattern", () => ({ options: { redact: ['\\b7\\w{39}\\b'] } })],
];

test.each(SOURCES)('a secret from %s is in no file, and replay writes back another', async (_, source) => {
  const box = await sandbox(echo);
  const pass = async (mode, secret) => {
    const { dotenv = '', env, options, fields, ...request } = source(secret);
    box.write('.env', dotenv);
    const proxy = await box.open(mode, { env, ...options });
    const reply = await ask(proxy, chat(`${secret} is the one`, fields), request);
    await proxy.stop();
    box.write('.env', '');
    return reply;
  };
  const [first, second] = [madeUp('first'), madeUp('second')];
  expect((await pass('auto', first)).said).toBe(`re: ${first} is the one`);
  expect(box.upstream.seen[0].json.messages[0].content).toContain(first);
  expect(everythingIn(box.cwd).toLowerCase()).not.toContain(first.slice(0, 12).toLowerCase());
  for (const secret of [first, second])
    expect(await pass('replay', secret)).toMatchObject({ outcome: 'replayed', said: `re: ${secret} is the one` });
});

test('cookies, account headers and SigV4 are neither stored nor matched', async () => {
  const secrets = ['a', 'b', 'org', 'project', 'signature', 'session'].map((label) => madeUp(label));
  const box = await sandbox((_, response) =>
    sendJson(response, completion(`Cookies: ${secrets[0]} ${secrets[1]}`), 200, {
      'set-cookie': [`a=${secrets[0]}; Path=/`, `b=${secrets[1]}; HttpOnly`],
      'openai-organization': secrets[2],
    }),
  );
  const headers = {
    'openai-organization': secrets[2],
    'openai-project': secrets[3],
    authorization: `AWS4-HMAC-SHA256 Credential=ID/20270102/us-east-1/bedrock/aws4_request, Signature=${secrets[4]}`,
    'x-amz-security-token': secrets[5],
  };
  await ask(await box.open('auto'), chat('Hi'), { headers });
  expect((await ask(await box.open('replay'), chat('Hi'))).outcome).toBe('replayed');
  for (const secret of secrets) expect(everythingIn(box.cwd)).not.toContain(secret);
});

test('a key stays known however many others follow it', async () => {
  const box = await sandbox(echo);
  const proxy = await box.open('auto');
  await ask(proxy, chat('First'), { headers: { 'x-api-key': madeUp('key') } });
  const cookie = Array.from({ length: 400 }, (_, index) => `c${index}=${madeUp(`${index}`)}`).join('; ');
  await ask(proxy, chat('Second'), { headers: { cookie: cookie.slice(0, 8000) } });
  await ask(proxy, chat('Third'), { headers: { cookie: cookie.slice(8000) } });
  await ask(proxy, chat(`It was ${madeUp('key')}`));
  await proxy.stop();
  expect(everythingIn(box.cwd)).not.toContain(madeUp('key'));
});

test('a token that a reply hands out is masked when a later prompt quotes it', async () => {
  const box = await sandbox((request, response) =>
    request.url === '/login' ? sendJson(response, { access_token: madeUp('issued') }) : echo(request, response),
  );
  for (const [mode, outcome] of Object.entries({ auto: 'recorded', replay: 'replayed' })) {
    const proxy = await box.open(mode);
    const token = (await ask(proxy, {}, { path: '/xai/login' })).json.access_token;
    expect(await ask(proxy, chat(`Use ${token}`))).toMatchObject({ outcome, said: `re: Use ${token}` });
  }
  expect(everythingIn(box.cwd)).not.toContain(madeUp('issued'));
});

test('a value in .env is known past a # that Python would keep', async () => {
  const box = await sandbox(echo);
  box.write('.env', `DB_PASSWORD=abc#${madeUp('tail')} # live\n`);
  const proxy = await box.open('auto');
  await ask(proxy, chat(`abc#${madeUp('tail')}`));
  await proxy.stop();
  expect(everythingIn(box.dir)).not.toContain(madeUp('tail'));
});

test('words, paths and made-up keys stay text', async () => {
  const box = await sandbox(echo);
  const env = {
    A_KEY: 'password',
    KEY_FILE: 'keys/service.json',
    HOME_TOKEN: box.cwd,
    URL: 'db://shop_application@db',
    PARTITION_KEY: 'shop_application',
  };
  const text =
    'password keys/service.json shop_application sk-xxxxxxxxxxxxxxxxxxxxxxxx Bearer YOUR_OWN_API_KEY_GOES_HERE';
  const proxy = await box.open('auto', { env });
  await ask(proxy, chat(`${text} ${box.cwd} /a?key=favourite_colour task-0123456789abcdefghijklm`));
  await proxy.stop();
  expect(everythingIn(box.dir)).not.toContain('REDACTED');
});

test('a Basic login that a tool prints is not stored', async () => {
  const box = await sandbox(echo);
  const login = btoa(`shop:${madeUp('login')}`);
  const proxy = await box.open('auto');
  await ask(proxy, chat(`> Authorization: Basic ${login}\n${JSON.stringify({ authorization: `Basic ${login}` })}`));
  await proxy.stop();
  expect(everythingIn(box.dir)).not.toContain(login.slice(0, 20));
});
