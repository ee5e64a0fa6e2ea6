import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { ControlClient } from '../../src/testing/client.ts';
import { ask, CHAT, chat, completion, echo, sendJson } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { httpClient, notesOverHttp } from '../transports/mcp/raw-client.mjs';

const TEST = { file: 'shop.test.js', title: 'greets' };
const stored = (box) =>
  Object.values(box.files()).flatMap((text) => JSON.parse(text).exchanges.map(({ reply }) => reply.texts?.content));

async function runTest(proxy, questions, result, options) {
  const take = await new ControlClient(proxy.url).open({ cassette: 'shop/greets', test: TEST, ...options });
  for (const question of questions) await ask(take, chat(question));
  return take.close(result);
}

test.for([
  ['passed', ['Hi', 'New'], ['Hi', 'New']],
  ['failed', ['Hi', 'New'], ['Hi', 'New', 'Old']],
  [undefined, ['Hi', 'New'], ['Hi', 'New', 'Old']],
  ['passed', ['Hi'], ['Hi', 'Old']],
])('in record, a test that %s after asking %j leaves %j', async ([result, questions, left]) => {
  const box = await sandbox(echo);
  await runTest(await box.open('auto'), ['Hi', 'Old'], 'passed');
  const report = await runTest(await box.open('record'), questions, result);
  expect(stored(box)).toEqual(left.map((question) => `re: ${question}`));
  expect(report.dropped).toBe(left.includes('Old') ? 0 : 1);
  expect(/Dropped 1 replaced recording:\n.*greets.old-\w+\.json \(1\)/.test(report.summary)).toBe(
    !left.includes('Old'),
  );
});

test.for([[['Hi', 'New']], [['Hi']]])(
  'auto keeps and lists what a test that asked %j did not use',
  async ([questions]) => {
    const box = await sandbox(echo);
    await runTest(await box.open('auto'), ['Hi', 'Old'], 'passed');
    const report = await runTest(await box.open('auto'), questions, 'passed');
    expect(report).toMatchObject({ dropped: 0, unusedIn: [{ file: expect.stringContaining('old-'), count: 1 }] });
    expect(report.summary).toContain('Kept 1 unused recording. To see what can go: reprise prune');
    expect(await runTest(await box.open('replay'), ['Old'], 'passed')).toMatchObject({ ok: true, unusedIn: [] });
  },
);

test("nothing is dropped from another test's cassette, or for a route that only replays", async () => {
  const box = await sandbox(echo);
  const proxy = await box.open('record');
  await runTest(proxy, ['Theirs'], 'passed', { test: { ...TEST, title: 'other' } });
  await runTest(proxy, ['Ours'], 'passed');
  expect(stored(box)).toHaveLength(2);
  const take = await new ControlClient((await box.open('record', { routeMode: { openai: 'replay' } })).url).open({
    cassette: 'shop/greets',
  });
  await ask(take, chat('Other'), { path: '/groq/openai/v1/chat/completions' });
  expect(await take.close('passed')).toMatchObject({ dropped: 0, counts: { recorded: 1 } });
});

test('a cassette that is not named after its test keeps what other tests may need', async () => {
  const box = await sandbox(echo);
  const both = (title) => ({ cassette: 'shop/both', test: { ...TEST, title } });
  await runTest(await box.open('auto'), ['Theirs'], 'passed', both('first'));
  expect((await runTest(await box.open('record'), ['Ours'], 'passed', both('second'))).dropped).toBe(0);
  expect(stored(box)).toHaveLength(2);
});

test('a list of models is shared, whichever test asks for it', async () => {
  const box = await sandbox((_, response) => sendJson(response, { data: [] }));
  const list = async (proxy, cassette) => {
    const take = await new ControlClient(proxy.url).open({ cassette });
    const outcomes = [];
    for (const _ of [1, 2])
      outcomes.push((await ask(take, undefined, { method: 'GET', path: '/openai/v1/models' })).outcome);
    return [...outcomes, (await take.close('passed')).ok];
  };
  expect(await list(await box.open('replay'), 'a')).toEqual(['missed', 'missed', false]);
  expect(await list(await box.open('auto'), 'a')).toEqual(['recorded', 'replayed', true]);
  expect(await list(await box.open('replay'), 'b')).toEqual(['replayed', 'replayed', true]);
  expect(Object.keys(box.files())).toEqual([expect.stringMatching(/^shared.get-models/)]);
});

test('the trajectory shows what was sent now, and a live MCP call as soon as it has returned', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Hello')));
  const rules = [{ ignore: 'Ana|Bo' }];
  await runTest(await box.open('record', { rules }), ['I am Ana']);
  box.upstream.answer = notesOverHttp();
  const proxy = await box.open('auto', { rules, upstream: { notes: box.upstream.url } });
  const take = await new ControlClient(proxy.url).open({ cassette: 'shop/greets' });
  await ask(take, chat('I am Bo'));
  await httpClient(take.mcpUrl('notes')).call('echo', { text: 'ping' });
  const text = JSON.stringify(await take.trajectory());
  expect(text).toMatch(/I am Bo.*Hello.*echo.*ping/);
  expect(text).not.toContain('Ana');
});

test('1,000 takes that are open at once each get only their own answers', { timeout: 120_000 }, async () => {
  let count = 0;
  const box = await sandbox((_, response) => sendJson(response, completion(`answer ${count++}`)));
  const round = async (mode) => {
    const client = new ControlClient((await box.open(mode)).url);
    const takes = [];
    for (let number = 0; number < 1000; number++) takes.push(await client.open({ cassette: `t/${number}` }));
    const said = [];
    for (let from = 0; from < 1000; from += 100)
      said.push(
        ...(await Promise.all(takes.slice(from, from + 100).map(async (take) => (await ask(take, chat('Hi'))).said))),
      );
    return said;
  };
  const recorded = await round('record');
  expect(new Set(recorded).size).toBe(1000);
  expect(await round('replay')).toEqual(recorded);
});

test('the client says what went wrong', async () => {
  const proxy = await (await sandbox(echo)).open('replay');
  const client = new ControlClient(proxy.url);
  const take = await client.open({ cassette: 'a' });
  await ask(take, chat('Hi'));
  await expect(take.close('fine')).rejects.toMatchObject({ code: 'bad_request' });
  expect((await take.close('passed')).summary).toContain('✗ miss  cassette "a"');
  await proxy.stop();
  await expect(client.report()).rejects.toThrow('Is it still running');
});

test('a request that a retried test has recorded is not reported as left without a recording', async () => {
  const box = await sandbox((_, response) => sendJson(response, {}, 503));
  const proxy = await box.open('auto');
  expect((await runTest(proxy, ['Hi', 'Bye'], 'failed')).unrecorded).toHaveLength(2);
  box.upstream.answer = echo;
  await runTest(proxy, ['Hi'], 'passed');
  expect((await proxy.stop()).unrecorded).toHaveLength(1);
});

test('a request whose body arrives after its take has closed does not go live', async () => {
  const box = await sandbox(echo);
  const take = await new ControlClient((await box.open('auto')).url).open({ cassette: 'late' });
  const late = request(take.url + CHAT, { method: 'POST', headers: { expect: '100-continue' } });
  await once(late, 'continue');
  await take.close();
  const [reply] = await once(late.end(JSON.stringify(chat('Hi'))), 'response');
  expect([reply.resume().statusCode, box.upstream.seen]).toEqual([404, []]);
});

test.for([undefined, '', 'localhost:4747', 'https://127.0.0.1:1'])('a control client refuses the URL %j', (url) => {
  expect(() => new ControlClient(url)).toThrow("ControlClient needs the proxy's http:// URL");
});
