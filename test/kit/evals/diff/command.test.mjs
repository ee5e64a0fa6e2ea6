import { existsSync, readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ask, assistant, chat, completion, sendJson, system, user } from '../../../support/chat.mjs';
import { data, send, sse } from '../../../support/providers.mjs';
import { sandbox } from '../../../support/sandbox.mjs';

const calling = (name, given, id = 'call_1') => ({
  ...assistant(null),
  tool_calls: [{ id, type: 'function', function: { name, arguments: JSON.stringify(given) } }],
});

/** Each exchange is a request and the reply to it. */
async function record(box, dir, exchanges, options) {
  const proxy = await box.open('auto', { dir, ...options });
  for (const [request, reply, path] of exchanges) {
    box.upstream.answer = (_, response) =>
      reply.frames ? send(response, reply) : sendJson(response, path || reply.choices ? reply : completion(reply));
    await ask(proxy, typeof request === 'string' ? chat(request) : request, { path });
  }
  await proxy.stop();
}

async function diffOf(before, after, ...flags) {
  const box = await sandbox();
  await record(box, 'a', before);
  await record(box, 'b', after);
  const result = await box.reprise(['diff', 'a', 'b', ...flags]);
  return { box, ...result, ...(flags.includes('--json') && JSON.parse(result.stdout)) };
}

const loop = (id, order, answer) => {
  const [asked, call] = [user(`Where is ${order}?`), calling('track', { order }, id)];
  return [
    [chat([asked]), call],
    [chat([asked, call, { role: 'tool', tool_call_id: id, content: 'sent' }]), answer],
  ];
};

test('ids, the time of recording and chunking are no difference', async () => {
  const [one, two] = [crypto.randomUUID(), crypto.randomUUID()];
  const said = (id, ago) => `${id} left at ${new Date(Date.now() - ago).toISOString()}.`;
  const chunks = [...said(two, 0)].map((content) => data({ choices: [{ index: 0, delta: { content } }] }));
  const { code, stdout } = await diffOf(
    [...loop('call_a', one, said(one, 5000)), [{ q: 1 }, { id: 'x', created: 1, ok: true }, '/openai/v1/other']],
    [
      [{ q: 1 }, { id: 'y', created: 2, ok: true }, '/openai/v1/other'],
      ...loop(
        'call_b',
        two,
        sse([...chunks, data({ choices: [{ delta: {}, finish_reason: 'stop' }] }), data('[DONE]')]),
      ),
    ],
  );
  expect([code, stdout]).toEqual([0, '✓ 2 conversations: 2 same\n']);
});

test('another id from a list, another date and another ending are differences', async () => {
  const ids = [crypto.randomUUID(), crypto.randomUUID()];
  const cut = completion('Once');
  cut.choices[0].finish_reason = 'length';
  const side = (id, year, story) => [
    [`Delete one of ${ids}`, calling('remove', { id })],
    ['When?', `At ${year}-03-01T10:00:00Z`],
    ['A story', story],
  ];
  const { code, threads } = await diffOf(side(ids[0], 2020, 'Once'), side(ids[1], 2021, cut), '--json');
  expect(code).toBe(1);
  expect(threads.map(({ differences }) => differences[0].kind).sort()).toEqual(['arguments', 'finish', 'wording']);
});

test('conversations are paired though the model and the prompts changed', async () => {
  const asking = (text) => chat([system('Be brief'), user(text)], { model: 'gpt-5' });
  const { counts, threads } = await diffOf(
    [
      ['What is the capital of France?', 'Paris'],
      ['What is the capital of Peru?', 'Lima'],
      ['Sing', 'La'],
    ],
    [
      [asking('Please, what is the capital of Peru?'), 'Lima'],
      [asking('Say: what is the capital of France?'), 'Paris'],
    ],
    '--json',
  );
  expect(counts).toEqual({ same: 2, different: 0, added: 0, removed: 1, kept: 0 });
  expect(threads[0].notes).toEqual(['model gpt-4o → gpt-5', 'the system prompt changed', 'the prompt changed']);
});

test('an MCP call is compared by its arguments and its result, not by its id', async () => {
  const box = await sandbox();
  for (const [id, [dir, stock]] of Object.entries(Object.entries({ a: 3, b: 3, c: 0 }))) {
    const result = { content: [{ type: 'text', text: `${stock} left` }] };
    box.upstream.answer = ({ json }, response) => sendJson(response, { jsonrpc: '2.0', id: json.id, result });
    const proxy = await box.open('auto', { dir, upstream: { shop: `${box.upstream.url}/mcp` } });
    const message = { jsonrpc: '2.0', id, method: 'tools/call', params: { name: 'stock', arguments: { item: 'tea' } } };
    await ask(proxy, message, { path: '/mcp/shop', headers: { accept: 'application/json, text/event-stream' } });
    await proxy.stop();
  }
  expect((await box.reprise(['diff', 'a', 'b'])).code).toBe(0);
  expect((await box.reprise(['diff', 'a', 'c'])).stdout).toMatch(/MCP shop stock.*\[-3-\]\{\+0\+\} left/s);
});

test('with no embeddings it shows a word diff and claims nothing, for folders or files', async () => {
  const { box, code, stdout } = await diffOf([['When?', 'It will arrive soon.']], [['When?', 'It will come soon.']]);
  expect(code).toBe(1);
  expect(stdout).toContain('It will [-arrive-]{+come+} soon.');
  expect(stdout).toContain('says nothing about meaning');
  const fileIn = (dir) => `${dir}/default/${readdirSync(path.join(box.cwd, dir, 'default'))[0]}`;
  expect((await box.reprise(['diff', fileIn('a'), fileIn('b')])).stdout).toBe(stdout);
});

test('Markdown shows recorded text as text', async () => {
  const asked = '<img src=x> @team [a](b)';
  const { stdout } = await diffOf([[asked, 'Fine']], [[asked, '```\n# Big\n\u001b[2J']], '--markdown');
  expect(stdout).toContain('#### different: \\<img src=x\\> \\@team \\[a\\](b)');
  expect(stdout).toContain('````diff\n- Fine\n+ ```\n+ # Big\n+ \\u001b[2J\n````');
});

test('embeddings are recorded, replay with no endpoint, and are not themselves compared', async () => {
  const box = await sandbox();
  await record(box, 'old', [['Cancel it', "Sure! I've cancelled your plan."]]);
  await record(box, 'cassettes', [['Cancel it', 'I have cancelled your plan.']]);
  const diff = (...flags) => box.reprise(['diff', 'old', '--embeddings', 'openai:small', ...flags]);
  expect(await diff('--mode', 'replay')).toMatchObject({ code: 2, stderr: expect.stringContaining('--mode auto') });
  box.upstream.answer = (_, response) => sendJson(response, { data: [{ embedding: [1, 0] }, { embedding: [9, 4] }] });
  expect((await diff()).stdout).toBe('✓ 1 conversation: 1 same (1 in other words)\n');
  expect(box.upstream.seen.at(-1)).toMatchObject({ url: '/v1/embeddings', json: { model: 'small' } });
  box.upstream.seen.length = 0;
  const strict = await diff('--mode', 'replay', '--threshold', '0.95');
  expect([strict.code, box.upstream.seen]).toEqual([1, []]);
  expect(strict.stdout).toContain('the similarity is 0.91, under 0.95');
});

test("the judge's verdict on a doubted pair is recorded beside the embeddings", async () => {
  const box = await sandbox();
  await record(box, 'old', [['Tip?', 'Tipping is not customary here.']]);
  await record(box, 'cassettes', [['Tip?', 'People do not usually tip here.']]);
  const diff = (...flags) => box.reprise(['diff', 'old', '--embeddings', 'openai:small', ...flags]);
  const verdict = completion(JSON.stringify({ equivalence: { reason: 'The same.', score: 5 } }));
  box.upstream.answer = ({ json }, response) =>
    sendJson(response, json.input ? { data: [{ embedding: [1] }, { embedding: [1] }] } : verdict);
  expect((await diff()).code).toBe(1);
  expect((await diff('--judge', 'openai:big')).code).toBe(0);
  expect((await diff('--judge', 'openai:big', '--mode', 'replay')).code).toBe(0);
  expect(box.upstream.seen.slice(2).map(({ url }) => url)).toEqual(['/v1/embeddings', '/v1/chat/completions']);
});

test('against git, a recording made beside the old one is compared with it', async () => {
  const box = await sandbox();
  await record(box, 'cassettes', [['Größe?', 'Groß']], { cassette: 'shop/größe' });
  box.git('init', '-q');
  box.git('add', '.');
  box.git('commit', '-qm', 'Record');
  expect((await box.reprise(['diff'])).code).toBe(2);
  await record(box, 'cassettes', [[chat('Größe?', { model: 'gpt-5' }), 'Klein']], { cassette: 'shop/größe' });
  for (const sides of [['HEAD'], ['HEAD', 'cassettes/shop'], ['HEAD:cassettes/shop'], ['Shop/Größe'], ['cassettes']]) {
    const { counts } = JSON.parse((await box.reprise(['diff', ...sides, '--json'])).stdout);
    expect(counts).toEqual({ same: 0, different: 1, added: 0, removed: 0, kept: 0 });
  }
  rmSync(box.dir, { recursive: true });
  expect((await box.reprise(['diff'])).stdout).toContain('1 removed');
  expect(existsSync(box.dir)).toBe(false);
});

test.each([
  [['nowhere', 'empty'], '"nowhere" is not a file, a folder'],
  [['empty', 'empty'], 'has recordings to compare'],
  [['empty/note.txt', 'empty'], 'is not a file of a cassette'],
  [['broken', 'empty'], 'x-0123456789ab.json cannot be read'],
  [[], 'There is no commit to compare with'],
  [['empty', 'empty', '--threshold', '85'], '--threshold'],
])('%j cannot be compared', async (args, message) => {
  const box = await sandbox();
  box.write('empty/note.txt', 'A note');
  box.write('broken/x-0123456789ab.json', '{');
  expect(await box.reprise(['diff', ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
