import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { RedisTrajectory } from '../../src/kit/redis/redis-trajectory.ts';
import { parseTrajectory } from '../../src/store/cassette/format.ts';
import { readJournal } from '../../src/store/journal.ts';
import { ask } from '../support/chat.mjs';
import { REPLIES, send } from '../support/providers.mjs';
import { sandbox, tempFolder } from '../support/sandbox.mjs';
import { FROZEN, frozenFiles } from './support.mjs';

const frozen = (name) => readFileSync(path.join(FROZEN, name), 'utf8');
const RUN = JSON.parse(frozen('run.json'));
const AGENT = path.join(import.meta.dirname, 'agent.mjs');

const SECOND = path.join(FROZEN, '..', 'format-2');

async function project(from = FROZEN) {
  const box = await sandbox();
  cpSync(path.join(from, 'cassettes'), box.dir, { recursive: true });
  box.write(`.reprise/runs/${RUN.id}.json`, frozen('run.json'));
  return box;
}

async function expectReplay(box, cassette = 'shop') {
  const before = box.files();
  const args = ['run', '--mode', 'replay', '--cassette', cassette, '--', process.execPath, AGENT];
  const { code, stdout, stderr } = await box.reprise(args, { env: { SHOP_API_KEY: 'Zx81Kd04Mq55Tb27Vn93Lw' } });
  expect(code, stderr).toBe(0);
  expect(JSON.parse(stdout)).toEqual(JSON.parse(frozen('received.json')));
  expect(box.files()).toEqual(before);
}

test.for([
  [1, FROZEN],
  [2, SECOND],
])('a cassette of format %i gives its bytes in another folder, on another day and with another key', async ([, from]) =>
  expectReplay(await project(from)),
);

test('every kind of reference and hole of format 2 means what it meant', () => {
  const recordings = parseTrajectory(readFileSync(path.join(SECOND, 'references.json')));
  const expanded = recordings.map(({ request: { body }, reply: { frames, times } }) => ({ body, frames, times }));
  expect(expanded).toEqual(JSON.parse(readFileSync(path.join(SECOND, 'references-expanded.json'))));
});

test('migrate rewrites format 1 and loses nothing, and leaves a damaged file as it is', async () => {
  const box = await project();
  const recordings = () => Object.values(box.files()).map((text) => parseTrajectory(Buffer.from(text)));
  const before = recordings();
  expect(await box.reprise(['migrate'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Wrote 13 files in format 2'),
  });
  expect(Object.values(box.files()).map((text) => JSON.parse(text).format)).toEqual(Array(13).fill(2));
  expect(recordings()).toEqual(before);
  await expectReplay(box);

  box.write('cassettes/shop/broken.json', '{"format": 1');
  const files = box.files();
  const again = await box.reprise(['migrate']);
  expect(again).toMatchObject({ code: 1, stdout: 'No file has a format before 2.\n' });
  expect(again.stderr).toContain('broken.json cannot be read');
  expect(box.files()).toEqual(files);
});

test('migrate moves a cassette whose folder is too long, and its name still finds it', async () => {
  const box = await sandbox();
  const name = ['a'.repeat(70), 'b'.repeat(70)].join('/');
  cpSync(path.join(FROZEN, 'cassettes', 'shop'), path.join(box.dir, name), { recursive: true });
  const recordings = () => Object.values(box.files()).map((text) => parseTrajectory(Buffer.from(text)));
  const before = recordings();
  expect((await box.reprise(['migrate'])).stdout).toContain('Moved 1 cassette to a shorter folder');
  expect(recordings()).toEqual(before);
  for (const file of Object.keys(box.files())) expect(path.dirname(file).length).toBeLessThanOrEqual(120);
  await expectReplay(box, name);
});

test('what format 2 gives a meaning is only data in a file, a journal and a Redis patch of format 1', () => {
  const [exchange] = JSON.parse(readFileSync(frozenFiles().find((file) => file.includes('find-order')))).exchanges;
  const body = { messages: [{ role: 'assistant', content: { $text: 'a.b' } }], extra: { deep: { $lines: [1] } } };
  const frames = ['{"content":"$', '{name} $', '{}"}'].join('');
  const put = { ...exchange, request: { ...exchange.request, body }, reply: { ...exchange.reply, frames: [frames] } };
  const journal = path.join(tempFolder(), 'journal.jsonl');
  writeFileSync(journal, `\n${JSON.stringify({ number: 1, cassette: 'shop', file: 'a.json', put })}`);
  const inRedis = new RedisTrajectory('a');
  inRedis.addPatch(0, Buffer.from(JSON.stringify([{ put }])));
  const read = [
    ...parseTrajectory(Buffer.from(JSON.stringify({ format: 1, exchanges: [put] }))),
    ...readJournal(journal).changes.map((change) => change.put),
    ...inRedis.recordings,
  ];
  expect(read.map(({ request, reply }) => [request.body, reply.frames])).toEqual(Array(3).fill([body, [frames]]));
});

test('a new recording joins the file that the first release named', async () => {
  const box = await project();
  const names = Object.keys(box.files());
  box.upstream.answer = (_, response) => send(response, REPLIES.anthropic({ text: 'Hello', stream: true }));
  const proxy = await box.open('auto', { cassette: 'shop' });
  const body = { model: 'm', system: 'Be brief.', messages: [{ role: 'user', content: 'Hi' }], stream: true };
  expect((await ask(proxy, body, { path: '/anthropic/v1/messages' })).outcome).toBe('recorded');
  await proxy.stop();
  expect(Object.keys(box.files())).toEqual(names);
});

test('ls, show, check and runs read format 1', async () => {
  const box = await project();
  const commands = ['ls', 'show shop', 'check', 'runs list', `runs show ${RUN.id}`, `runs show ${RUN.id} --json`];
  const results = await Promise.all(commands.map((command) => box.reprise(command.split(' '))));
  for (const { code, stdout, stderr } of results) expect(code, stdout + stderr).toBe(0);
  const [ls, show, check, list, run, json] = results.map(({ stdout }) => stdout);
  expect(ls).toMatch(/shop\s+13\s+22\b/);
  for (const words of ['Where is it now?', 'In Zürich 🌍', 'poke', '/v1/feed']) expect(show).toContain(words);
  expect(check).toContain('13 files');
  expect(list).toMatch(new RegExp(`${RUN.id.slice(-6)}.*failed`));
  expect(run).toContain('/ollama/api/chat');
  expect(JSON.parse(json)).toMatchObject(RUN);
});

test('a newer format is refused with the advice to update, and left as it is', async () => {
  const box = await project();
  for (const [name, text] of Object.entries(box.files()))
    box.write(`cassettes/${name}`, { ...JSON.parse(text), format: 3, more: true });
  box.write(`.reprise/runs/${RUN.id}.json`, { ...RUN, format: 3 });
  const before = box.files();
  const advice = /format 3 and this Reprise reads up to [12].*Update reprise-proxy/s;
  const proxy = await box.open('record', { cassette: 'shop' });
  const { text } = await ask(proxy, undefined, { path: '/openai/v1/models/gone', method: 'GET' });
  await proxy.stop();
  expect(text).toMatch(advice);
  for (const command of [['check'], ['runs', 'show', RUN.id]]) {
    const { code, stdout, stderr } = await box.reprise(command);
    expect(code).not.toBe(0);
    expect(stdout + stderr).toMatch(advice);
    expect(stdout + stderr).not.toMatch(/delete/);
  }
  expect(box.files()).toEqual(before);
});
