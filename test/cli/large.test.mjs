import { expect, test } from 'vitest';
import { PassWatcher } from '../../src/app/hygiene/passes.ts';
import { chat, completion, echo } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

const exchange = (id, question, reply) => ({
  ...{ id: `${id}`, takeAgeMs: 0 },
  request: { method: 'POST', route: 'openai', path: '/v1/chat/completions', form: 'json', body: chat(question) },
  reply: { status: 200, headers: {}, ms: reply.frames.map(() => 0).join(' '), ...reply },
});
const saying = (text) => ({ framing: 'whole', frames: [JSON.stringify(completion(text))] });
/** Each file is recorded on another day, or `diff` would take two with the same ids for copies of each other. */
let day = 0;
function write(box, name, ...exchanges) {
  const recordedAt = new Date(Date.UTC(2020, 0, ++day)).toISOString().replace('Z', '+00:00');
  box.write(name, { format: 1, exchanges: exchanges.map((each) => ({ ...each, recordedAt })) });
}

test('diff finds the partner of each of many changed prompts, in any order', async () => {
  const box = await sandbox(echo);
  const asking = (id, words) => exchange(id, `${words} order number ${id} today?`, saying(`It is ${id}.`));
  write(box, 'a/shop/a.json', ...times(500, (id) => asking(id, 'Where is my')));
  write(box, 'b/shop/a.json', ...times(500, (id) => asking((id * 7) % 500, 'Where is the')));
  expect((await box.reprise(['diff', 'a', 'b'])).stdout).toBe('✓ 500 conversations: 500 same\n');
});

test('diff pairs many equal prompts that all changed in the same way', async () => {
  const box = await sandbox(echo);
  write(box, 'a/shop/a.json', ...times(200, (id) => exchange(id, 'Where is my order?', saying('Here.'))));
  write(box, 'b/shop/a.json', ...times(200, (id) => exchange(id, 'Where is the order?', saying('Here.'))));
  expect((await box.reprise(['diff', 'a', 'b'])).stdout).toBe('✓ 200 conversations: 200 same\n');
});

test('check needs the memory of one file, and many old files do not hide a damaged one', async () => {
  const box = await sandbox(echo);
  const frames = times(3, (index) => `data: {"choices":[{"delta":{"content":"${`${index} `.repeat(100_000)}"}}]}\n\n`);
  for (const id of times(100, String))
    write(box, `cassettes/a/${id}.json`, exchange(id, 'Hi', { framing: 'sse', frames }));
  box.write('cassettes/z/z.json', '{');
  const { code, stdout } = await box.reprise(['check'], { env: { NODE_OPTIONS: '--max-old-space-size=48' } });
  expect([code, stdout.match(/^! old-/gm).length]).toEqual([1, 40]);
  expect(stdout).toMatch(/… and 60 more\. For all of them, add --json\..*✗ damaged-.*1 error, 100 warnings/s);
});

test('export stops quietly when its reader leaves', async () => {
  const box = await sandbox(echo);
  write(box, 'cassettes/default/a.json', ...times(1000, (id) => exchange(id, 'Hi', saying('Hello'))));
  const { child, done } = box.start(['export']);
  child.stdout.once('data', () => child.stdout.destroy());
  expect(await done).toMatchObject({ code: 0, stderr: '' });
});

test('each of 20,000 tests knows which ended before it', () => {
  const watcher = new PassWatcher();
  for (const title of times(20_000, String)) {
    const take = { test: { file: 'a', title }, index: { cassette: title }, cursors: { uses: new Map() } };
    watcher.opened(take);
    watcher.closed(take, { ok: true, causes: [], errors: [] });
  }
  const { before } = watcher.passes.get('a > 2');
  expect([[...before], before.has('a > 1'), before.has('a > 2')]).toEqual([['a > 0', 'a > 1'], true, false]);
});

test('diff forgives thousands of fresh ids, but not the choice of another', async () => {
  const box = await sandbox(echo);
  for (const [side, choice] of Object.entries({ a: 7, b: 7, c: 8 })) {
    const ids = times(5000, () => crypto.randomUUID());
    write(box, `${side}.json`, exchange(1, `Pick one of ${ids.join(' ')}`, saying(`I pick ${ids[choice]}.`)));
  }
  const runs = await Promise.all(['b.json', 'c.json'].map((side) => box.reprise(['diff', 'a.json', side])));
  expect(runs.map(({ code }) => code)).toEqual([0, 1]);
});
