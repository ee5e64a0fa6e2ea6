import { expect, test } from 'vitest';
import { completion, sendJson } from '../../support/chat.mjs';
import { expectPass, project, RUNNERS } from '../../testing/fixtures/runners.mjs';

const call = (id, name) => ({ id, type: 'function', function: { name, arguments: '{}' } });

/** Looks the order up, then mails, then sums up what it was told. */
function model({ json: { messages }, headers }, response) {
  if (headers.authorization !== 'Bearer made-up-key-for-forks')
    return sendJson(response, { error: { message: 'Bad key' } }, 401);
  const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
  const next = ['find', 'mail'][results.length];
  const calls = { role: 'assistant', tool_calls: [call(`call_${results.length}`, next)] };
  sendJson(response, completion(next ? calls : `Heard: ${results.join(', ')}`));
}

const AGENT = `
import { tool } from 'reprise-proxy/tool';
const recorded = (name, readOnly) => tool(name, async () => (console.log('ran', name), name + ' ok'), { readOnly });
const tools = { find: recorded('find', true), mail: recorded('mail'), refund: recorded('refund') };
export async function agent(content) {
  for (const messages = [{ role: 'user', content }]; ; ) {
    const reply = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
      method: 'POST',
      headers: { authorization: 'Bearer ' + process.env.OPENAI_API_KEY },
      body: JSON.stringify({ model: 'm', messages }),
    });
    const message = (await reply.json()).choices?.[0].message;
    if (!message?.tool_calls) return message?.content;
    messages.push(message);
    for (const { id, function: { name } } of message.tool_calls)
      messages.push({ role: 'tool', tool_call_id: id, content: await tools[name]().catch(() => 'failed') });
  }
}`;
const KEY = { OPENAI_API_KEY: 'made-up-key-for-forks' };

/** The cassette "shop" has five turns: model, find, model, mail, model. */
async function shop() {
  const box = await project('vitest', model);
  box.write('agent.mjs', AGENT);
  box.write('app.mjs', "import { agent } from './agent.mjs'; console.log(await agent(process.env.ASK ?? 'Order?'));");
  const app = ['--', process.execPath, 'app.mjs'];
  await box.reprise(['run', '--cassette', 'shop', ...app], { env: KEY });
  box.upstream.seen.length = 0;
  return {
    ...box,
    fork: (flags, env = KEY, from = 'shop') => box.reprise(['fork', from, '--as', 'other', ...flags, ...app], { env }),
    replay: (cassette) => box.reprise(['run', '--mode', 'replay', '--cassette', cassette, ...app]),
  };
}

test('a substitute is told in every later request, shown, and kept by a fork of the fork', async () => {
  const box = await shop();
  const original = box.files();
  const { code, stdout, stderr } = await box.fork(['--turn', '3', '--tool-result', 'no such order']);
  expect([code, stdout], stderr).toEqual([0, 'ran mail\nHeard: no such order, mail ok\n']);
  expect(stderr).toContain('"other" parts from "shop" at turn 3');
  expect(box.upstream.seen.map(({ json }) => json.messages[2].content)).toEqual(['no such order', 'no such order']);
  expect(box.files()).toMatchObject(original);
  expect(await box.replay('other')).toMatchObject({ code: 0, stdout: 'Heard: no such order, mail ok\n' });
  const shown = (await box.reprise(['show', 'other'])).stdout;
  expect(shown).toMatch(/find → no such order\n +\(told in place of: find ok\)/);
  expect(shown).toContain('5 exchanges');

  const again = await box.fork(
    ['--turn', '5', '--tool-result', 'token made-up-key-for-forks', '--as', 'third'],
    KEY,
    'other',
  );
  expect(again.stdout).toBe('Heard: no such order, token made-up-key-for-forks\n');
  expect(JSON.stringify(box.files())).not.toContain('made-up-key-for-forks');
});

test('--reply at the last turn needs no key, and only --force replaces a fork', async () => {
  const box = await shop();
  expect(await box.fork(['--turn', '5', '--reply', 'No.'], {})).toMatchObject({ code: 0, stdout: 'No.\n' });
  const refused = await box.fork(['--turn', '1', '--reply', 'Yes.'], {});
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('"other" exists already')]);
  expect(box.upstream.seen).toEqual([]);

  const before = box.files();
  const keyless = await box.fork(['--turn', '3', '--force'], {});
  expect([keyless.code, box.files()]).toEqual([1, before]);
  expect(keyless.stderr).toMatch(/Set OPENAI_API_KEY.*Turn 3 got no new answer/s);

  await box.fork(['--turn', '1', '--reply', 'Yes.', '--force'], {});
  expect((await box.reprise(['show', 'other'])).stdout).toMatch(/Yes\.\n\n1 exchange,/);
});

test('a tool that a reply calls runs, unless a write was replayed', async () => {
  const box = await shop();
  const flags = ['--turn', '5', '--reply', '{ toolCalls: [{ name: refund }] }', '--force'];
  const blocked = await box.fork(flags);
  expect([blocked.code, blocked.stdout]).toEqual([1, 'Heard: find ok, mail ok, failed\n']);
  expect(blocked.stderr).toContain('fork with: --mcp-mode record');
  expect(blocked.stderr).not.toContain('--mode record');

  const { code, stdout } = await box.fork([...flags, '--mcp-mode', 'record']);
  expect([code, stdout]).toEqual([0, 'ran find\nran mail\nran refund\nHeard: find ok, mail ok, refund ok\n']);
  expect(await box.replay('other')).toMatchObject({ code: 0, stdout: 'Heard: find ok, mail ok, refund ok\n' });
});

test("a fork may begin at a tool's call or a changed request, but nothing goes live before its turn", async () => {
  const box = await shop();
  const early = await box.fork(['--turn', '3'], { ...KEY, ASK: 'Other?' });
  expect([early.code, box.upstream.seen, box.cassettes()]).toEqual([1, [], ['shop']]);
  expect(early.stderr).toContain('never reached turn 3 of "shop", so "other" was not saved');
  expect((await box.fork(['--turn', '1'], { ...KEY, ASK: 'Other?' })).code).toBe(0);
  expect((await box.fork(['--turn', '4', '--force'])).stdout).toBe('ran mail\nHeard: find ok, mail ok\n');
});

test('bad input is refused before the command runs', async () => {
  const box = await shop();
  const cases = [
    [['--turn', '6'], '"shop" has no turn 6: its last is 5'],
    [['--turn', '0'], '--turn must be a whole number from 1'],
    [['--turn', '1', '--as', 'Shop'], '--as must name a cassette outside "shop"'],
    [['--turn', '2', '--reply', 'Hi'], 'These turns do: 1, 3, 5.'],
    [['--turn', '1', '--tool-result', 'x'], 'These turns do: 3, 5.'],
    [['--turn', '3', '--tool-result', 'x', '--result', '2'], 'Choose --result 1 for find'],
    [['--turn', '1', '--reply', '{ toolCalls: [{}] }'], '--reply.toolCalls[0]'],
    [['--turn', '1', '--reply', '{ toolCalls: ['], '--reply is neither JSON nor YAML'],
  ];
  for (const [flags, message] of cases)
    expect(await box.fork(flags)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test('under the fixtures, one test is forked and the others only replay', async () => {
  const box = await project('vitest', model);
  box.write('agent.mjs', AGENT);
  const suite = (tests) =>
    box.write('shop.test.js', `import { expect, test } from 'vitest'; import { agent } from './agent.mjs';\n${tests}`);
  const line = RUNNERS.vitest.setUp(box);
  const recorded = "test('one', () => agent('One?')); test('two', () => agent('Two?'));";
  suite(recorded);
  expectPass(await box.run(line, { env: KEY }));
  box.upstream.seen.length = 0;

  suite(`${recorded} test('new', () => agent('New?'));`);
  const flags = ['--turn', '5', '--as', 'forks/two', '--tool-result', 'bounced'];
  const command = [process.execPath, ...RUNNERS.vitest.command, ...line];
  const { stderr } = await box.reprise(['fork', 'shop.test/two', ...flags, '--', ...command], { env: KEY });
  expect(box.upstream.seen.map(({ json }) => json.messages[0].content)).toEqual(['Two?']);
  expect(box.cassettes(), stderr).toEqual(['forks/two', 'shop.test/one', 'shop.test/two']);

  suite(`test('fork', { meta: { reprise: { cassette: 'forks/two', mode: 'replay' } } }, async () => {
    expect(await agent('Two?')).toBe('Heard: find ok, bounced');
  });`);
  expectPass(await box.run(line));
});
