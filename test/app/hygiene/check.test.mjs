import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ask, chat, echo } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';
import { madeUp } from '../../support/secrets.mjs';

async function recorded(text = 'Hello', answer = echo) {
  const box = await sandbox(answer);
  const proxy = await box.open('auto');
  await ask(proxy, chat(text));
  await proxy.stop();
  const file = path.join('cassettes', Object.keys(box.files())[0]);
  const original = readFileSync(path.join(box.cwd, file), 'utf8');
  return {
    ...box,
    file,
    original,
    /** Writes a copy of the recording with a change, in a cassette of its own. */
    variant(name, change) {
      const document = JSON.parse(original);
      const text = change(document.exchanges[0]);
      box.write(`cassettes/${name}/a.json`, typeof text === 'string' ? text : document);
    },
    async check(args = [], options) {
      const { code, stdout, stderr } = await box.reprise(['check', '--json', ...args], options);
      return { code, stdout, stderr, ...JSON.parse(stdout || '{}') };
    },
  };
}
const kinds = ({ findings }) => findings.map(({ kind, subject }) => `${kind} ${subject.split('/')[1]}`);

test('what Reprise recorded is clean, placeholders included, however it is saved', async () => {
  const box = await recorded(`Use sk-proj-${madeUp('key')} and Bearer ${madeUp('token')}`);
  box.variant('windows', () => `\ufeff${box.original.replaceAll('\n', '\r\n')}`);
  expect(await box.reprise(['check', '--strict'])).toMatchObject({
    code: 0,
    stdout: '✓ reprise check: 2 files: 0 errors, 0 warnings.\n',
  });
});

test('each damaged file is named with its fault, and files can be chosen', async () => {
  const box = await recorded();
  box.variant('conflict', () => `<<<<<<< HEAD\n${box.original}`);
  box.variant('schema', (exchange) => void Object.assign(exchange.reply, { status: 'fine' }));
  const all = await box.check();
  expect(all).toMatchObject({ code: 1, ok: false, files: 3 });
  expect(all.findings.map(({ evidence }) => evidence[0])).toEqual([
    'it has git merge-conflict markers at line 1',
    expect.stringMatching(/reply\.status must be/),
  ]);
  expect(await box.check([box.file, 'default', 'cassettes/default/'])).toMatchObject({ code: 0, files: 1 });
  expect((await box.check(['cassettes/schema/a.json'])).findings).toEqual([all.findings[1]]);
  expect(await box.check(['gone.json'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"gone.json" is no'),
  });
});

test('secrets are found wherever they stand, and no part of one is printed', async () => {
  const box = await recorded();
  const key = `sk-proj-${madeUp('key')}`;
  const delta = (content) => `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content } }] })}\n\n`;
  box.variant('body', ({ request }) => void request.body.messages.push({ role: 'user', content: key }));
  box.variant('broken', () => `{"a": ${key}}`);
  box.variant('cookie', ({ reply }) => void Object.assign(reply.headers, { 'set-cookie': `a=${madeUp('key')}` }));
  box.variant('deltas', ({ reply }) => {
    const frames = [delta(key.slice(0, 15)), delta(key.slice(15))];
    Object.assign(reply, { framing: 'sse', ms: '1 1', frames, texts: undefined, parts: undefined });
  });
  box.variant('texts', ({ reply }) => void Object.assign(reply.texts, { content: [key.slice(0, 15), key.slice(15)] }));
  box.variant('view', (exchange) => {
    const reply = { status: 200, headers: {}, framing: 'whole', ms: '1', frames: ['{}'] };
    return JSON.stringify({ format: 1, exchanges: [{ ...exchange, number: undefined, view: [key], reply }] });
  });
  const result = await box.check();
  expect(kinds(result)).toEqual([
    'secret body',
    'damaged broken',
    ...['broken', 'cookie', 'deltas', 'texts', 'view'].map((name) => `secret ${name}`),
  ]);
  expect(result.stdout + result.stderr).not.toMatch(new RegExp(`sk-proj|${madeUp('key').slice(0, 5)}`));
});

test.each([
  ['.env', (box, secret) => box.write('.env', `SHOP_TOKEN=${secret}`), 'the value of SHOP_TOKEN'],
  ['a pattern', (box) => box.write('reprise.config.json', { redact: ['Q\\w{19}'] }), 'a match of a --redact pattern'],
])("a secret that %s makes known later is found, and kept out of the file's name", async (_, declare, words) => {
  // A long word with a digit never gets into a name.
  const secret = madeUp('shop', 20).replace(/\d/g, 'Q');
  const box = await recorded(secret);
  expect(box.file).toContain(secret.toLowerCase());
  declare(box, secret);
  const { code, stdout } = await box.reprise(['check']);
  expect(code).toBe(1);
  expect(stdout).toMatch(/^✗ secret-\w{6} {2}cassettes\/default\/\*-\w{12}\.json\n/);
  expect(stdout).toContain(`request: ${words}`);
  expect(stdout.toLowerCase()).not.toContain(secret.slice(0, 6).toLowerCase());
});

test('accepted and old answers, and having no cassette, fail only a strict check', async () => {
  const box = await recorded();
  const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString().replace('Z', '+00:00');
  box.variant('kept', (exchange) => void Object.assign(exchange, { acceptedAt: daysAgo(1) }));
  box.variant('month', (exchange) => void Object.assign(exchange, { recordedAt: daysAgo(31) }));
  box.variant('year', (exchange) => void Object.assign(exchange, { recordedAt: daysAgo(365) }));
  const lax = await box.check();
  expect([lax.code, ...kinds(lax)]).toEqual([0, 'accepted kept', 'old year']);
  const strict = await box.check(['--strict', '--max-age', '30d']);
  expect([strict.code, ...kinds(strict)]).toEqual([1, 'accepted kept', 'old month', 'old year']);
  expect(await box.check(['--strict', '--dir', 'typo'])).toMatchObject({ code: 1, findings: [{ kind: 'empty' }] });
});
