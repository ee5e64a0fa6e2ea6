import { expect, test } from 'vitest';
import { Latch } from '../../../src/core/latch.ts';
import { ask, chat, echo } from '../../support/chat.mjs';
import { rawRequest } from '../../support/raw-client.mjs';
import { sandbox } from '../../support/sandbox.mjs';
import { madeUp } from '../../support/secrets.mjs';
import { api } from './support.mjs';

test('a missed or failed exchange has the message that its client got', async () => {
  const box = await sandbox((_, response) => response.destroy());
  const proxy = await box.open('replay', { routeMode: { groq: 'auto' } });
  await api(proxy, 'info');
  const replies = [await ask(proxy, chat('Hi')), await ask(proxy, chat('Hi'), { path: '/groq/v1/chat/completions' })];
  const details = await Promise.all([1, 2].map((number) => api(proxy, 'exchange', { number })));
  expect(details.map(({ error }) => error)).toEqual(replies.map(({ text }) => JSON.parse(text).error.message));
  expect(details).toMatchObject([{ cause: proxy.report().causes[0].id }, { row: { outcome: 'failed' } }]);
  expect(details[0].folder).toBeUndefined();
});

test('a call in flight has a row without its secrets, and its address leads to the exchange later', async () => {
  const answered = new Latch();
  const box = await sandbox((request, response) => answered.opened.then(() => echo(request, response)));
  const proxy = await box.open('auto', { cassette: 'My tests' });
  const key = madeUp('key');
  const call = ask(proxy, chat(`Say ${key}`), { headers: { authorization: `Bearer ${key}` } });
  const leavesAt = (text) => text.includes('in flight');
  const { text } = await rawRequest(`${proxy.url}/_reprise/api/events`, { method: 'GET', leavesAt });
  const { run, inFlight } = JSON.parse(/^data: (.*in flight.*)$/m.exec(text)[1]);
  const address = { run, flight: inFlight[0].number };
  expect((await api(proxy, 'exchange', address)).turn.sent[0].text).toMatch(/^Say REDACTED__/);
  answered.open();
  await call;
  const { row, folder } = await api(proxy, 'exchange', address);
  expect([row.outcome, folder]).toEqual(['recorded', 'my-tests']);

  const next = await box.open('replay');
  await api(next, 'info');
  await ask(next, chat('Another'));
  await expect(api(next, 'exchange', { run, number: 1 })).rejects.toThrow('404 The proxy has restarted');
});
