import { expect, test } from 'vitest';
import { client, OFFLINE, ROOT } from '../server/intercept/clients.mjs';
import { ask, chat, echo } from '../support/chat.mjs';
import { REPLIES, send } from '../support/providers.mjs';
import { sandbox, startUpstream } from '../support/sandbox.mjs';
import { realtime, socketBox } from '../transports/websocket/support.mjs';
import { KEYS, verified } from '../upstream/cloud.mjs';

/** In the checkout, where the SDKs are. */
const run = (box, flags, source, env) =>
  box.reprise(['run', '--dir', box.dir, ...flags, '--', 'sh', '-c', 'cd "$0" && exec "$@"', ROOT, ...client(source)], {
    env: { ...OFFLINE, ...env },
  });
const routesIn = (box) =>
  Object.entries(box.files()).flatMap(([name, text]) =>
    JSON.parse(text).exchanges.map(({ request }) => `${name.split('/')[0]} ${request.route} ${request.path}`),
  );

test("clients with their provider's own URL record and replay, and the user's preload still runs", async () => {
  const box = await sandbox(({ url }, response) =>
    send(response, REPLIES[url.endsWith('/messages') ? 'anthropic' : 'chat']({ text: 'Hello' })),
  );
  const source = `
    import { request } from 'node:https';
    import OpenAI from 'openai';
    import { AnthropicBedrockMantle } from '@anthropic-ai/bedrock-sdk/mantle-client';
    const turn = { model: 'm', max_tokens: 9, messages: [{ role: 'user', content: 'Hi' }] };
    const together = new OpenAI({ baseURL: 'https://api.together.xyz/v1', apiKey: process.env.TOGETHER_API_KEY });
    console.log((await together.chat.completions.create(turn)).choices[0].message.content);
    console.log((await new AnthropicBedrockMantle().messages.create(turn)).content.at(-1).text);
    const url = 'https://api.fireworks.ai/inference/v1/chat/completions';
    const reply = await new Promise((resolve) => request(url, { method: 'POST', headers }, resolve).end(body('Hi')));
    console.log(reply.resume().statusCode);
    console.log(await post('https://api.together.xyz.example.test/v1/chat/completions', 'Hi'));`;
  for (const [mode, env, summary] of [
    ['auto', { ...KEYS, AWS_REGION: 'eu-west-3' }, '0 replayed, 3 recorded, 0 missed'],
    ['replay', {}, '3 replayed, 0 recorded, 0 missed'],
  ]) {
    const { stdout, stderr } = await run(box, ['--mode', mode], source, env);
    expect(stderr).toContain(summary);
    expect(stdout).toBe('Hello\nHello\n200\nlooked up api.together.xyz.example.test\n');
  }
  expect(routesIn(box).sort()).toEqual([
    'default bedrock-mantle /anthropic/v1/messages',
    'default fireworks /inference/v1/chat/completions',
    'default together /v1/chat/completions',
  ]);
  expect(verified(box.upstream.seen[1])).toContain('/eu-west-3/bedrock-mantle/');
});

test('--skip-hook leaves the process alone', async () => {
  const box = await sandbox(echo);
  const source = "console.log(await post('https://api.mistral.ai/v1/chat/completions', 'Hi'), process.env.PYTHONPATH)";
  expect((await run(box, ['--skip-hook'], source)).stdout).toBe('looked up api.mistral.ai undefined\n');
});

test("a test's subprocess uses that test's cassette, and a proxy in the command calls its upstream itself", async () => {
  const box = await sandbox(echo);
  const inner = client("await post('https://api.x.ai/v1/chat/completions', 'Hi')");
  const source = `
    import { execFileSync } from 'node:child_process';
    import { startProxy } from './dist/index.js';
    import { ControlClient } from './dist/client.js';
    const take = await new ControlClient(process.env.REPRISE_URL).open({ cassette: 'own' });
    const [program, ...words] = ${JSON.stringify(inner)};
    execFileSync(program, words, { env: { ...process.env, ...take.env } });
    await take.close('passed');
    const proxy = await startProxy({ mode: 'passthrough', cwd: ${JSON.stringify(box.cwd)} });
    await post(proxy.baseUrl('openai') + '/chat/completions', 'Nested');
    await proxy.stop();`;
  const { stderr } = await run(box, [], source);
  expect(stderr).toContain('0 replayed, 1 recorded, 0 missed');
  expect(routesIn(box)).toEqual(['own xai /v1/chat/completions']);
  expect(box.upstream.seen).toHaveLength(2);
});

test("a gateway in a framework's variable is recorded as its provider, and replays without the variable", async () => {
  const box = await sandbox(echo);
  const gateway = await startUpstream(echo);
  const source =
    "console.log(await post((process.env.MISTRAL_BASE_URL ?? 'https://api.mistral.ai/v1') + '/chat/completions', 'Hi'))";
  const REPRISE_UPSTREAM = box.env.REPRISE_UPSTREAM.replace(/,mistral=[^,]*/, '');
  const recorded = await run(box, [], source, { REPRISE_UPSTREAM, MISTRAL_BASE_URL: `${gateway.url}/team/compat` });
  expect(gateway.seen.map(({ url }) => url)).toEqual(['/team/compat/chat/completions']);
  expect(await run(box, ['--mode', 'replay'], source)).toMatchObject({ code: 0, stdout: recorded.stdout });
});

test('a client that turns the base URL into wss: reaches the proxy', async () => {
  const box = await socketBox(realtime());
  const source = `
    import { OpenAIRealtimeWS } from 'openai/realtime/ws';
    const socket = new OpenAIRealtimeWS({ model: 'gpt-realtime' });
    console.log((await socket.emitted('session.created')).type);
    socket.close();`;
  expect(await run(box, [], source)).toMatchObject({ code: 0, stdout: 'session.created\n' });
});

test('a client with a workload identity says that it needs --keyless, and starts with it', async () => {
  const box = await sandbox(echo);
  const source = `
    import OpenAI from 'openai';
    new OpenAI({ workloadIdentity: { identityProviderId: 'a', serviceAccountId: 'b', provider: {} } });`;
  expect(await run(box, [], source)).toMatchObject({ code: 1, stderr: expect.stringContaining('add --keyless ROUTE') });
  expect((await run(box, ['--keyless', 'openai'], source)).code).toBe(0);
});

test("replay gives a workload a dummy token, and refuses to renew a user's login", async () => {
  const box = await sandbox(echo);
  await ask(await box.open('auto'), chat('Hi'));
  await box.open('replay');
  const source = `
    import OpenAI from 'openai';
    const provider = { tokenType: 'jwt', getToken: async () => 'identity' };
    const openai = new OpenAI({ workloadIdentity: { identityProviderId: 'a', serviceAccountId: 'b', provider } });
    console.log((await openai.chat.completions.create(${JSON.stringify(chat('Hi'))})).object);
    const renewal = { method: 'POST', body: new URLSearchParams({ grant_type: 'refresh_token' }) };
    console.log((await fetch('https://auth.openai.com/oauth/token', renewal)).status);`;
  const { stdout, stderr } = await run(box, ['--mode', 'replay', '--keyless', 'openai'], source);
  expect(stdout).toBe('chat.completion\n400\n');
  expect(stderr).toContain('1 replayed, 0 recorded, 0 missed, 1 failed');
});
