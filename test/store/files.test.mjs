import { readdirSync, renameSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cassetteFolder } from '../../src/store/cassette/name.ts';
import { ask, assistant, CHAT, chat, completion, echo, sendJson, system, user } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

const FIRST = [user('Grüße, '.repeat(20))];
const SECOND = [...FIRST, assistant('Yes?'), user('Line\r\nbreak')];

async function recorded() {
  const box = await sandbox(echo);
  const proxy = await box.open('auto');
  for (const messages of [FIRST, SECOND, 'Other']) await ask(proxy, chat(messages));
  await proxy.stop();
  const [[name, text]] = Object.entries(box.files());
  return { box, name, text };
}

const sorted = (_, value) =>
  value?.constructor === Object
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

test.each([
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['a byte order mark', (text) => `\ufeff${text}`],
  ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['sorted keys on one line', (text) => JSON.stringify(JSON.parse(text), sorted)],
  ['escaped letters', (text) => text.replaceAll('ü', '\\u00fc').replaceAll('/', '\\/')],
])('a file saved with %s replays, and recording the same again leaves it alone', async (_, save) => {
  const { box, name, text } = await recorded();
  box.write(`cassettes/${name}`, save(text));
  const saved = box.files();
  expect((await ask(await box.open('replay'), chat(SECOND))).said).toBe('re: Line\r\nbreak');
  const proxy = await box.open('record');
  await ask(proxy, chat(SECOND));
  await proxy.stop();
  expect(box.files()).toEqual(saved);
});

test.each([
  ['it is empty', () => ''],
  ['not valid JSON', (text) => text.slice(0, 200)],
  ['a Markdown code fence at line 1', (text) => `\`\`\`json\n${text}`],
  ['merge-conflict markers at line 2', (text) => text.replace('\n', '\r\n<<<<<<< HEAD\r\n')],
  ['Git LFS pointer', () => 'version https://git-lfs.github.com/spec/v1\n'],
  ['needs a newer Reprise', (text) => text.replace('"format": 2', '"format": 3')],
  ['does not have "format": 2', () => '[]'],
  ['exchanges[0].reply.status', (text) => text.replace('"status": 200', '"status": "ok"')],
  ['a "body" but no "form"', (text) => text.replace('"form": "json",', '')],
  ['"body" must be a string', (text) => text.replace('"form": "json"', '"form": "base64"')],
  ['which is not above it', (text) => ({ format: 2, exchanges: JSON.parse(text).exchanges.slice(1) })],
])('a damaged file is named and left as it is: %s (%#)', async (why, damage) => {
  const { box, name, text } = await recorded();
  box.write(`cassettes/${name}`, damage(text));
  const damaged = box.files();
  for (const mode of ['replay', 'auto', 'record']) {
    const proxy = await box.open(mode);
    const { message } = (await ask(proxy, chat(FIRST))).json.error;
    expect(message).toContain(`${name} cannot be read`);
    expect(message).toContain(why);
    expect(message).not.toContain('\n');
    expect((await ask(proxy, chat('Other'))).said).toBe('re: Other');
    await proxy.stop();
  }
  expect(box.files()).toEqual(damaged);
});

test('a file that is damaged while a recording waits for it is left alone, and the recording kept', async () => {
  const { box, name } = await recorded();
  const third = chat([...SECOND, assistant('And?'), user('More')]);
  const proxy = await box.open('auto');
  await ask(proxy, third);
  box.write(`cassettes/${name}`, '{');
  expect((await ask(await box.open('replay'), third)).said).toBe('re: More');
  expect(box.files()[name]).toBe('{');
});

test('a renamed file replays, and keeps its name when recorded again', async () => {
  const { box, name } = await recorded();
  renameSync(path.join(box.dir, name), path.join(box.dir, 'default/mine.json'));
  const names = Object.keys(box.files());
  box.upstream.answer = (_, response) => sendJson(response, completion('New'));
  await ask(await box.open('record'), chat(SECOND));
  const proxy = await box.open('replay');
  expect((await ask(proxy, chat(SECOND))).said).toBe('New');
  expect((await ask(proxy, chat(FIRST))).outcome).toBe('replayed');
  expect(Object.keys(box.files())).toEqual(names);
});

test('a cassette that is a link to a folder is listed', async () => {
  const { box } = await recorded();
  renameSync(path.join(box.dir, 'default'), path.join(box.cwd, 'elsewhere'));
  symlinkSync(path.join(box.cwd, 'elsewhere'), path.join(box.dir, 'linked'), 'junction');
  expect((await box.reprise(['ls'])).stdout).toContain('linked');
});

const long = (word) => `${word} ${'lorem ipsum '.repeat(40)}`;
const tools = [{ name: long('TOOL') }];
const marked = (text, isLast) =>
  user([{ type: 'text', text, cache_control: isLast ? { type: 'ephemeral' } : undefined }]);

test.each([
  [CHAT, (texts) => chat([system(long('SYSTEM')), ...texts.map(user)], { tools })],
  [
    '/anthropic/v1/messages',
    (texts) => ({ system: long('SYSTEM'), tools, messages: texts.map((text, at) => marked(text, !texts[at + 1])) }),
  ],
  [
    '/gemini/v1beta/models/m:generateContent',
    (texts) => ({
      systemInstruction: { parts: [{ text: long('SYSTEM') }] },
      tools,
      contents: texts.map((text) => ({ role: 'user', parts: [{ text }] })),
    }),
  ],
])('100 turns at %s grow linearly', async (route, bodyOf) => {
  const box = await sandbox((_, response) => sendJson(response, completion('Fine')));
  const bodies = Array.from({ length: 100 }, (_, turn) => {
    const texts = Array.from({ length: turn + 1 }, (__, at) => long(`TURN${at}`));
    const body = bodyOf(texts);
    // The model's turn ends the opening.
    body.messages?.splice(route === CHAT ? 2 : 1, 0, assistant('Go on'));
    body.contents?.splice(1, 0, { role: 'model', parts: [{ text: 'Go on' }] });
    return body;
  });
  const recorder = await box.open('auto');
  for (const body of bodies) await ask(recorder, body, { path: route });
  const proxy = await box.open('replay');
  const text = Object.values(box.files()).join('');
  expect(text.match(/SYSTEM|TOOL/g)).toHaveLength(2);
  expect(text.length).toBeLessThan(100 * 2500);
  for (const body of bodies) expect((await ask(proxy, body, { path: route })).outcome).toBe('replayed');
});

test('any name gets a folder of its own that every system accepts', () => {
  const names = [
    'a:b',
    'a?b',
    'a\\..\\b',
    'CON',
    'nul.txt',
    '.journal',
    'end.',
    '...',
    '🙂',
    '東'.repeat(200),
    'J\u030c',
  ];
  const folders = names.map(cassetteFolder);
  expect(new Set(folders).size).toBe(names.length);
  for (const folder of folders) {
    expect(folder).not.toMatch(/[<>:"\\|?*/]|^\.|\.$|^(?:con|nul)(?:\.|$)/);
    expect(Buffer.byteLength(folder)).toBeLessThan(255);
    expect(cassetteFolder(folder)).toBe(folder);
  }
});

test('a named cassette is a folder, and cannot lead out of --dir', async () => {
  const box = await sandbox(echo);
  const inside = (name) => ({ path: `/c/${encodeURIComponent(name)}${CHAT}` });
  const recorder = await box.open('auto');
  await ask(recorder, chat('Hi'), inside('Cart/adds a thing'));
  for (const name of ['../out', '/out', 'a/../../out']) {
    expect((await ask(recorder, chat('Hi'), inside(name))).text).toContain('cannot name a cassette');
  }
  const proxy = await box.open('replay');
  expect(Object.keys(box.files()).map(path.dirname)).toEqual([path.join('cart', 'adds-a-thing')]);
  expect(readdirSync(box.cwd)).not.toContain('out');
  expect((await ask(proxy, chat('Hi'), inside('Cart'))).outcome).toBe('missed');
  expect((await ask(proxy, chat('Hi'), inside('Cart/adds a thing'))).outcome).toBe('replayed');
});
