import { expect, test } from 'vitest';
import { echo, sendJson } from '../../../support/chat.mjs';
import { sandbox } from '../../../support/sandbox.mjs';

/** It swallows errors, and its questions differ only in a number. */
const AGENT = `const { MODEL = 'a', SYSTEM = 'Be brief.', ONLY, NOTE = '' } = process.env;
for (let n = 0; n < 30; n++) if (!ONLY || n === Number(ONLY))
  await (await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body: JSON.stringify({ model: MODEL,
    messages: [{ role: 'system', content: SYSTEM }, { role: 'user', content: 'Where is my order number ' + n + NOTE }] }) })).text();`;

async function committed() {
  const box = await sandbox(echo);
  box.write('agent.mjs', AGENT);
  /** The upstream answers 401 to each request that `refused` matches. */
  box.record = (env, refused) => {
    box.upstream.answer = (request, response) =>
      refused?.test(request.body) ? sendJson(response, { error: { message: 'no' } }, 401) : echo(request, response);
    return box.reprise(['run', '--mode', 'record', '--', 'node', 'agent.mjs'], { env });
  };
  box.diff = async () => {
    const { code, stdout } = await box.reprise(['diff', '--json']);
    return { code, ...JSON.parse(stdout) };
  };
  await box.record();
  box.git('init', '-q');
  box.git('add', '.');
  box.git('commit', '-qm', 'Record');
  return box;
}

test('a switch of models passes only once every conversation is answered again, and each counts once', async () => {
  const box = await committed();
  const refused = await box.record({ MODEL: 'b' }, /./);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('left 30 requests without a new')]);
  expect(await box.diff()).toMatchObject({ code: 2, verdict: 'incomplete', counts: { same: 0, kept: 30 } });
  expect((await box.reprise(['diff', '--markdown'])).stdout).toMatch(/^### Reprise: not all answers could be compared/);

  expect((await box.record({ MODEL: 'b' }, /number 7"/)).code).toBe(1);
  const partial = await box.reprise(['diff']);
  expect(partial.code).toBe(2);
  expect(partial.stdout).toContain('✗ not answered again  Where is my order number 7\n');
  expect(partial.stdout).toContain('✗ 30 conversations: 29 same, 1 not answered again\n');

  expect((await box.record({ MODEL: 'b' })).code).toBe(0);
  expect(await box.reprise(['diff'])).toMatchObject({ code: 0, stdout: '✓ 30 conversations: 30 same\n' });
});

test('record fails if an old recording stays in place of a new one', async () => {
  const box = await committed();
  const { code, stderr } = await box.record({}, /number 7"/);
  expect([code, stderr]).toEqual([1, expect.stringContaining('status 401; the old recording stays')]);
});

test('a new system prompt must reach every conversation too', async () => {
  const box = await committed();
  await box.record({ SYSTEM: 'Be kind.' }, /number 7"/);
  expect(await box.diff()).toMatchObject({ code: 2, counts: { same: 29, kept: 1 } });
});

test('one changed test is compared, and the others are counted apart', async () => {
  const box = await committed();
  await box.record({ ONLY: '3', NOTE: ' ' });
  expect(await box.diff()).toMatchObject({ code: 0, counts: { same: 1, kept: 29 } });
});
