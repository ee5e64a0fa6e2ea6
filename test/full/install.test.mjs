import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { echo } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const SLOW = 300_000;

const AGENT = `
const reply = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
  method: 'POST',
  body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content: 'Hello' }] }),
});
console.log(reply.headers.get('x-reprise'), (await reply.json()).choices[0].message.content);
`;

const LIBRARY_USER = `
import { type Report, startProxy } from 'reprise-proxy';

const proxy = await startProxy({ mode: 'replay', logLevel: 'silent' });
process.env.OPENAI_BASE_URL = proxy.baseUrl('openai');
await import(String('./agent.mjs'));
const control = await fetch(proxy.url + '/_reprise/report');
const report: Report = await proxy.stop();
console.log(control.status, report.ok);

// @ts-expect-error The types know the modes.
export const wrong = () => startProxy({ mode: 'rewind' });
`;

const HOOK_USER = `
import { beforeEach } from 'node:test';
import { useReprise } from 'reprise-proxy/node-test';

export const serveFile = () => beforeEach((t) => useReprise(t));
`;

// Jest, and TypeScript before 5.8, cannot require an ES module.
const COMMONJS_USER = `
import { costOf } from 'reprise-proxy/assert';
import { ControlClient } from 'reprise-proxy/client';

console.log(typeof costOf, typeof ControlClient);
`;

function run(cwd, [program, ...words], env = process.env) {
  return promisify(execFile)(program, words, { cwd, env }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
}
const npm = (cwd, ...words) => run(cwd, ['npm', ...words, '--prefer-offline', '--no-audit', '--no-fund']);

// Packing builds dist/ again, which other tests are using. So it happens in a copy, uncommitted changes included.
let clone;
beforeAll(async () => {
  clone = mkdtempSync(path.join(tmpdir(), 'reprise-clone-'));
  const { stdout } = await run(CHECKOUT, ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of stdout.split('\0').filter((name) => name && existsSync(path.join(CHECKOUT, name))))
    cpSync(path.join(CHECKOUT, file), path.join(clone, file));
  // A git hook's GIT_DIR would lead back to the checkout.
  const git = (...words) => run(clone, ['git', ...words], { PATH: process.env.PATH });
  await git('init');
  await git('add', '.');
  await git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Copy');
  await npm(clone, 'ci');
}, SLOW);
afterAll(() => rmSync(clone, { recursive: true, force: true }), SLOW);

const SOURCES = {
  'a packed file': async () => path.join(clone, (await npm(clone, 'pack')).stdout.trim().split('\n').at(-1)),
  'a git URL': () => `git+${pathToFileURL(clone)}`,
  'a path': () => clone,
};

test.each(Object.keys(SOURCES))(
  'installed from %s, the command and the library work',
  { timeout: SLOW },
  async (source) => {
    const box = await sandbox(echo);
    const inProject = async (...command) => (await run(box.cwd, command, box.env)).stdout;
    box.write('package.json', { private: true, type: 'module' });
    box.write('agent.mjs', AGENT);
    await npm(box.cwd, 'install', '--save-dev', await SOURCES[source]());

    const reprise = path.join(box.cwd, 'node_modules/.bin/reprise');
    expect(await inProject(reprise, 'run', '--', 'node', 'agent.mjs')).toBe('recorded re: Hello\n');
    expect(await inProject(reprise, 'run', '--mode', 'replay', '--', 'node', 'agent.mjs')).toBe('replayed re: Hello\n');

    // Without skipLibCheck, so that a type which the package does not ship is an error.
    box.write('user.ts', LIBRARY_USER);
    box.write('hook.ts', HOOK_USER);
    box.write('common.cts', COMMONJS_USER);
    const tools = path.join(CHECKOUT, 'node_modules');
    const flags = ['--strict', '--module', 'nodenext', '--target', 'es2023', '--types', 'node'];
    await inProject(
      path.join(tools, '.bin/tsc'),
      ...flags,
      '--typeRoots',
      path.join(tools, '@types'),
      'user.ts',
      'hook.ts',
      'common.cts',
    );
    expect(await inProject('node', '--no-experimental-require-module', 'common.cjs')).toBe('function function\n');
    expect(await inProject('node', 'user.js')).toBe('replayed re: Hello\n200 true\n');
    expect(box.upstream.seen).toHaveLength(1);
  },
);
