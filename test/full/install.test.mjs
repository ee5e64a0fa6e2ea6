import { execFile } from 'node:child_process';
import { cpSync, existsSync, lstatSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { saying } from '../kit/evals/diff/support.mjs';
import { echo } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { testBundledLibraries } from './bundled-libraries.mjs';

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

// Ajv's two drafts, its formats and `diff`. A format's limit works only if the plugin shares its copy of Ajv.
const ASSERTIONS_USER = `
const [{ assertAnswerMatches, assertSnapshot }, { ControlClient }] = LOAD;
const take = await new ControlClient(process.argv[1]).open({ cassette: 'dates' });
const body = JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content: 'When?' }] });
await (await fetch(take.url + '/openai/v1/chat/completions', { method: 'POST', body })).text();
const trajectory = await take.trajectory();
for (const $schema of ['http://json-schema.org/draft-07/schema#', 'https://json-schema.org/draft/2020-12/schema']) {
  assertAnswerMatches(trajectory, { $schema, type: 'string', format: 'date', formatMaximum: '2031-01-01' });
  assert.throws(() => assertAnswerMatches(trajectory, { $schema, format: 'date', formatMaximum: '2029-01-01' }), /<= 2029/);
}
assert.throws(() => assertSnapshot(trajectory, 'another text'), /another text/);
console.log('checked');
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

describe('the packed file, installed in an empty project', () => {
  let project;
  const installed = (...names) => path.join(project, 'node_modules/reprise-proxy', ...names);
  const command = () => path.join(project, 'node_modules/.bin/reprise');

  beforeAll(async () => {
    project = mkdtempSync(path.join(tmpdir(), 'reprise-installed-'));
    writeFileSync(path.join(project, 'package.json'), '{}');
    await npm(project, 'install', await SOURCES['a packed file']());
  }, SLOW);
  afterAll(() => rmSync(project, { recursive: true, force: true }), SLOW);

  test('it takes less than 30 MB, on a disk with blocks of 4 KB', () => {
    const modules = path.join(project, 'node_modules');
    const sizes = readdirSync(modules, { recursive: true }).map((name) => lstatSync(path.join(modules, name)).size);
    expect(sizes.reduce((sum, size) => sum + Math.ceil(size / 4096) * 4096, 0)).toBeLessThan(30_000_000);
  });

  test('no library can be found outside it, so the tests below use the bundled ones', () => {
    const folders = createRequire(installed('dist/cli.js')).resolve.paths('ws');
    // The sandbox does not pass NODE_PATH on, and has a home of its own.
    const above = folders.filter((folder) => installed().startsWith(path.dirname(folder)));
    const isFound = (name) => above.some((folder) => existsSync(path.join(folder, name)));
    expect(above).toContain(path.join(project, 'node_modules'));
    expect(manifest.libraries.filter(isFound)).toEqual([]);
  });

  test('each library has its licence', () => {
    const lines = readFileSync(installed('dist/libraries/licences.txt'), 'utf8').split('\n');
    expect(manifest.libraries.filter((name) => !lines.some((line) => line.startsWith(`${name} `)))).toEqual([]);
  });

  test("the entries' types need only Node's and those of their test runner", async () => {
    const tools = path.join(CHECKOUT, 'node_modules');
    const entries = Object.values(manifest.exports).flatMap((entry) => (entry.types ? installed(entry.types) : []));
    const flags = ['--noEmit', '--module', 'nodenext', '--types', 'node', '--typeRoots', path.join(tools, '@types')];
    const { message } = await run(project, [path.join(tools, '.bin/tsc'), ...flags, ...entries]).catch(
      (error) => error,
    );
    const missing = new Set(message.match(/(?<=Cannot find module ')[^']+/g));
    expect([...missing].sort()).toEqual(['@playwright/test', 'vitest']);
  });

  test.each([
    ['ES modules', "await Promise.all([import('reprise-proxy/assert'), import('reprise-proxy/client')])"],
    ['CommonJS', "['assert', 'client'].map((name) => createRequire(process.cwd() + '/')('reprise-proxy/' + name))"],
  ])('the assertions check a schema and a snapshot, as %s', async (_, load) => {
    const box = await sandbox(saying('2030-01-01'));
    const proxy = await box.serve('auto', [], { program: [command()] });
    const imports = "import assert from 'node:assert'; import { createRequire } from 'node:module';";
    const source = imports + ASSERTIONS_USER.replace('LOAD', load);
    const { stdout } = await run(project, ['node', '--input-type=module', '-e', source, proxy.url], box.env);
    expect(stdout).toBe('checked\n');
  });

  testBundledLibraries(command);
});
