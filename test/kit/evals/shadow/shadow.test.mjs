import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { whyNotTwice } from '../../../../src/kit/evals/answers/eligibility.ts';
import { ask, chat, completion, echo, sendJson } from '../../../support/chat.mjs';
import { sandbox, startUpstream } from '../../../support/sandbox.mjs';

const KEY = 'client-key-8Hq2mZx71LpA';
const headers = { authorization: `Bearer ${KEY}` };
const mirrors = (box) => box.upstream.seen.filter(({ json }) => json.model === 'next');
/** An upstream on which the model `next` behaves as given. */
const withNext = (next) =>
  sandbox((request, response) => (request.json.model === 'next' ? next : echo)(request, response));

async function shadowed(box, flags, { mode = 'passthrough', target = 'next', env } = {}) {
  const proxy = await box.serve(mode, ['--shadow', target, '--shadow-report', 'out/shadow.json', ...flags], { env });
  const end = async () => {
    const ending = await proxy.stop();
    return { ...ending, report: JSON.parse(readFileSync(path.join(box.cwd, 'out/shadow.json'), 'utf8')) };
  };
  return { ...proxy, end };
}

test('run mirrors what goes live, records none of it, and has no evidence once all is replayed', async () => {
  const box = await withNext(echo);
  const agent = `for (let n = 0; n < 20; n++) await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST',
    body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content: 'word ' + n }] }) }).then((r) => r.text())`;
  const run = (mode) =>
    box.reprise(['run', '--mode', mode, '--shadow', 'next', '--', process.execPath, box.write('agent.mjs', agent)]);
  const first = await run('auto');
  expect(first.stderr).toContain('✓ shadow next: in 20 conversations it differs no more than the current model');
  expect(first.stderr).toContain('Spent 720 tokens.');
  expect(first.code).toBe(0);
  expect(Object.values(box.files()).join()).not.toContain('"next"');
  for (const mode of ['auto', 'replay'])
    expect(await run(mode)).toMatchObject({ code: 1, stderr: expect.stringContaining('there is no evidence') });
  expect(box.upstream.seen).toHaveLength(40);
});

test('differences and errors count against the gate, and no secret is reported', async () => {
  const box = await withNext((request, response) => {
    const said = request.json.messages[0].content;
    if (said === 'error') sendJson(response, { error: { message: `no access for ${KEY}` } }, 403);
    else if (said === 'cut')
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .end('data: {"choices":[{"delta":{"content":"re: cut"}}]}\n\n');
    else if (said === 'other') sendJson(response, completion(`it is ${KEY}`));
    else if (said === 'quota') sendJson(response, { error: `no quota for ${KEY}` });
    else echo(request, response);
  });
  const proxy = await shadowed(box, ['--shadow-min', '1', '--shadow-gate', '0.95']);
  for (const said of ['same', 'other', 'error', 'cut', 'quota'])
    expect((await ask(proxy, chat(said), { headers: { ...headers, 'idempotency-key': said } })).said).toBe(
      `re: ${said}`,
    );
  const { code, stderr, report } = await proxy.end();
  expect(code).toBe(1);
  expect(report).toMatchObject({ same: 1, different: 1, failed: 3, candidate: { tokens: { input: 22, output: 14 } } });
  expect(report.disagreements).toMatchObject([{ asked: 'other', differences: [{ before: 're: other' }] }]);
  expect(stderr).toContain('1 failed: a failure inside a 200: {"error":"no quota for');
  expect(stderr).toContain('20% of 5 conversations had only equal answers, which is under --shadow-gate 95%');
  expect(stderr + JSON.stringify(report)).not.toContain(KEY);
  expect(mirrors(box)[0].headers).toMatchObject(headers);
  expect(mirrors(box)[0].headers).not.toHaveProperty('idempotency-key');
});

test('another provider gets only its own key, and a paraphrase passes by embeddings', async () => {
  const box = await sandbox(echo);
  const other = await startUpstream(({ url }, response) =>
    sendJson(
      response,
      url.endsWith('embeddings') ? { data: [{ embedding: [1, 0] }, { embedding: [1, 0.1] }] } : completion('Re: hi!'),
    ),
  );
  const flags = ['--upstream', `local=${other.url}`, '--shadow-min', '1', '--embeddings', 'local:mini'];
  const proxy = await shadowed(box, flags, { target: 'local:llama3:8b', env: { LOCAL_API_KEY: 'local-key-4Tn9wQe2' } });
  const body = chat(
    [
      { role: 'system', content: KEY },
      { role: 'user', content: 'hello' },
    ],
    { api_key: 'short' },
  );
  await ask(proxy, body, { path: `/openai/v1/chat/completions?key=${KEY}`, headers: { ...headers, cookie: 'a=b' } });
  expect(await proxy.end()).toMatchObject({ code: 0, report: { same: 1 } });
  expect(other.seen.map(({ url }) => url)).toEqual(['/v1/chat/completions', '/v1/embeddings']);
  expect(other.seen[0]).toMatchObject({
    json: { model: 'llama3:8b' },
    headers: { authorization: 'Bearer local-key-4Tn9wQe2' },
  });
  expect(JSON.stringify(other.seen)).not.toMatch(new RegExp(`${KEY}|cookie|short`));
});

test('a candidate that hangs holds up no client, and the queue has an end', async () => {
  const held = [];
  let answer = (...call) => held.push(call);
  const box = await withNext((...call) => answer(...call));
  const proxy = await shadowed(box, []);
  for (let n = 0; n < 265; n++) await ask(proxy, chat('hi'));
  expect(held).toHaveLength(4);
  answer = echo;
  for (const call of held) echo(...call);
  const { report } = await proxy.end();
  expect(report).toMatchObject({ same: 260, skipped: { 'the queue was full; lower --shadow-rate': 5 } });
});

test('a seed picks the same sample again', async () => {
  const sample = async (seed) => {
    const box = await withNext(echo);
    const proxy = await shadowed(box, ['--shadow-rate', '0.5', '--shadow-seed', seed]);
    for (let n = 0; n < 20; n++) await ask(proxy, chat(`word ${n}`));
    await proxy.end();
    return mirrors(box)
      .map(({ json }) => json.messages[0].content)
      .sort();
  };
  const [first, again, other] = await Promise.all(['1', '1', '2'].map(sample));
  expect(again).toEqual(first);
  expect(other).not.toEqual(first);
  expect(Math.abs(first.length - 10)).toBeLessThan(6);
});

test('--max-live counts the mirror, server-side tools are left out, and one answer is too little', async () => {
  const box = await withNext(echo);
  const proxy = await shadowed(box, ['--max-live', '4']);
  await ask(proxy, chat('tool', { tools: [{ type: 'mcp' }] }));
  await ask(proxy, chat('first', { store: true }));
  await expect.poll(() => mirrors(box)).toHaveLength(1);
  await ask(proxy, chat('second'));
  const { code, report } = await proxy.end();
  expect(mirrors(box).map(({ json }) => json.store)).toEqual([false]);
  expect(report.skipped).toEqual({ 'the provider runs tools for it': 1, '--max-live was used up': 1 });
  expect([code, report.verdict]).toEqual([1, expect.stringContaining('too few samples')]);
});

test('a model in the path is replaced, and streams are compared however they are cut', async () => {
  const box = await sandbox(({ url }, response) => {
    const texts = url.includes('next') ? ['Hel', 'lo'] : ['Hello'];
    const event = (text, finishReason) =>
      `data: ${JSON.stringify({ candidates: [{ content: { parts: [{ text }] }, finishReason }] })}\n\n`;
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(texts.map((text) => event(text)).join('') + event('', 'STOP'));
  });
  const proxy = await shadowed(box, ['--shadow-min', '1']);
  const rest = `/v1beta/models/old:streamGenerateContent?alt=sse&key=${KEY}`;
  await ask(proxy, { contents: [{ parts: [{ text: 'hi' }] }] }, { path: `/gemini${rest}` });
  expect((await proxy.end()).code).toBe(0);
  expect(box.upstream.seen.map(({ url }) => url)).toEqual([rest, rest.replace('old', 'next')]);
});

test.each([
  [{ tools: [{ type: 'function' }, { name: 'a' }, { type: 'bash_20250124' }, { functionDeclarations: [] }] }, true],
  [{ toolConfig: { tools: [{ toolSpec: {} }] }, previous_response_id: 'r', mcp_servers: [] }, true],
  [{ tools: [{ type: 'code_execution_20250825', name: 'code_execution' }] }, false],
  [{ tools: [{ functionDeclarations: [], googleSearch: {} }] }, false],
  [{ tools: { codeExecution: {} } }, false],
  [{ toolConfig: { tools: [{ systemTool: {} }] } }, false],
  [{ input: [{ tools: [{ type: 'mcp' }] }] }, false],
  [{ mcp_servers: [{}] }, false],
  [{ conversation: 'conv_1' }, false],
  [{ promptVariables: { city: { text: 'Oslo' } } }, false],
  [{ prompt: { id: 'pmpt_1' } }, false],
])('%j may be sent twice: %s', (body, isSafe) => expect(!whyNotTwice({ body }, false)).toBe(isSafe));

test("a secret in a cassette's name is not reported", async () => {
  const box = await withNext((_, response) => sendJson(response, completion('something else')));
  const proxy = await shadowed(box, []);
  await ask({ url: `${proxy.url}/c/${KEY}` }, chat('Hi'), { headers });
  const { report } = await proxy.end();
  expect(report.different).toBe(1);
  expect(JSON.stringify(report)).not.toContain(KEY);
});

test('a judge at Anthropic is sent the version that it insists on', async () => {
  const box = await sandbox(({ url, json }, response) => {
    if (url.endsWith('embeddings')) sendJson(response, { data: [{ embedding: [1, 0] }, { embedding: [1, 1] }] });
    else sendJson(response, completion(json.model === 'next' ? 'It is sunny.' : 'It is bright.'));
  });
  const proxy = await shadowed(box, ['--embeddings', 'openai:small', '--judge', 'anthropic:judge']);
  await ask(proxy, chat('Weather?'));
  await proxy.end();
  expect(box.upstream.seen.at(-1)).toMatchObject({
    url: '/v1/messages',
    headers: { 'anthropic-version': '2023-06-01' },
  });
});
