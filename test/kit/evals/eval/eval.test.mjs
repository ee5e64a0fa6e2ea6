import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ask, chat, completion, echo, sendJson } from '../../../support/chat.mjs';
import { sandbox } from '../../../support/sandbox.mjs';

const KEY = 'sk-test-4f9a7c1e2b8d6a3f5c0e9b7d';
const AGENT = `const reply = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
  method: 'POST', body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content: 'hi' }] }) });
process.exitCode = reply.ok && process.env.REPRISE_TRIAL !== '3' ? 0 : 1;`;

async function recorded(questions = ['hi']) {
  const box = await sandbox(echo);
  const proxy = await box.open('record');
  for (const question of questions) await ask(proxy, chat(question));
  await proxy.stop();
  box.upstream.seen.length = 0;
  box.evaluate = async (args = [], env = {}) => {
    const result = await box.reprise(['eval', '--json', ...args], { env: { OPENAI_API_KEY: KEY, ...env } });
    return { ...result, ...(result.stdout && JSON.parse(result.stdout)) };
  };
  /** A text is an answer, a number a status, and a function answers by itself. The last one repeats. */
  box.answers = (...list) => {
    box.upstream.answer = (request, response) => {
      const next = list.length > 1 ? list.shift() : list[0];
      if (typeof next === 'function') next(request, response);
      else if (typeof next === 'string') sendJson(response, completion(next));
      else sendJson(response, { error: { message: 'no' } }, next, { 'retry-after': '0' });
    };
  };
  return box;
}

test('a case passes on 4 of 5 on another model, fails on 3, and the cassettes stay as they were', async () => {
  const box = await recorded();
  const before = box.files();
  box.answers('other', 're: hi');
  const passed = await box.evaluate(['--model', 'gpt-5', '--pass', '4']);
  expect(passed).toMatchObject({ code: 0, regression: { passes: 4, trials: 5 }, spent: { calls: 5, tokens: 90 } });
  expect(passed.stderr).toMatch(/It will make 5 live calls \(90 tokens when recorded\)[^[]*\[1\/5\]/);
  expect(box.upstream.seen[0].json).toEqual(chat('hi', { model: 'gpt-5' }));
  expect(box.upstream.seen[0].headers.authorization).toBe(`Bearer ${KEY}`);

  box.answers(`my key is ${KEY}`, `my key is ${KEY}`, 're: hi');
  const failed = await box.reprise(['eval', '--model', 'gpt-5', '--pass', '4', '--baseline', '0.8'], {
    env: { OPENAI_API_KEY: KEY },
  });
  expect(failed.code).toBe(1);
  expect(failed.stdout).toContain('- re: hi\n  | + my key is REDACTED__OPENAI_API_KEY__');
  expect(failed.stdout).toContain('✗ 7 days: 7/10 70% (39.7% to 89.2%) in 2 runs, baseline 80%');
  expect((await box.reprise(['runs', 'evals'])).stdout).toMatch(
    /all cassettes on gpt-5\n.*\n.*4\/5 80% \(37.6% to 96.4%\)/,
  );
  expect(box.files()).toEqual(before);
});

test('a failed first run is no baseline, and rates by meaning are a series of their own', async () => {
  const box = await recorded();
  box.answers(({ json }, response) =>
    sendJson(response, json.input ? { data: json.input.map(() => ({ embedding: [1, 0] })) } : completion('re: hello')),
  );
  const literal = await box.evaluate();
  expect([literal.code, literal.baseline]).toEqual([1, undefined]);
  const byMeaning = await box.evaluate(['--embeddings', 'openai:small']);
  expect(byMeaning).toMatchObject({ code: 0, baseline: 1, plan: { mostEmbeddingCalls: 5 }, spent: { calls: 10 } });
  box.answers('re: hi');
  expect(await box.evaluate()).toMatchObject({ code: 0, baseline: 1, windows: [{ runs: 1 }, { runs: 1 }] });
});

test('a command whose take asks to record changes no cassette, and the budget ends its loop', async () => {
  const box = await recorded();
  const before = box.files();
  box.write(
    'loop.mjs',
    `const post = (path, body) => fetch(process.env.REPRISE_URL + path,
      { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });
    const { id } = await (await post('/_reprise/takes', { cassette: 'default', mode: 'record' })).json();
    for (let n = 0; n < 50; n++) await (await post('/t/' + id + '/openai/v1/chat/completions', ${JSON.stringify(chat('hi'))})).json();`,
  );
  box.answers('other');
  expect(await box.evaluate(['--max-tokens', '30', '--', 'node', 'loop.mjs'])).toMatchObject({ code: 3 });
  expect(box.upstream.seen).toHaveLength(3);
  expect(box.files()).toEqual(before);
});

test('a dry run and CI send nothing, unless a flag says so', async () => {
  const box = await recorded(['a', 'b']);
  box.write('reprise.config.json', { mode: 'auto' });
  expect(await box.evaluate(['--dry-run'], { CI: '1' })).toMatchObject({ code: 0, plan: { calls: 10 } });
  expect(await box.evaluate([], { CI: '1' })).toMatchObject({ code: 2, stderr: expect.stringContaining('add --live') });
  expect(box.upstream.seen).toEqual([]);
  expect((await box.evaluate(['--live'], { CI: '1' })).status).toBe('passed');
});

test('an error is no failed trial, and resuming runs only what is left', async () => {
  const box = await recorded();
  const cut = (_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end('data: {"choices":[{"index":0,"delta":{"content":"re"}}]}\n\n');
  };
  box.answers(429, cut, 're: hi', 're: hi', 503);
  const first = await box.evaluate(['--concurrency', '1']);
  expect(first).toMatchObject({ code: 3, cases: [{ verdict: 'undecided', passes: 2, trials: 2 }], windows: [] });
  expect(first.cases[0].errors).toEqual(Array(3).fill('POST /openai/v1/chat/completions answered 503: no'));
  box.answers('re: hi');
  expect(await box.evaluate(['--resume'])).toMatchObject({ code: 0, spent: { calls: 3 }, regression: { passes: 5 } });
});

test.each([
  ['a spent budget', 're: hi', ['--max-tokens', '30'], 2, 'the budget of 30 tokens is spent'],
  ['--max-live', 're: hi', ['--max-live', '2'], 2, '--max-live allows 2 calls'],
  ['a refused key', 401, [], 1, 'answered 401'],
  ['a long retry-after', (_, response) => sendJson(response, {}, 429, { 'retry-after': '3600' }), [], 1, 'wait 3600 s'],
])('%s stops it', async (_, answer, args, calls, why) => {
  const box = await recorded();
  box.answers(answer);
  const result = await box.evaluate(['--concurrency', '1', ...args]);
  expect(result).toMatchObject({ code: 3, stopped: expect.stringMatching(why) });
  expect(box.upstream.seen).toHaveLength(calls);
});

test('no more trials run at once than --concurrency, and an interrupted eval keeps its results', async () => {
  const box = await recorded();
  const held = [];
  box.answers('re: hi', (_, response) => held.push(response));
  const { child, done } = box.start(['eval', '--concurrency', '2']);
  await expect.poll(() => held.length, { timeout: 20_000 }).toBe(2);
  child.kill('SIGTERM');
  await done;
  expect(box.upstream.seen).toHaveLength(3);
  expect((await box.evaluate(['--resume', '--dry-run'])).plan.calls).toBe(4);
});

test('an eval file checks by assertions and by a judge, and only reports a capability', async () => {
  const box = await recorded();
  box.write('evals/kind.json', { dimensions: { kind: { question: 'Is it kind?', scale: { 0: 'no', 5: 'yes' } } } });
  box.write(
    'evals/all.yaml',
    `\ufefftrials: 1\r\njudge: openai:judge\r\ncases:
  - { name: greets, cassette: default, turn: -1, assert: [{ answerContains: hello, toolNotCalled: refund }] }
  - { name: looks up, kind: capability, cassette: default, assert: [{ toolCalled: lookup }] }
  - { name: kind, kind: capability, cassette: default, rubric: kind.json }`,
  );
  let verdict = 'five';
  box.answers(({ json }, response) => sendJson(response, completion(json.model === 'judge' ? verdict : 'hello')));
  const invalid = await box.evaluate(['evals/all.yaml']);
  expect(invalid.cases.map((each) => each.verdict)).toEqual(['passed', 'failed', 'undecided']);
  expect(invalid.cases[2].errors[0]).toContain('no valid verdict');
  verdict = JSON.stringify({ kind: { score: 5, reason: 'It greets.' } });
  expect(await box.evaluate(['evals/all.yaml', '--resume'])).toMatchObject({ code: 0, graduates: [] });
  await box.evaluate(['evals/all.yaml']);
  expect(await box.evaluate(['evals/all.yaml'])).toMatchObject({ code: 0, graduates: ['kind'] });
});

test('a command runs live and is compared with its cassette', async () => {
  const box = await recorded();
  const before = box.files();
  box.write('agent.mjs', AGENT);
  box.answers('re: hi', `other ${KEY}`, 're: hi', 500);
  const { cases, code } = await box.evaluate(['default', '--trials', '4', '--pass', '2', '--', 'node', 'agent.mjs']);
  expect(code).toBe(3);
  expect(cases).toMatchObject([{ passes: 1, trials: 3, errors: [expect.stringContaining('answered 500')] }]);
  expect(cases[0].reasons).toEqual([expect.stringContaining('+ other'), 'the command exited with 1']);
  expect(box.files()).toEqual(before);
  const folder = path.join(box.cwd, '.reprise/evals');
  expect(readFileSync(path.join(folder, readdirSync(folder)[0]), 'utf8')).toContain('other REDACTED__');
});

test.each([
  [{ cases: [{ cassette: 'default', asert: [] }] }, 'cases[0] has the unknown key "asert"'],
  [{ pass: 6, cases: [{ cassette: 'default' }] }, 'cannot pass 6 of 5'],
  [{ cases: [{ cassette: 'default', turn: 2 }] }, 'There is no recorded turn 2 in'],
  [{ cases: [{ cassette: 'default', assert: [{ answerMatches: { requird: [] } }] }] }, 'requird'],
  [{ embeddings: 'nope:m', cases: [{ cassette: 'default' }] }, 'names the unknown route "nope"'],
  [{ cases: [{ cassette: 'broken' }] }, 'broken/a.json cannot be read'],
])('%j is refused before any call', async (file, message) => {
  const box = await recorded();
  box.write('eval.json', file);
  box.write('cassettes/broken/a.json', '{');
  expect(await box.evaluate(['eval.json'])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(box.upstream.seen).toEqual([]);
});

test('a request whose tools the provider runs is not sent again', async () => {
  const box = await recorded();
  const proxy = await box.open('auto');
  await ask(proxy, chat('mail Ana', { tools: [{ type: 'mcp', server_label: 'mail' }] }));
  await proxy.stop();
  box.upstream.seen.length = 0;
  expect((await box.evaluate()).stderr).toContain('tools that the provider runs');
  expect(box.upstream.seen.map(({ json }) => json.messages[0].content)).toEqual(Array(5).fill('hi'));
});
