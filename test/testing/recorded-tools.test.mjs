import { expect, test } from 'vitest';
import { scriptedCompletion } from '../../examples/scripted-model.mjs';
import { tool } from '../../src/testing/tool.ts';
import { sendJson } from '../support/chat.mjs';
import { expectPass, project } from './fixtures/runners.mjs';

const PREAMBLE = `
import assert from 'node:assert/strict';
import { tool } from 'reprise-proxy/tool';
const live = (value) => (process.env.CI ? process.exit(9) : value);
`;

/** Runs a program with no fixture under `reprise run`. In replay, `live()` ends it. */
async function program(packages) {
  const box = await project(
    'node-test',
    ({ json }, response) => sendJson(response, scriptedCompletion(json)),
    packages,
  );
  const run = (source, env) =>
    box.run([], {
      command: [box.write('app.mjs', PREAMBLE + source)],
      under: [],
      env: { OPENAI_API_KEY: 'made-up', ...env },
    });
  return { ...box, record: run, replay: (source, env) => run(source, { CI: 'true', ...env }) };
}

test('with no take, a tool only calls through, and looks like its function', () => {
  const add = Object.assign(
    function add(a, b) {
      return this.base + a + b;
    },
    { description: 'Adds' },
  );
  const wrapped = tool('add', add);
  expect([wrapped.call({ base: 1 }, 2, 3), wrapped.name, wrapped.length, wrapped.description]).toEqual([
    6,
    'add',
    2,
    'Adds',
  ]);
  expect(() => tool(add)).toThrow('takes a name and a function');
  expect(() => tool('add', add, { readonly: true })).toThrow('no option "readonly"');
  expect(() => tool('add', function* () {})).toThrow('is a generator');
});

test('values, errors and parallel calls come back as they were, and no secret is written', async () => {
  const box = await program();
  const source = `
    class Row { id = 1; get label() { return 'row ' + this.id; } }
    class NotFound extends Error { status = 404; }
    const all = () => [new Date(5), 2n, NaN, undefined, new Map([['a', new Set([1])]]),
      Buffer.from([0, 255]), { $type: 'x' }, new Row(), '1'];
    assert.deepEqual(tool('sync', () => live(all()), { types: [Row] })(), all());
    assert.equal(await tool('promising', () => Promise.resolve(live('text')))().then((text) => text), 'text');
    const find = tool('find', async () => { throw live(new NotFound('Gone', { cause: 1 })); }, { types: [NotFound] });
    await assert.rejects(find, NotFound);
    await assert.rejects(find, { message: 'Gone', status: 404, cause: 1 });
    await assert.rejects(tool('slow', async () => live(AbortSignal.abort()).throwIfAborted()), { name: 'AbortError' });
    const allocate = tool('allocate', async () => live(Buffer).alloc(-1));
    assert.match(await allocate().catch(String), /^RangeError \\[ERR_OUT_OF_RANGE\\]: /);
    const double = tool('double', async (db, n) => live(n * 2), { context: [0] });
    assert.deepEqual(await Promise.all([1, 2, 3].map((n) => double(process, n))), [2, 4, 6]);
    assert.equal(await tool('outer', async () => live(double(process, 4)))(), 8);
    const login = tool('login', async ({ dsn }) => live({ dsn, password: 'Zk39dkQp01mmXw7Lq' }));
    assert.equal((await login({ dsn: process.env.DB_PASSWORD })).dsn, process.env.DB_PASSWORD);`;
  expectPass(await box.record(source, { DB_PASSWORD: 'pw"8Hq2LmZ0v7Tb' }));
  expect(JSON.stringify(box.files())).not.toMatch(/8Hq2|Zk39/);
  const replayed = await box.replay(source, { DB_PASSWORD: 'another-password-1' });
  expect(replayed).toEqual({ code: 0, output: expect.stringContaining('11 replayed, 0 recorded, 0 missed') });
});

test('a value that could not come back fails the recording, though the agent swallows the error', async () => {
  const box = await program();
  const { code, output } = await box.record(`
    class Row {}
    const beyondJson = [Object.assign([], { count: 0 }), Object.defineProperty({}, 'id', { value: 1 })];
    for (const value of [new Row(), new Response(''), { close() {} }, ...beyondJson])
      await tool('find', async () => value)().catch(() => {});`);
  expect(code).toBe(1);
  for (const why of ['types: [Row]', 'a Response, whose state cannot be read', 'result.close is a function'])
    expect(output).toContain(why);
  for (const key of ['count', 'id']) expect(output).toContain(`result.${key} is a property that JSON leaves out`);
});

test('calls wait for their turn, reads may be left out, and another argument misses', async () => {
  const box = await program();
  const tools = `
    const read = tool('read', async (input) => live(input.id), { readOnly: true });
    const mail = tool('mail', async (input) => live(input.to));`;
  expectPass(await box.record(`${tools} await read({ id: 1 }); for (const to of 'abc') await mail({ to });`));
  const { code, output } = await box.replay(`${tools}
    assert.deepEqual(await Promise.all([mail({ to: 'b' }), mail({ to: 'a' })]), ['b', 'a']);
    await assert.rejects(mail({ to: 'd' }), { code: 'cassette_miss' });`);
  expect(code).toBe(1);
  expect(output).toMatch(/tools\/call mail\n.*\n {2}params\.arguments\.to\n {4}- c\n {4}\+ d\n/);
  expect(output).toContain('2 replayed, 0 recorded, 1 missed');
});

test('the AI SDK and the Agents SDK call a tool with their context, which is left out', async () => {
  const box = await program(['ai', '@ai-sdk/openai', '@openai/agents', 'zod']);
  const source = `
    import { openai } from '@ai-sdk/openai';
    import * as agents from '@openai/agents';
    import * as ai from 'ai';
    import { z } from 'zod';
    const execute = tool('lookup_coupon', async () => live({ percent: 10 }));
    const schema = z.object({ code: z.string() });
    const tools = { lookup_coupon: ai.tool({ inputSchema: schema, execute }) };
    const stopWhen = ai.stepCountIs(2);
    const { text } = await ai.generateText({ model: openai.chat('m'), prompt: 'coupon A', tools, stopWhen });
    const lookup = agents.tool({ name: 'lookup_coupon', description: '', parameters: schema, execute });
    const found = await lookup.invoke(new agents.RunContext({ db: process }), '{"code":"B"}');
    assert.deepEqual([text, found], ['You get 10% off.', { percent: 10 }]);`;
  expectPass(await box.record(source));
  expectPass(await box.replay(source));
  const { stdout } = await box.reprise(['show', 'default']);
  expect(stdout).toMatch(/tools\/call lookup_coupon.*\n +call +lookup_coupon {"code":"B"}\n +result +{"percent":10}/);
});
