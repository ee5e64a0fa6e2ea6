import { expect, test } from 'vitest';
import { ask, chat, echo, sendJson } from '../../support/chat.mjs';
import { REPLIES, send } from '../../support/providers.mjs';
import { sandbox } from '../../support/sandbox.mjs';

const refuse =
  (status, message = 'No') =>
  (_, response) =>
    sendJson(response, { error: { message } }, status, { 'retry-after': '7' });

test.each([401, 402, 403, 408, 409, 429, 500, 503, 529])(
  'a %i is relayed, and saved only on request',
  async (status) => {
    const box = await sandbox(refuse(status));
    const proxy = await box.open('auto');
    expect(await ask(proxy, chat('Hi'))).toMatchObject({ status, outcome: 'forwarded' });
    expect((await proxy.stop()).unrecorded).toEqual([expect.stringContaining(`status ${status}`)]);
    await ask(await box.open('auto', { saveStatus: [status] }), chat('Hi'));
    const replayed = await ask(await box.open('replay'), chat('Hi'));
    expect(replayed).toMatchObject({ status, outcome: 'replayed', headers: { 'retry-after': '7' } });
  },
);

test.each([400, 404, 413, 422])('a %i is an answer, but does not replace a success', async (status) => {
  const box = await sandbox(echo);
  await ask(await box.open('record'), chat('Good'));
  box.upstream.answer = refuse(status);
  const recorder = await box.open('record');
  for (const text of ['Good', 'Bad']) await ask(recorder, chat(text));
  const proxy = await box.open('replay');
  expect((await ask(proxy, chat('Good'))).said).toBe('re: Good');
  expect(await ask(proxy, chat('Bad'))).toMatchObject({ status, outcome: 'replayed' });
});

test('a request whose retry was recorded is not listed as left out', async () => {
  const box = await sandbox(refuse(429));
  const proxy = await box.open('auto');
  await ask(proxy, chat('Hi'));
  box.upstream.answer = echo;
  await ask(proxy, chat('Hi'));
  expect((await proxy.stop()).unrecorded).toEqual([]);
});

test("a provider's failure inside a 200 is not saved", async () => {
  const box = await sandbox((_, response) => sendJson(response, { error: { code: 502, message: 'Down' } }));
  await ask(await box.open('auto'), chat('Hi'));
  expect((await ask(await box.open('replay'), chat('Hi'))).outcome).toBe('missed');
});

test.each([
  [400, '/gemini/v1beta/models/m:generateContent', 'x-goog-api-key', 'GEMINI_API_KEY'],
  [401, '/anthropic/v1/messages', 'x-api-key', 'ANTHROPIC_API_KEY'],
])('a %i to the dummy key says which key to set, and is not saved', async (status, path, header, variable) => {
  const box = await sandbox(refuse(status, 'API key not valid'));
  const proxy = await box.open('auto');
  const reply = await ask(proxy, chat('Hi'), { path, headers: { [header]: proxy.env[variable] } });
  expect(reply.json.error.message).toContain(`Set ${variable}`);
  expect((await ask(await box.open('replay'), chat('Hi'), { path })).outcome).toBe('missed');
});

test('a 4xx to a request that quotes a replayed id is not saved, and record is advised', async () => {
  const path = '/openai/v1/responses';
  const box = await sandbox((_, response) => send(response, REPLIES.responses({ text: 'Hello' })));
  await ask(await box.open('auto'), { input: 'Hi' }, { path });
  box.upstream.answer = refuse(404);
  const proxy = await box.open('auto');
  const { id } = (await ask(proxy, { input: 'Hi' }, { path })).json;
  expect((await ask(proxy, { input: 'More', previous_response_id: id }, { path })).outcome).toBe('forwarded');
  expect((await proxy.stop()).unrecorded).toEqual([expect.stringContaining('--mode record')]);
});

test('an upstream that hangs up gives a 502 that names it', async () => {
  const box = await sandbox((_, response) => response.destroy());
  const reply = await ask(await box.open('auto'), chat('Hi'));
  expect(reply).toMatchObject({ status: 502, outcome: 'failed' });
  expect(reply.json.error.message).toContain(box.upstream.url);
});

test('--max-live stops calls beyond the budget, also concurrent ones, and fails the run', async () => {
  const box = await sandbox(echo);
  const proxy = await box.open('auto', { maxLive: 2 });
  const replies = await Promise.all(['a', 'b', 'c', 'd'].map((text) => ask(proxy, chat(text))));
  expect(replies.filter(({ text }) => text.includes('--max-live'))).toHaveLength(2);
  expect(box.upstream.seen).toHaveLength(2);
  expect((await proxy.stop()).ok).toBe(false);
});
