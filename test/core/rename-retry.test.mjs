import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { retryRename } from '../../src/core/rename-retry.ts';
import { echo } from '../support/chat.mjs';
import { CLI, sandbox } from '../support/sandbox.mjs';

vi.mock('node:timers/promises', () => ({ setTimeout: async () => {} }));

// It is Windows only for the code that catches the error, which the rest of the process could not bear.
const SCANNER = `
  const fs = require('node:fs');
  const { platform } = process;
  const rename = fs.renameSync;
  const codes = new Map();
  fs.renameSync = (from, to) => {
    if (!codes.has(to)) codes.set(to, ['EPERM', 'EBUSY', 'EACCES']);
    const code = codes.get(to).pop();
    Object.defineProperty(process, 'platform', { value: code ? 'win32' : platform });
    if (code) throw Object.assign(new Error('held'), { code, syscall: 'rename' });
    rename(from, to);
  };`;

test('a cassette, the run and its state are written although a scanner holds each file for a while', async () => {
  const box = await sandbox(echo);
  const program = [process.execPath, '--require', box.write('scanner.cjs', SCANNER), CLI];
  const agent = `fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body: '{"messages":[{"content":"Hi"}]}' })`;
  const { code, stderr } = await box.reprise(['run', '--', process.execPath, '-e', agent], { program });
  expect([code, stderr]).toEqual([0, expect.not.stringContaining('held')]);
  expect(Object.values(box.files())).toEqual([expect.stringContaining('re: Hi')]);
  expect(readdirSync(path.join(box.cwd, '.reprise/runs'))).toEqual([expect.stringMatching(/\.json$/)]);
});

test.each([
  ['win32', 'EPERM', 'rename', 11],
  ['win32', 'EXDEV', 'rename', 1],
  ['win32', 'EPERM', 'open', 1],
  ['linux', 'EPERM', 'rename', 1],
])('on %s, a lasting %s from %s is thrown after try %i', async (value, code, syscall, tries) => {
  const { platform } = process;
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }));
  Object.defineProperty(process, 'platform', { value });
  const step = vi.fn().mockRejectedValue({ code, syscall });
  await expect(retryRename(step)).rejects.toEqual({ code, syscall });
  expect(step).toHaveBeenCalledTimes(tries);
});

test('every source file that renames does so through the retry', () => {
  const src = new URL('../../src/', import.meta.url);
  const bare = readdirSync(src, { recursive: true }).filter((name) => {
    const text = /\.[cm]?[jt]s$/.test(name) ? readFileSync(new URL(name, src), 'utf8') : '';
    return /\brename(?:Sync)?\(|'lowdb'/.test(text) && !text.includes('retryRename');
  });
  expect(bare).toEqual([]);
});
