import { expect, test } from 'vitest';
import { ask, assistant, chat, completion, sendJson, user } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';
import { api } from './support.mjs';

const hitsOf = async (proxy, q) => (await api(proxy, 'search', { q })).hits.filter((hit) => hit.in === 'text');

test('each turn that shows the words is a hit, and an excerpt is cut between words', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Seen.')));
  const [proxy, messages] = [await box.open('auto'), []];
  for (let turn = 0; turn < 8; turn++) {
    messages.push(user(`${'porcelain '.repeat(9)}a needle ${turn}${' porcelain'.repeat(9)}`));
    await ask(proxy, chat(messages));
    messages.push(assistant('Seen.'));
  }
  const viewer = await box.open('replay');
  const hits = await hitsOf(viewer, 'needle');
  expect([hits.length, (await hitsOf(viewer, 'seen')).length]).toEqual([8, 8]);
  expect(hits[0].before).toMatch(/^…(porcelain )+a $/);
  expect(hits[0].after).toMatch(/^ 0( porcelain)+…$/);
});

test("a model in the URL, an error's text and escaped text are found", async () => {
  const box = await sandbox((_, response) =>
    response.writeHead(400, { 'content-type': 'application/json' }).end('{"error":{"message":"Far too long"}}'),
  );
  const proxy = await box.open('auto');
  await ask(
    proxy,
    { contents: [{ parts: [{ text: 'Hi' }] }] },
    { path: '/gemini/v1beta/models/flash-9:generateContent' },
  );
  const content = String.raw`{"city":"Z\u00fcrich","note":"say \"hi\"\nnow"}`;
  await ask(proxy, chat([user('Go'), { role: 'tool', content }]));
  const viewer = await box.open('replay');
  const counts = { 'flash-9': 1, 'too long': 2, zürich: 1, 'say "hi" now': 1, '"city": "Zü': 1, 'say hi': 0 };
  for (const [q, count] of Object.entries(counts)) expect((await hitsOf(viewer, q)).length, q).toBe(count);
});
