import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.mjs';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const call = { name: 'weather', arguments: { city: 'Oslo' } };
const REPLIES = {
  text: { text: 'It is sunny.', reasoning: 'Look outside.' },
  empty: { text: '' },
  refusal: { refusal: 'I cannot.' },
  calls: { text: 'Wait.', reasoning: 'Ask.', toolCalls: [call, { name: 'now' }] },
  broken: { toolCalls: [{ name: 'weather', rawArguments: '{"city' }] },
  json: { json: call.arguments },
  length: { text: 'It is', toolCalls: [call], finish: 'length' },
  filtered: { finish: 'content-filter' },
};

test("every scripted reply passes the Python SDKs' strict validation, streamed and not", async () => {
  const box = await sandbox();
  const rules = Object.entries(REPLIES).map(([user, reply]) => ({ when: { user }, reply }));
  const script = box.write('script.json', { rules: [...rules, { embeddings: true }] });
  const command = [here('../../.venv/bin/python'), here('python/strict.py'), ...Object.keys(REPLIES)];
  const { stdout, stderr } = await box.reprise(['run', '--mode', 'replay', '--script', script, '--', ...command]);
  expect(stdout, stderr).not.toBe('');
  expect(JSON.parse(stdout)).toEqual({ asked: 148, rejected: {} });
});
