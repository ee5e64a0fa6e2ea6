// Many recordings of one shape, which are narrowed down before they are compared.
import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Bindings } from '../../src/match/bindings.ts';
import { Comparison } from '../../src/match/comparison.ts';
import { Fingerprinter } from '../../src/match/fingerprinter.ts';
import { compileRules } from '../../src/match/rules.ts';
import { Sieve } from '../../src/match/sieve.ts';
import { ask, chat, completion, sendJson } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { CI, LINUX, MAC, turns, visit, WINDOWS } from './machines.mjs';

const CROWD = Array.from({ length: 20 }, (_, index) => index);
const fingerprinter = new Fingerprinter(compileRules([]));

function side(text, world, field = 'messages') {
  const body = field === 'messages' ? chat(text) : { model: 'm', [field]: text };
  const request = {
    method: 'POST',
    route: 'openai',
    path: '/v1/chat/completions',
    query: '',
    headers: {},
    form: 'json',
  };
  return { print: fingerprinter.of({ ...request, body }, []), world };
}

const world = (day, home, root, cwd = root) => {
  const now = Date.parse(`${day}T12:00:00Z`);
  return { now, takeStart: now, utcOffset: 0, folders: { home: [home], root: [root], cwd: [cwd], temp: ['/tmp'] } };
};
const WORLDS = [
  world('2026-03-04', '/home/ana', '/home/ana/shop'),
  world('2026-03-04', '/home/ana', '/home/ana/shop', '/home/ana/shop/src'),
  world('2026-11-23', '/root', '/app'),
  world('2026-11-23', '/tmp/job-aB3xZ9', '/tmp/job-Qw7Lp2/shop'),
];

test('the sieve drops no recording that would match', () => {
  const ids = ['0b', '1c', '2d'].map((start) => `${start}9f4a51-77aa-4c1e-9d35-6a0f7e1b2c3d`);
  const names = ['src', 'shop', 'a.ts', 'job-Zk81Qm', 'job-9kTr4E', '2026-03-04.log', '2026-11-23.log', ...ids];
  const made = [
    '.claude/projects/-app',
    '.claude/projects/-shop',
    'pytest-of-ana/pytest-1/popen-gw0',
    'pytest-of-x/pytest-2',
  ];
  const heads = fc.constantFrom('/tmp', '/app', '/root', '/home/ana', '/home/ana/shop', '/tmp/job-Qw7Lp2/shop');
  const path = fc
    .tuple(heads, fc.array(fc.constantFrom(...names, ...made), { maxLength: 2 }))
    .map((all) => all.flat().join('/'));
  const word = fc.oneof(path, fc.constantFrom(...ids), fc.constantFrom('2026-03-04', '2026-11-23'));
  const request = fc.tuple(fc.array(word, { minLength: 1, maxLength: 2 }), fc.constantFrom(...WORLDS));
  const pairs = fc.array(fc.tuple(fc.constantFrom(...ids), fc.constantFrom(...ids)), { maxLength: 2 });
  const counts = { explained: 0, dropped: 0 };
  const holds = (requests, bound, field) => {
    const sides = requests.map(([words, where]) => side(words.join(' and '), where, field));
    const bindings = new Bindings();
    for (const pair of bound) bindings.bind(...pair);
    for (const recorded of sides) {
      const sieve = new Sieve([recorded]);
      for (const asked of sides.filter(({ print }) => print.shape === recorded.print.shape)) {
        const matches = new Comparison(recorded, asked, bindings).all();
        const isKept = sieve.candidates(asked, bindings).length > 0;
        if (matches && !isKept) return false;
        if (!isKept) counts.dropped++;
        if (matches && asked.print.exact !== recorded.print.exact) counts.explained++;
      }
    }
    return true;
  };
  const requests = fc.array(request, { minLength: 60, maxLength: 60 });
  fc.assert(fc.property(requests, pairs, fc.constantFrom('messages', 'file'), holds), { seed: 1, numRuns: 40 });
  expect(counts.explained).toBeGreaterThan(200);
  expect(counts.dropped).toBeGreaterThan(2000);
});

test.for([
  ['files', (n) => `/home/ana/shop/docs/${n}.md`, (n) => `/app/docs/${n}.md`],
  ['folders', (n) => `/home/ana/shop/cases/${n}/input.md`, (n) => `/app/cases/${n}/input.md`],
  ['past dates', (n) => `/home/ana/shop on 2020-01-${10 + n}`, (n) => `/app on 2020-01-${10 + n}`],
])('of requests that differ in %s, one is left to compare', ([, recorded, present]) => {
  const all = CROWD.map((n) => side(recorded(n), WORLDS[0]));
  expect(new Sieve(all).candidates(side(present(7), WORLDS[2]), new Bindings())).toEqual([all[7]]);
});

test.for([
  ['Linux', LINUX],
  ['macOS', MAC],
  ['Windows', WINDOWS],
])('a crowd from %s is recorded twice, and each replays its own answer in any order', async ([, from]) => {
  const box = await sandbox();
  for (const [mode, machine, round] of [
    ['record', from, 1],
    ['record', from, 2],
    ['replay', CI, 2],
  ]) {
    const m = await visit(box, mode, machine);
    const ids = CROWD.map(() => randomUUID());
    const expectSaid = async (request, says) => {
      box.upstream.answer = (_, response) => sendJson(response, completion(says));
      expect((await ask(m.proxy, request)).said).toBe(says);
    };
    for (const n of CROWD) await expectSaid(turns(`Run ${ids[n]}`), `Started ${n} in round ${round}`);
    for (const n of m.either(CROWD, CROWD.toReversed())) {
      await expectSaid(turns(`Read ${m.under(m.root, `docs/${n}.md`)}`), `File ${n} in round ${round}`);
      await expectSaid(turns(`Run ${ids[n]}`, 'Started', 'And?'), `Run ${n} in round ${round}`);
    }
  }
});

test('under a bare serve, a crowd of repeats and of fresh ids goes round in order', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion(`${box.upstream.seen.length}`)));
  const round = async (proxy) => {
    const said = [];
    for (const _ of CROWD)
      for (const text of ['Again', `Run ${randomUUID()}`]) said.push((await ask(proxy, chat(text))).said);
    return said;
  };
  const recorded = await round(await box.open('record'));
  const server = await box.serve('replay');
  for (let times = 0; times < 3; times++) expect(await round(server)).toEqual(recorded);
});

test('an id that a new recording has only inside a path is tied to the one that was replayed', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Fine')));
  for (const [mode, outcomes] of [
    ['record', ['recorded']],
    ['auto', ['replayed', 'recorded']],
    ['replay', ['replayed', 'replayed']],
  ]) {
    const m = await visit(box, mode, LINUX);
    const texts = [`Start ${m.ids[0]}`, `Read ${m.root}/runs/${m.ids[0]}/log`];
    for (const [index, outcome] of outcomes.entries())
      expect((await ask(m.proxy, chat(texts[index]))).outcome).toBe(outcome);
  }
});

test('the sieve gives the recording that has replaced another, and not the old one', () => {
  const recorded = (name) => side(`Read /home/ana/shop/${name}`, WORLDS[0]);
  const all = ['a.ts', 'b.ts'].map(recorded);
  const sieve = new Sieve(all);
  const found = () => sieve.candidates(side('Read /app/b.ts', WORLDS[2]), new Bindings());
  const [old] = found();
  expect(old).toBe(all[1]);
  all[1] = recorded('b.ts');
  sieve.replace(old, all[1]);
  expect(found()).toHaveLength(1);
  expect(found()[0]).toBe(all[1]);
});

test('a fresh id in a temp file is free even outside a conversation', () => {
  const asking = () => side(`/tmp/${randomUUID()}.png`, WORLDS[0], 'file');
  const all = CROWD.map(asking);
  const asked = asking();
  expect(new Comparison(all[0], asked, new Bindings()).all()).toBe(true);
  expect(new Sieve(all).candidates(asked, new Bindings())).toContain(all[0]);
});

test('repeats keep their order round after round, though a recording between them is never asked for', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion(`${box.upstream.seen.length}`)));
  const recorder = await box.open('record', { root: '/home/ana/shop' });
  for (const file of ['a', 'b', 'a']) await ask(recorder, chat(`Read /home/ana/shop/${file}.ts`));
  await recorder.stop();
  const server = await box.serve('replay', ['--root', '/srv/ci/repo']);
  await ask(server, chat('A miss reads every file'));
  const said = [];
  for (let times = 0; times < 4; times++) said.push((await ask(server, chat('Read /srv/ci/repo/a.ts'))).said);
  expect(said).toEqual(['1', '3', '1', '3']);
});
