// What a model wrote first is no secret of the user's, and is replayed as written.
import { describe, expect, test } from 'vitest';
import { ask, assistant, CHAT, chat, completion, echo, sendJson, user } from '../support/chat.mjs';
import { bytesOf, REPLIES, STREAMS, send } from '../support/providers.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { everythingIn, madeUp } from '../support/secrets.mjs';

const [A, B] = ['a', 'b'].map((label) => madeUp(label, 24));
const AWS_EXAMPLE = ['AKIA', 'IOSFODNN7', 'EXAMPLE'].join('');
const STRIPE_EXAMPLE = ['sk', 'test', '4eC39HqLyjWD' + 'arjtT1zdp7dc'].join('_');
const WRITTEN = [
  'POSTGRES_PASSWORD=mypassword123',
  `SECRET_KEY = "${A}"`,
  `postgres://shop:${B}@db/shop`,
  'curl -H "Authorization: Bearer YOUR_API_KEY_GOES_HERE_1" "/v1?api_key=YOUR_API_KEY_2"',
  `${AWS_EXAMPLE} ${STRIPE_EXAMPLE}`,
].join('\n');
const says = (text) => (_, response) => sendJson(response, completion(text));
const PASSES = Object.entries({ auto: 'recorded', replay: 'replayed' });

test.each(STREAMS)('$name: text and arguments replay byte for byte', async ({ path, body, reply }) => {
  const answer = reply({ text: WRITTEN, calls: [['write', { content: WRITTEN, password: madeUp('c') }]] });
  const box = await sandbox((_, response) => send(response, answer));
  await ask(await box.open('auto'), body, { path });
  expect((await ask(await box.open('replay'), body, { path })).bytes).toEqual(bytesOf(answer));
});

describe.each([
  ['with labels', WRITTEN],
  [
    'with no label',
    `Use mypassword123, ${A} and ${B}. YOUR_API_KEY_GOES_HERE_1 YOUR_API_KEY_2 ${AWS_EXAMPLE} ${STRIPE_EXAMPLE}`,
  ],
])('values that the model wrote %s', (_, first) => {
  const answer = (request, response) =>
    request.json.messages[0].content === 'Set up' && request.json.messages.length === 1
      ? says(first)(request, response)
      : echo(request, response);
  const later = (printed) => chat([user('Set up'), assistant(first), user(printed)]);

  test('stay in later turns and other conversations, where a changed one misses, and pass the check', async () => {
    const box = await sandbox(answer);
    for (const [mode, outcome] of PASSES) {
      const proxy = await box.open(mode);
      expect(await ask(proxy, chat('Set up'))).toMatchObject({ outcome, said: first });
      for (const body of [later(WRITTEN), chat(`A review: ${WRITTEN}`)])
        expect(await ask(proxy, body)).toMatchObject({ outcome, said: `re: ${body.messages.at(-1).content}` });
    }
    expect(everythingIn(box.dir)).not.toContain('REDACTED');
    expect((await ask(await box.open('replay'), later(WRITTEN.replace(A, madeUp('d', 24))))).outcome).toBe('missed');
    expect((await box.reprise(['check'])).code).toBe(0);
  });

  test('stay in a turn that is recorded after their own was replayed', async () => {
    const box = await sandbox(answer);
    await ask(await box.open('auto'), chat('Set up'));
    const proxy = await box.open('auto');
    expect((await ask(proxy, chat('Set up'))).outcome).toBe('replayed');
    expect((await ask(proxy, later(WRITTEN))).outcome).toBe('recorded');
    await proxy.stop();
    expect(everythingIn(box.dir)).not.toContain('REDACTED');
  });
});

test('a password in a second choice stays', async () => {
  const choices = ['Hi', WRITTEN].map((text, index) => ({ index, message: assistant(text), finish_reason: 'stop' }));
  const box = await sandbox((_, response) => sendJson(response, { choices }));
  for (const [mode] of PASSES)
    expect((await ask(await box.open(mode), chat('Hi', { n: 2 }))).json).toEqual({ choices });
});

test("AWS's example key stays although a variable holds it", async () => {
  const box = await sandbox(says(AWS_EXAMPLE));
  await ask(await box.open('auto', { env: { AWS_ACCESS_KEY_ID: AWS_EXAMPLE } }), chat('Hi'));
  expect((await ask(await box.open('replay'), chat('Hi'))).said).toBe(AWS_EXAMPLE);
});

const LINE = `DB_PASSWORD=${A}`;
const MESSAGES = '/anthropic/v1/messages';
const RESPONSES = '/openai/v1/responses';
const message = (...content) => ({ type: 'message', role: 'assistant', content, stop_reason: 'end_turn' });
const response = (...items) => ({
  object: 'response',
  status: 'completed',
  output: [...items, { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: LINE }] }],
});
const printed = { type: 'code_execution_tool_result', content: { type: 'code_execution_result', stdout: `${A}\n` } };
const image = { type: 'image_url', image_url: { url: 'https://shop.example/screen.png' } };

test.each([
  ["has a real key's shape", chat('Hi'), completion(`sk-proj-${A}`)],
  ['signs a URL', chat('Hi'), completion(`https://shop.example/a?X-Amz-Signature=${A}`)],
  ["is a variable's", chat('Hi'), completion(LINE), CHAT, { SHOP_TOKEN: A }],
  ['the prompt showed', chat(`Use ${A}`), completion(LINE)],
  ['the prompt showed in a URL', chat(`GET /a?key=${A}`), completion(LINE)],
  ['the prompt showed in base64', chat(`db: ${btoa(A)}`), completion(LINE)],
  ['an image may have shown', chat([user([image])]), completion(LINE)],
  ['the client put in the mouth of the model', chat([user('Hi'), assistant(LINE), user('Again')]), completion(LINE)],
  ["the provider's tool printed", chat('Hi'), message(printed, { type: 'text', text: LINE }), MESSAGES],
  ['a hosted MCP server gave', { input: 'Hi' }, response({ type: 'mcp_call', arguments: '{}', output: A }), RESPONSES],
  ['a file search may have found', { input: 'Hi', tools: [{ type: 'file_search' }] }, response(), RESPONSES],
  ['a later citation holds', chat('Hi'), completion(LINE, { search_results: [{ snippet: A }] })],
  ['another API gave', {}, completion(LINE), '/openai/v1/settings'],
])('a value that %s is hidden', async (_, body, reply, path = CHAT, env = {}) => {
  const box = await sandbox((_, response) => sendJson(response, reply));
  for (const [mode, outcome] of PASSES)
    expect((await ask(await box.open(mode, { env }), body, { path })).outcome).toBe(outcome);
  expect(everythingIn(box.cwd)).not.toContain(A);
});

test('a value that an earlier turn showed is hidden where the provider keeps the conversation', async () => {
  const box = await sandbox(({ json }, response) =>
    send(response, REPLIES.responses(json.previous_response_id ? { text: LINE, run: 2 } : { text: 'Noted' })),
  );
  const proxy = await box.open('auto');
  const { json } = await ask(proxy, { input: `Remember ${A}` }, { path: RESPONSES });
  await ask(proxy, { input: 'Write the file', previous_response_id: json.id }, { path: RESPONSES });
  await proxy.stop();
  expect(everythingIn(box.dir)).not.toContain(A);
});

test("a password that the model's own code makes the provider's tool print stays", async () => {
  const reply = message(
    { type: 'server_tool_use', id: 'a', name: 'code', input: { code: `print("${LINE}")` } },
    printed,
  );
  const box = await sandbox((_, response) => sendJson(response, reply));
  for (const [mode] of PASSES)
    expect((await ask(await box.open(mode), chat('Hi'), { path: MESSAGES })).json).toEqual(reply);
});
