import { cpSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { parseTrajectory, printTrajectory } from '../../src/store/cassette/format.ts';
import { ask } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { FROZEN, frozenFiles } from './support.mjs';

const frozen = (name) => readFileSync(path.join(FROZEN, name), 'utf8');
const RUN = JSON.parse(frozen('run.json'));
const AGENT = path.join(import.meta.dirname, 'agent.mjs');

async function project() {
  const box = await sandbox();
  cpSync(path.join(FROZEN, 'cassettes'), box.dir, { recursive: true });
  box.write(`.reprise/runs/${RUN.id}.json`, frozen('run.json'));
  return box;
}

test('a cassette of format 1 gives its bytes in another folder, on another day and with another key', async () => {
  const box = await project();
  const before = box.files();
  const args = ['run', '--mode', 'replay', '--cassette', 'shop', '--', process.execPath, AGENT];
  const { code, stdout, stderr } = await box.reprise(args, { env: { SHOP_API_KEY: 'Zx81Kd04Mq55Tb27Vn93Lw' } });
  expect(code, stderr).toBe(0);
  expect(JSON.parse(stdout)).toEqual(JSON.parse(frozen('received.json')));
  expect(box.files()).toEqual(before);
});

test('a file of format 1 loses nothing when it is written again', () => {
  for (const file of frozenFiles()) {
    const bytes = readFileSync(file);
    expect(JSON.parse(printTrajectory(parseTrajectory(bytes)))).toEqual(JSON.parse(bytes));
  }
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
    box.write(`cassettes/${name}`, { ...JSON.parse(text), format: 2, more: true });
  box.write(`.reprise/runs/${RUN.id}.json`, { ...RUN, format: 2 });
  const before = box.files();
  const advice = /format 2 and this Reprise reads up to 1.*Update reprise-proxy/s;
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
