// Records on one pretended machine and day, and replays on another.
import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, vi } from 'vitest';
import { ask, assistant, chat, completion, sendJson, user } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

const machine = (os, home, root, temp, zone, time) => ({ os, home, root, temp, zone, time });
const THEN = '2026-03-04T12:20:30.456Z';
const NOW = '2026-11-23T09:41:07.089Z';
export const LINUX = machine('linux', '/home/ana', '/home/ana/code/shop', '/tmp', 'UTC', THEN);
export const MAC = machine(
  'darwin',
  '/Users/ana',
  '/Users/ana/My Code/café',
  '/var/folders/x1/k_9/T',
  'Europe/Berlin',
  THEN,
);
export const WINDOWS = machine(
  'win32',
  'C:\\Users\\Ana Li',
  'D:\\code\\shop',
  'C:\\Users\\Ana Li\\AppData\\Local\\Temp',
  'America/New_York',
  THEN,
);
export const CI = machine('linux', '/home/runner', '/home/runner/work/repo', '/mnt/scratch', 'UTC', NOW);
export const later = (machine) => ({ ...machine, time: NOW });

/** Starts a take on a machine. The result describes it, for building requests and replies. */
export async function visit(box, mode, machine, options) {
  const { home, temp, root, os, zone, time } = machine;
  vi.useFakeTimers({ toFake: ['Date'], now: new Date(time) });
  vi.stubEnv('TZ', zone);
  onTestFinished(() => void vi.useRealTimers().unstubAllEnvs());
  const folders = { HOME: home, USERPROFILE: home, TMPDIR: temp, TEMP: temp };
  const before = { ...process.env };
  for (const [name, folder] of Object.entries(folders)) vi.stubEnv(name, folder);
  const proxy = await box.open(mode, { root, upstream: { other: box.upstream.url }, ...options });
  for (const name of Object.keys(folders)) vi.stubEnv(name, before[name]);
  return {
    ...machine,
    proxy,
    now: new Date(),
    ids: [randomUUID(), randomUUID(), randomUUID()],
    at: (minutes) => new Date(Date.now() + minutes * 60_000),
    under: (folder, tail) => `${folder}/${tail}`.replaceAll('/', os === 'win32' ? '\\' : '/'),
    either: (recorded, replayed) => (mode === 'record' ? recorded : replayed),
  };
}

export const call = (id, args = {}) => ({
  id,
  type: 'function',
  function: { name: 'run', arguments: JSON.stringify(args) },
});
export const calling = (...calls) => ({ role: 'assistant', tool_calls: calls });
export const result = (id, content) => ({ role: 'tool', tool_call_id: id, content });
export const afterTool = (content) => chat([user('Go'), calling(call('call_1')), result('call_1', content)]);
export const turns = (...texts) => chat(texts.map((text, index) => (index % 2 ? assistant : user)(text)));

/**
 * Each case makes a user's text or `{ text | body, path, method, headers, says }` for a machine. All must have the
 * outcome, and a replayed one must say `says` as the second machine spells it.
 */
export async function expectAll(outcome, cases, { from = LINUX, to = CI, recording, replaying } = {}) {
  const box = await sandbox();
  const wrong = {};
  for (const [mode, machine, options, expected] of [
    ['record', from, recording, 'recorded'],
    ['replay', to, replaying, outcome],
    // A script needs the whole request scanned, so nothing is matched by comparing first. That must change nothing.
    ['replay', to, { script: { rules: [{ when: { model: 'none' }, reply: '' }] }, ...replaying }, outcome],
  ]) {
    const here = await visit(box, mode, machine, options);
    for (const [index, [name, make]] of Object.entries(cases).entries()) {
      const made = make(here);
      const {
        text,
        body = text && chat(text),
        path = '/openai/v1/chat/completions',
        says = 'Done.',
        ...rest
      } = typeof made === 'string' ? { text: made } : made;
      box.upstream.answer = (_, response) => sendJson(response, completion(says));
      const reply = await ask(here.proxy, body, { ...rest, path: `/c/case${index}${path}` });
      if (reply.outcome !== expected) wrong[name] = `${reply.outcome}: ${reply.text.slice(0, 260)}`;
      else if (expected === 'replayed' && reply.said !== says) wrong[name] = `said ${reply.said} for ${says}`;
    }
  }
  expect(wrong).toEqual({});
}
