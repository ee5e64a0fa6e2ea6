import { describe, expect, test } from 'vitest';
import { summaryText } from '../../src/app/index.ts';
import { ask, chat, echo } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { AGENTS, LOOKUP, PAY, shop } from './agents.mjs';

const [CHAT] = AGENTS;
const REWORDED = { tools: [{ ...LOOKUP, description: 'Look up a coupon by its code' }, PAY] };

describe.each(AGENTS)('$name', (agent) => {
  test('a miss names the nearest recording, the place and the words', async () => {
    const box = await shop();
    await box.run('auto', agent, [{ question: 'Empty my cart' }, {}, { question: 'Apply for a job' }]);
    for (const [change, turn, ...lines] of [
      [REWORDED, 1, 'tools[lookup].description', '  - Look up a coupon', '  + Look up a coupon by its code'],
      [{ system: 'You run a bar.' }, 1, 'system prompt', '  - You run a shop.', '  + You run a bar.'],
      [{ question: 'Now apply coupon SAVE10!' }, 1, 'user message, turn 1', '  - Apply coupon SAVE10'],
      [{ results: ['10% off', 'expired'] }, 3, 'result of lookup, turn 3', '  - applied', '  + expired'],
      [{ args: { code: 'SAVE20' } }, 2, 'call to lookup, turn 1'],
      [{ tools: [LOOKUP, { name: 'ship' }, PAY] }, 1, 'tools[ship] (added)'],
      [{ tools: [LOOKUP] }, 1, 'tools[pay] (removed)'],
      [{ tools: [PAY, LOOKUP] }, 1, 'tools[lookup] (moved)', 'Record it again:    RECORD'],
      [{ extra: { seed: 1 } }, 1, 'seed', '  + 1'],
      [{ results: ['10% off', 'applied', 'more'] }, 3, 'The conversation goes on past its last recorded turn (3).'],
    ]) {
      const { text } = await box.run('replay', agent, [change]);
      expect(text).toMatch(new RegExp(`nearest: .*apply-coupon-save10-\\w+.json, turn ${turn}\n`));
      expect(text).toContain(`\n  ${lines.join('\n  ')}`);
    }
  });

  test.each([
    ['an id', 'saved f4af', 'saved 91c2'],
    ['a duration', 'ok in 12 ms', 'ok in 340 ms'],
    ['an id in a field', { job: 'job_a1B2c3D4' }, { job: 'job_Z9y8X7w6' }],
    ['an order', 'Tags: [a, b, c]', 'Tags: [c, a, b]'],
  ])('for %s in a result, the only advice is to learn', async (_, recorded, present) => {
    const box = await shop();
    await box.run('auto', agent, [{ results: [recorded] }]);
    const { text } = await box.run('replay', agent, [{ results: [present] }]);
    expect(text).toContain('This looks like noise: reprise learn -- COMMAND');
    expect(text).not.toMatch(/RECORD|accept/);
  });
});

test('one change in many cassettes is one cause', async () => {
  const box = await shop();
  const tests = Array.from({ length: 15 }, (_, n) => ({ cassette: `t${n}`, question: `Case ${n}`, results: [] }));
  await box.run('auto', CHAT, tests);
  const { text } = await box.run(
    'replay',
    CHAT,
    tests.map((each) => ({ ...each, ...REWORDED })),
  );
  expect(text.replace(/nearest: .*case-0-\w+/, 'nearest: FILE').replace(/accept [0-9a-f]{6}-/, 'accept RUN-')).toBe(
    `✗ miss  cassette "t0", POST /openai/v1/chat/completions
  nearest: FILE.json, turn 1
  tools[lookup].description
    - Look up a coupon
    + Look up a coupon by its code
  The same change explains 14 other misses. It affects 15 cassettes.
  Record them again:   RECORD
  Or keep the answers: reprise accept RUN-1

✗ reprise: 0 replayed, 0 recorded, 15 missed.`,
  );
});

test.each([
  ['noise', (n, run) => ({ question: `Trace ${run ? 'c7d' : '9fa'}${n}e1b2a`, results: [] })],
  ['a changed tool', (n, run) => ({ results: [run ? `{"rows":${'[]'.repeat(n)}}` : `${n} rows`] })],
])('%s with other values in each test is one cause', async (_, change) => {
  const box = await shop();
  const tests = (run) => [1, 2, 3].map((n) => ({ cassette: `t${n}`, ...change(n, run) }));
  await box.run('auto', CHAT, tests(0));
  expect((await box.run('replay', CHAT, tests(1))).report.causes).toMatchObject([{ count: 3 }]);
});

test.each([
  ['a year', 'built in 2019', 'built in 2020'],
  ['a price', 'total 1000.10', 'total 1000.90'],
  ['a flag', { paid: true }, { paid: false }],
  ['a customer', { user_id: 1 }, { user_id: 2 }],
  ['a count', { items: 1 }, { items: 2 }],
])('%s does not look like noise', async (_, recorded, present) => {
  const box = await shop();
  await box.run('auto', AGENTS[3], [{ results: [recorded] }]);
  const { text } = await box.run('replay', AGENTS[3], [{ results: [present] }]);
  expect(text).not.toContain('noise');
  expect(text).toMatch(/The tool lookup gave another result.*reprise learn.*RECORD.*reprise accept/s);
});

const filler = 'Some words that stay as they are. '.repeat(2000);
test.each([
  ['a trailing space', 'Hi', 'Hi ', ['- "Hi"', '+ "Hi "']],
  ['line ends', 'a\nb', 'a\r\nb', ['+ "a\\r\\nb"']],
  ['a no-break space', 'a b', 'a\u00a0b', ['+ "a\\u{a0}b"']],
  ['an escape code', 'plain', '\x1b[2Jplain', ['+ \\u001b[2Jplain']],
  ['changes far apart', `Red. ${filler}\nCat.`, `Blue. ${filler}\nDog.`, ['+ Blue. Some', 'Dog.']],
  ['an image', 'QUJD'.repeat(900), 'QUJE'.repeat(1000), ['+ (4,000 characters of encoded data)']],
])('the diff shows %s', async (_, recorded, present, parts) => {
  const box = await shop();
  await box.run('auto', CHAT, [{ question: recorded }]);
  const { text } = await box.run('replay', CHAT, [{ question: present }]);
  for (const part of parts) expect(text).toContain(part);
  expect(text.length).toBeLessThan(900);
});

test('a message that is gone is shown by what it said', async () => {
  const box = await shop();
  await box.run('auto', CHAT);
  const { text } = await box.run('replay', CHAT, [{ system: undefined }]);
  expect(text).toContain('system prompt (removed)\n    - You run a shop.\n');
});

test('each state has its own remedy', async () => {
  const box = await shop();
  const embed = (proxy, path) => ask(proxy, { input: 'a' }, { path: `/openai/v1/${path}` });
  const recording = await box.open('auto');
  await Promise.all([ask(recording, chat('Hi')), embed(recording, 'embeddings')]);
  const proxy = await box.open('replay');
  await ask(proxy, chat('Hi'), { path: '/c/none/openai/v1/chat/completions' });
  await embed(proxy, 'moderations');
  await ask(proxy, chat('Hi'));
  expect((await ask(proxy, chat('Hi'))).json.error.message).toContain('recorded 1 time, and is now sent more often');
  const text = summaryText(await proxy.stop());
  expect(text).toMatch(/Nothing is recorded in .*none\.\n[\s\S]*is for this endpoint[\s\S]*a new retry or loop/);
  expect(text).not.toContain('reprise accept');
});

test('the nearest recording is the same conversation, however many tools changed', async () => {
  const box = await shop();
  const tools = [LOOKUP, PAY].map((tool) => ({ ...tool, strict: true }));
  await box.run('auto', CHAT, [{}, { question: 'Empty my cart', tools }]);
  const [cause] = (await box.run('replay', CHAT, [{ tools }])).report.causes;
  expect(cause.changes.map(({ place }) => place)).toEqual(['tools[lookup].strict', 'tools[pay].strict']);
});

test('a setting does not stand in for another with the same value', async () => {
  const box = await sandbox(echo);
  const recording = await box.open('record');
  for (const rest of [{ stream: true }, {}]) await ask(recording, chat('Name a fruit', { logprobs: true, ...rest }));
  const proxy = await box.open('replay');
  await ask(proxy, chat('Name a tree', { logprobs: true }));
  expect(proxy.report().causes[0].changes.map(({ place }) => place)).toEqual(['user message, turn 1']);
});
