import { rmSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { upstreamPattern } from '../../../src/app/hygiene/probes.ts';
import { script } from '../../support/agent.mjs';
import { madeUp } from '../../support/secrets.mjs';
import { CLEAN, ORDERED, PRELUDE, project } from './suites.mjs';

const COMMAND = [process.execPath, 'suite.cjs'];
const suite = (tests, recording = COMMAND) =>
  project({ 'suite.cjs': `const { test } = require('node:test');${PRELUDE}${tests}` }, recording);

test('a clean suite has no finding, and the check says what it could not vary', async () => {
  const box = await suite(CLEAN);
  const before = box.files();
  expect(await box.check(3, COMMAND)).toMatchObject({
    code: 0,
    found: [],
    runs: Array(3).fill({ arrangement: 'as given', code: 0, tests: 2 }),
    notes: expect.arrayContaining([expect.stringContaining('(orders seen: 1)')]),
  });
  expect(box.files()).toEqual(before);
});

test('two tests on one cassette are found, whether they name it or share a title', async () => {
  const box = await suite(`
    for (const title of ['a', 'b']) test(...taking(title, (say) => say(title), 'both'));
    for (const _ of [1, 2]) test(...taking('twin', (say) => say('hi')));`);
  const { code, found, findings } = await box.check(2, COMMAND);
  expect([code, ...found]).toEqual([1, 'shared-cassette: cassette "both"', 'shared-cassette: cassette "twin"']);
  expect(findings[0].evidence).toEqual(['used by suite > a', 'used by suite > b']);
});

test.each([
  ['a flag', true, `await say(fs.existsSync('state') ? 'Welcome back' : 'Hello'); fs.writeFileSync('state', '')`],
  ['a cache', true, `if (!fs.existsSync('state')) fs.writeFileSync('state', await say('Hello'))`],
  [
    'a counter',
    false,
    `const n = fs.existsSync('state') ? fs.readFileSync('state', 'utf8') : '1';
     fs.writeFileSync('state', String(Number(n) + 1)); await say('Visit ' + n)`,
  ],
])('%s that an earlier run left is found, with its file', async (_, isReset, body) => {
  const box = await suite(`test(...taking('a', async (say) => { ${body} }));`);
  if (isReset) rmSync(path.join(box.cwd, 'state'));
  const { found, findings } = await box.check(2, COMMAND);
  expect(found).toEqual(['leftover-state: suite > a']);
  expect(findings[0].evidence[0]).toBe('run 1 changed: state');
});

test('noise is one finding for all its tests, and learning settles it', async () => {
  const box = await suite(`
    const nonce = () => '7' + require('node:crypto').randomBytes(8).toString('hex');
    for (const title of ['a', 'b']) test(...taking(title, (say) => say(title + ' nonce ' + nonce())));`);
  const { found, findings } = await box.check(2, COMMAND);
  expect(found).toEqual(['unstable-request: suite > a']);
  expect(findings[0].remedy).toContain('reprise learn');
  expect((await box.reprise(['learn', '--', ...COMMAND])).code).toBe(0);
  expect((await box.check(2, COMMAND)).found).toEqual([]);
});

test('changing content is found without a fixture too, and is not called noise', async () => {
  const command = script(`await say('Pick ' + Math.random().toString(26).replace(/[^a-z]/g, '') + ' please')`);
  const { found, findings } = await (await project({}, command)).check(2, command);
  expect(found).toEqual(['unstable-request: cassette "default"']);
  expect(findings[0].remedy).toContain('Otherwise fix the seed, clock or data');
});

test('a runner that cannot be rearranged is judged by the orders that it chose', async () => {
  const box = await project(
    {
      'suite.cjs': `${PRELUDE} const all = []; const test = (_, body) => all.push(body); ${ORDERED}
        const counter = process.env.HOME + '/runs'; fs.appendFileSync(counter, '.');
        if (fs.statSync(counter).size === 4) all.reverse();
        all[0]().finally(all[1]);`,
    },
    COMMAND,
  );
  const { found, findings } = await box.check(3, COMMAND);
  expect(found).toEqual(['order-dependence: suite > reads']);
  expect(findings[0].evidence[0]).toBe('only in runs 1, 2 did it run after: suite > sets');
});

test('nothing goes live, through the proxy or around it, and both tries are found', async () => {
  const box = await suite(
    `test(...taking('new', (say) => say('Hello')));
     test(...taking('around', (say) => say('Hello', process.env.UPSTREAM)));
     console.log('key:', process.env.OPENAI_API_KEY);`,
    null,
  );
  box.write('reprise.config.json', { mode: 'record', routeMode: { openai: 'passthrough' }, skipHook: true });
  box.write('.env', `OPENAI_API_KEY=${madeUp('key')}`);
  const { found, stderr } = await box.check(2, COMMAND);
  expect(found).toEqual([`live-call: ${new URL(box.upstream.url).host}`, 'live-call: suite > new']);
  expect(stderr).toContain('key: reprise-dummy-key');
  expect(box.upstream.seen).toEqual([]);
});

test.each(['http', 'https'])('a call with node:%s around the proxy is blocked', async (scheme) => {
  const box = await project({ 'reprise.config.json': { skipHook: true } });
  const call = `require('${scheme}').get(process.env.UPSTREAM.replace('http', '${scheme}')).on('error', console.log)`;
  const { found, stderr } = await box.check(2, [process.execPath, '-e', call]);
  expect(found).toContain(`live-call: ${new URL(box.upstream.url).host}`);
  expect([stderr, box.upstream.seen]).toEqual([expect.stringContaining('went around the proxy'), []]);
});

test('the pattern covers providers and no other host', () => {
  const blocked = new RegExp(upstreamPattern(['https://llm.example.com/v1']));
  const yes = [
    'api.openai.com:443',
    'us-east5-aiplatform.googleapis.com:443',
    'localhost:11434',
    'llm.example.com:443',
  ];
  const no = ['example.com:443', 'localhost:3000', 'storage.googleapis.com:443', 'llm.example.com:4430'];
  expect([...yes, ...no].filter((address) => blocked.test(address))).toEqual(yes);
});

test('a command that fails, is missing or is not given does not pass', async () => {
  const box = await project({});
  const { code, found } = await box.check(2, [process.execPath, '-e', 'process.exit(3)']);
  expect([code, ...found]).toEqual([1, 'failing: the command', 'empty: the command']);
  expect((await box.reprise(['check', '--repeat', '2', '--', 'no-such-command'])).code).toBe(127);
  expect((await box.reprise(['check', '--repeat', '2'])).code).toBe(2);
  expect((await box.reprise(['check', '--repeat', '1', '--', 'node'])).code).toBe(2);
});

test.each([
  'shop.cognitiveservices.azure.com',
  'bedrock-runtime.cn-north-1.amazonaws.com.cn',
  'aiplatform.eu.rep.googleapis.com',
])('%s is known as a provider, as it is to --intercept', (host) => {
  expect(`${host}:443`).toMatch(new RegExp(upstreamPattern([])));
});
