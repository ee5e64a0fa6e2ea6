import { existsSync } from 'node:fs';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import Ajv from 'ajv';
import harSchemas from 'har-schema';
import { expect, test } from 'vitest';
import { ask, chat, completion, echo } from '../../support/chat.mjs';
import { sandbox } from '../../support/sandbox.mjs';

const URI = 'https://api.openai.com/v1/chat/completions';
const KEY = 'q7Lm2Xv9Rt4Kp8Zw3Nb6';
const reply = (text) => JSON.stringify(completion(text), null, 1);
const entry = (prompt, content, { url = URI, status = 200, headers = [] } = {}) => ({
  request: {
    method: 'POST',
    url,
    headers: [{ name: 'Authorization', value: `Bearer ${KEY}` }],
    postData: { mimeType: 'application/json', text: JSON.stringify(chat(prompt)) },
  },
  response: { status, headers, content: { mimeType: 'application/json', ...content } },
});
const har = (...entries) => ({ log: { entries } });
const yamlRequest = (prompt, uri = URI) =>
  `- request:\n    method: post\n    uri: ${uri}\n    body: '${JSON.stringify(chat(prompt))}'\n`;

test('each format replays its bytes, with no secret saved, and importing again adds nothing', async () => {
  const box = await sandbox();
  const packed = brotliCompressSync(reply('polly'));
  const chunks = [packed.subarray(0, 7), packed.subarray(7)].map((chunk) => chunk.toString('base64'));
  const headers = [{ name: 'Content-Encoding', value: 'br' }];
  const files = [
    box.write(
      'vcrpy.yaml',
      `\ufeffinteractions:\n${yamlRequest('a')}  response:
    status: {code: 200}
    headers: {Content-Encoding: [gzip]}
    body: {string: !!binary ${gzipSync(reply('vcrpy')).toString('base64')}}\n`.replaceAll('\n', '\r\n'),
    ),
    box.write(
      'ruby.yml',
      `http_interactions:\n${yamlRequest('b', 'https://api.openai.com/<VERSION>/chat/completions')}  response:
    status: {code: 200}
    body:\n      string: '["ruby"]\n\n'\n`,
    ),
    box.write(
      'parsed.yaml',
      `interactions:\n${yamlRequest('c')}  response:
    status: {code: 200}
    parsed_body: {y: n, text: 1e3, whole: 1.0, big: 12345678901234567891, tag: !!python/name:os.getcwd x}\n`,
    ),
    box.write(
      'polly.har',
      har(
        entry('d', { encoding: 'base64', text: JSON.stringify(chunks) }, { headers }),
        entry('d', { text: reply(`again ${KEY}`) }, { headers }),
      ),
    ),
  ];
  const run = async () =>
    JSON.parse((await box.reprise(['import', ...files, '--fill', '<VERSION>=v1', '--json'])).stdout);
  expect((await run()).files.map(({ format, imported, inexact }) => [format, imported, inexact])).toEqual([
    ['vcrpy', 1, 0],
    ['Ruby VCR', 1, 0],
    ['pydantic-ai', 1, 1],
    ['HAR', 2, 0],
  ]);
  const saved = box.files();
  expect(JSON.stringify(saved)).not.toContain(KEY);
  expect(JSON.stringify(saved)).toContain('not its bytes');
  expect((await run()).imported).toBe(0);
  expect(box.files()).toEqual(saved);
  const proxy = await box.open('replay');
  const texts = [];
  for (const prompt of 'abcdd') texts.push((await ask(proxy, chat(prompt))).text);
  expect(texts).toEqual([
    reply('vcrpy'),
    '["ruby"]\n',
    '{"y":"n","text":"1e3","whole":1.0,"big":12345678901234567891,"tag":"x"}',
    reply('polly'),
    expect.stringContaining('again REDACTED__'),
  ]);
});

test('what is skipped is listed with its reason, and an unknown host gets a route', async () => {
  const box = await sandbox();
  const cut = 'data: {"choices":[{"index":0,"delta":{"content":"a"}}]}\n\n';
  const entries = [
    entry('a', { text: '{}' }, { status: 429 }),
    entry('b', { mimeType: 'text/event-stream', text: cut }),
    entry('c', { size: 40 }),
    entry('d', { text: '{}' }, { url: `https://api.openai.com/<PROJECT>/x?key=${KEY}` }),
    entry('e', { text: reply('own') }, { url: 'https://llm.example.com/v1/chat/completions' }),
  ];
  const { stdout } = await box.reprise(['import', box.write('a.har', har(...entries))]);
  expect(stdout).toMatch(
    /1 imported, 4 skipped.*429.*before its last event.*did not keep.*<PROJECT>.*"llm-example-com"/s,
  );
  expect(stdout).not.toContain(KEY);
  const path = '/llm-example-com/v1/chat/completions';
  expect((await ask(await box.open('replay'), chat('e'), { path })).said).toBe('own');
});

const levels = Array.from({ length: 12 }, (_, n) => `l${n + 1}: &l${n + 1} [${Array(9).fill(`*l${n}`)}]`);
test.each([
  ['aliases that multiply', 'a.yaml', `l0: &l0 [x]\n${levels.join('\n')}`, 'aliases expand'],
  ['an alias that holds itself', 'a.yaml', 'interactions: &a [*a]', 'aliases expand'],
  ['another kind of file', 'a.json', '{}', 'no cassette of vcrpy'],
  ['broken base64', 'a.har', har(entry('b', { encoding: 'base64', text: '{}' })), 'entry 1 of a.har: it has base64'],
])('%s: nothing is imported', async (_, name, content, message) => {
  const box = await sandbox();
  box.write('good.har', har(entry('a', { text: reply('fine') })));
  box.write(name, content);
  const { code, stderr } = await box.reprise(['import', 'good.har', name]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(existsSync(box.dir)).toBe(false);
});

test('an export is valid HAR, and imports back to the same replay', async () => {
  let count = 0;
  const box = await sandbox((request, response) =>
    request.url.includes('chat') ? echo(request, response) : response.end(Buffer.from([255, 0, count++])),
  );
  const form = Buffer.from(
    '--b\r\nContent-Disposition: form-data; name="file"; filename="a.wav"\r\n\r\n\xff\xfe\r\n--b--\r\n',
    'latin1',
  );
  const upload = { path: '/groq/files?q=a%26b+%C3%A9', headers: { 'content-type': 'multipart/form-data; boundary=b' } };
  const session = async (proxy) =>
    [await ask(proxy, chat('hi')), await ask(proxy, form, upload), await ask(proxy, form, upload)].map(
      ({ status, bytes }) => [status, bytes],
    );
  const proxy = await box.open('record');
  const live = await session(proxy);
  await proxy.stop();
  const { stdout } = await box.reprise(['export']);
  const ajv = new Ajv({ strict: false, validateSchema: false, validateFormats: false, unicodeRegExp: false });
  ajv.addSchema(Object.values(harSchemas)).validate('har.json', JSON.parse(stdout));
  expect(ajv.errors).toBeNull();
  await box.reprise(['import', box.write('out.har', stdout), '--cassette', 'back']);
  expect(await session(await box.open('replay', { cassette: 'back' }))).toEqual(live);
});

test('a file with nothing to use fails, and says why', async () => {
  const box = await sandbox();
  const { code, stderr } = await box.reprise(['import', box.write('a.har', har(entry('a', { size: 40 })))]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/Nothing was imported.*did not keep the body/)]);
});
