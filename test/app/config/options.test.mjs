import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { flagOf, OPTIONS } from '../../../src/app/config/options.ts';
import { mayGoLive, resolveConfig } from '../../../src/app/config/resolve.ts';
import { startProxy } from '../../../src/app/index.ts';
import { tempFolder } from '../../support/sandbox.mjs';

function resolve({ flags = {}, env = {}, file }) {
  const cwd = tempFolder();
  const content = typeof file === 'string' || Buffer.isBuffer(file) ? file : JSON.stringify(file);
  if (file !== undefined) writeFileSync(path.join(cwd, 'reprise.config.json'), content);
  return resolveConfig(flags, env, cwd);
}

test('a flag beats a variable, which beats the file; maps merge and patterns add up', () => {
  const config = resolve({
    flags: { cassette: 'flag', upstream: { a: 'http://flag' }, redact: ['flag'] },
    env: {
      REPRISE_CASSETTE: 'variable',
      REPRISE_MAX_LIVE: '0',
      REPRISE_PACE: '',
      REPRISE_UPSTREAM: 'a=http://variable, b=http://variable',
    },
    file: { cassette: 'file', maxLive: 3, pace: 2, upstream: { b: 'http://file', d: 'http://file' }, redact: ['file'] },
  });
  expect(config).toMatchObject({ cassette: 'flag', maxLive: 0, pace: 2, redact: ['file', 'flag'] });
  expect(config.upstream).toEqual({ a: 'http://flag', b: 'http://variable', d: 'http://file' });
});

test.each([
  [{}, true],
  [{ env: { CI: 'true' } }, false],
  [{ env: { CI: 'false' } }, true],
  [{ env: { TF_BUILD: 'True' } }, false],
  [{ env: { TEAMCITY_VERSION: '2026.1' }, file: { mode: 'auto' } }, false],
  [{ env: { CODEBUILD_BUILD_ARN: 'arn:build', CI: '' } }, false],
  [{ env: { BUILD_NUMBER: '7' } }, false],
  [{ env: { NODE: '/app/.heroku/node/bin/node' } }, false],
  [{ env: { TF_BUILD: 'True', CI: 'false' } }, true],
  [{ env: { TASK_ID: '7', NODE: '/usr/bin/node' } }, true],
  [{ env: { CI: '1' }, file: { mode: 'record' } }, false],
  [{ env: { CI: '1' }, file: { routeMode: { openai: 'auto' } } }, false],
  [{ env: { CI: '1', REPRISE_MODE: 'auto\r' } }, true],
  [{ env: { CI: '1' }, flags: { mode: 'record' } }, true],
  [{ flags: { mode: 'replay' }, file: { routeMode: { openai: 'auto' } } }, false],
])('%j may go live: %s', (given, isLive) => expect(mayGoLive(resolve(given))).toBe(isLive));

test('a live mode that CI overrules is mentioned', () => {
  expect(resolve({ env: { CI: '1' }, file: { mode: 'auto' } }).notices).toEqual([expect.stringContaining('--mode')]);
});

test.each([
  [{ env: { REPRISE_MDOE: 'replay' } }, 'Did you mean REPRISE_MODE?'],
  [{ env: { REPRISE_UPSTREAMS: 'a=http://a' } }, 'Did you mean REPRISE_UPSTREAM?'],
  [{ flags: { upstream: { opnai: 'http://a' } } }, 'Did you mean "openai"?'],
  [{ file: { routeMode: { antropic: 'replay' } } }, 'Did you mean "anthropic"?'],
])('the slip in %j is mentioned', (given, notice) =>
  expect(resolve(given).notices).toEqual([expect.stringContaining(notice)]),
);

test('names that only resemble a known one are not', () => {
  const upstream = { openai: 'http://a', openai2: 'http://a', api: 'http://a', grok: 'http://a' };
  const env = { REPRISE_URL: 'http://a', REPRISE_TRIAL: '1', REPRISE_SEED: '1', REPRISE_ROOT: '.' };
  expect(resolve({ flags: { upstream }, env }).notices).toEqual([]);
});

test("Kubernetes' REPRISE_PORT is not ours", () => {
  expect(resolve({ env: { REPRISE_PORT: 'tcp://reprise:4747' } }).port).toBeUndefined();
});

const TEXT = '\ufeff{\r\n"cassette": "café"\r\n}\r\n';
test.each([
  ['UTF-8', Buffer.from(TEXT)],
  ['UTF-16 LE', Buffer.from(TEXT, 'utf16le')],
  ['UTF-16 BE', Buffer.from(TEXT, 'utf16le').swap16()],
])('a file in %s with a BOM and CRLF is read', (_, file) => expect(resolve({ file }).cassette).toBe('café'));

test.each([
  [{ flags: { mode: 'repaly' } }, '--mode must be one of replay, auto, record, passthrough.'],
  [{ flags: { upstream: { openai: 'localhost:1' } } }, '--upstream for "openai" must be an http:// or https:// URL.'],
  [{ flags: { upstream: { c: 'http://a' } } }, 'must be a route name'],
  [{ flags: { routes: ['opnai'] } }, '"opnai", which is none of openai'],
  [{ flags: { matchHeaders: ['X-Api-Key'] } }, 'a credential'],
  [{ flags: { config: 'none.json' } }, 'none.json: there is no such file.'],
  [{ flags: { cassette: '../out' } }, 'cannot name a cassette'],
  [{ env: { REPRISE_PORT: 'http' } }, 'REPRISE_PORT must be a whole number.'],
  [{ env: { REPRISE_UPSTREAM: 'http://a' } }, 'REPRISE_UPSTREAM must be ROUTE=URL.'],
  [{ env: { REPRISE_RULES: '{a}' } }, 'REPRISE_RULES must be JSON.'],
  [{ file: { upstreams: {} } }, /reprise.config.json, .*unknown key "upstreams" \(allowed: .*upstream,/],
  [{ file: { rules: [{ ignore: 1 }] } }, 'rules[0].ignore must be a string.'],
  [{ flags: { report: ['run.html'] } }, '--report must be a file name'],
  [{ file: '' }, 'it is empty'],
  [{ file: '{\r\n<<<<<<< HEAD\r\n' }, 'it has git merge-conflict markers at line 2.'],
  [{ file: '```json\n{}\n```' }, 'it has a Markdown code fence at line 1.'],
  [{ file: '{\n"pace": 1,\n}' }, 'not valid JSON at line 3'],
  [{ file: '{"token": hunter2hunter2}' }, /^(?!.*hunter).*not valid JSON/],
  [{ file: Buffer.from('{"dir":"café"}', 'latin1') }, 'Save it as UTF-8'],
])('bad setting %#: %j', (given, message) => expect(() => resolve(given)).toThrow(message));

test.each([
  [{ redact: [/a/] }, 'redact[0] must be a string.'],
  [{ dir: import.meta.filename }, 'is a file. Give --dir the folder'],
  [{ maxLive: -1 }, 'maxLive must be >= 0.'],
  [{ casette: 'a' }, 'There is no option "casette"'],
  [{ redact: ['('] }, 'redact[0] is not a regular expression'],
])('the library rejects %j', async (options, message) => {
  const started = startProxy({ cwd: tempFolder(), env: {}, mode: 'replay', ...options });
  await expect(started).rejects.toMatchObject({ code: 'bad_config', message: expect.stringContaining(message) });
});

test('every option is in the schema and in the manual', () => {
  const read = (name) => readFileSync(new URL(`../../../${name}`, import.meta.url), 'utf8');
  const { $schema, ...properties } = JSON.parse(read('schemas/config.schema.json')).properties;
  expect(Object.keys(properties).sort()).toEqual(Object.keys(OPTIONS).sort());
  for (const key of Object.keys(OPTIONS)) expect(read('docs/configuration.md')).toContain(`| \`${flagOf(key)}`);
});
