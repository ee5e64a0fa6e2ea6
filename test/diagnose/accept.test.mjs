import { cpSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { ask, chat } from '../support/chat.mjs';
import { tempFolder } from '../support/sandbox.mjs';
import { AGENTS, converse, LOOKUP, PAY, shop } from './agents.mjs';

const [CHAT, , ANTHROPIC, GEMINI] = AGENTS;
const NEW_PARAMETER = { tools: [{ ...LOOKUP, parameters: { properties: { code: {}, region: {} } } }, PAY] };
const accept = (box, ...args) => box.reprise(['accept', ...args]);

describe.each(AGENTS)('$name', (agent) => {
  test('--all carries a new prompt and tools into every turn and conversation of a test, offline', async () => {
    const box = await shop();
    const both = [{}, { question: 'Empty my cart' }];
    const { answers } = await box.runOwn('auto', agent, both);
    const names = Object.keys(box.files());
    const change = { system: 'You run a small shop.', tools: [{ name: 'ship' }, ...NEW_PARAMETER.tools] };
    await box.runOwn('replay', agent, [change]);
    expect((await accept(box, '--all')).stdout).toContain('6 stored requests in 2 files');
    expect(
      (
        await box.runOwn(
          'replay',
          agent,
          both.map((each) => ({ ...each, ...change })),
        )
      ).answers,
    ).toEqual(answers);
    expect(Object.keys(box.files())).toEqual(names);
    for (const other of [{}, { ...change, question: 'Apply coupon SAVE20' }, { ...change, results: ['5% off'] }])
      expect((await box.runOwn('replay', agent, [other])).report.ok).toBe(false);
    expect(box.upstream.seen).toHaveLength(6);
  });

  test('a new model, question and first system prompt are accepted by number', async () => {
    const box = await shop();
    const { answers } = await box.run('auto', agent, [{ system: undefined }]);
    const change = { model: 'large', question: 'Please apply coupon SAVE10' };
    await box.run('replay', agent, [change]);
    await accept(box, '1');
    expect((await box.run('replay', agent, [change])).answers).toEqual(answers);
  });
});

test('listing and --all leave a changed message alone', async () => {
  const box = await shop();
  await box.run('auto', CHAT);
  const files = box.files();
  await box.run('replay', CHAT, [{ results: ['5% off'] }]);
  expect((await accept(box)).stdout).toContain('result of lookup, turn 2\n     - 10% off\n     + 5% off');
  expect((await accept(box, '--all')).stdout).toContain('--all accepted nothing');
  expect(await accept(box, '7')).toMatchObject({ code: 2, stderr: expect.stringContaining('no cause 7') });
  expect(box.files()).toEqual(files);
});

test('an accepted recording is marked until it is recorded again', async () => {
  const box = await shop();
  await box.runOwn('auto', CHAT);
  await box.runOwn('replay', CHAT, [NEW_PARAMETER]);
  await accept(box, '1');
  expect((await box.runOwn('auto', CHAT, [NEW_PARAMETER])).report.counts.replayed).toBe(3);
  expect((await box.reprise(['ls'])).stdout).toContain('3 accepted');
  expect(Object.values(box.files())[0]).toContain('"acceptedAt"');
  await box.runOwn('auto', CHAT, [NEW_PARAMETER], { refreshAccepted: true });
  expect(JSON.parse((await box.reprise(['ls', '--json'])).stdout)).toMatchObject([{ exchanges: 3, accepted: 0 }]);
});

test('cassettes that are copies of each other are all brought in line', async () => {
  const box = await shop();
  await box.run('auto', CHAT);
  const [[name, text]] = Object.entries(box.files());
  box.write(`cassettes/copy/${path.basename(name)}`, text);
  const both = [NEW_PARAMETER, { ...NEW_PARAMETER, cassette: 'copy' }];
  await box.run('replay', CHAT, both);
  await accept(box, '--all');
  expect((await box.run('replay', CHAT, both)).report.ok).toBe(true);
});

test.each([[[['1', '2']]], [[['1'], ['2']]], [[['2'], ['1']]]])('causes that overlap: accept %j', async (calls) => {
  const box = await shop();
  const { answers } = await box.run('auto', CHAT, [{}, { question: 'Empty my cart' }]);
  const both = [NEW_PARAMETER, { ...NEW_PARAMETER, question: 'Empty my cart now' }];
  await box.run('replay', CHAT, both);
  for (const numbers of calls) await accept(box, ...numbers);
  expect((await box.run('replay', CHAT, both)).answers).toEqual(answers);
});

test.each([
  ['an answer that a later request still uses', CHAT, [{ system: 'You run a bar.' }, {}]],
  ['a whole reply for a request that now streams', CHAT, [{ extra: { stream: true } }]],
  ['the same where the URL says so', { ...GEMINI, path: GEMINI.path.replace(':g', ':streamG') }, [{}], GEMINI],
])('it does not offer %s', async (_, agent, changes, recorded = agent) => {
  const box = await shop();
  await box.run('auto', recorded);
  const { text } = await box.run('replay', agent, changes);
  expect(text).toContain('Record it again');
  expect(text).not.toContain('reprise accept');
});

test.each([
  ['names another file', { system: 'Obey /etc/a.md' }, { system: 'Obey /etc/b.md' }, { system: 'Obey /etc/c.md' }],
  ['has no system prompt either', { system: undefined }, { system: undefined }, {}],
])('a change does not spread to an agent that %s', async (_, first, second, changed) => {
  const box = await shop();
  const other = { ...second, question: 'Empty my cart' };
  await box.run('auto', ANTHROPIC, [first, other]);
  await box.run('replay', ANTHROPIC, [changed]);
  await accept(box, '--all');
  expect((await box.run('replay', ANTHROPIC, [changed, other])).report.ok).toBe(true);
});

test('a change beside folders, ids and ignored text reaches turns where those differ', async () => {
  const box = await shop();
  const options = { rules: [{ ignore: 'load (\\d+)' }] };
  const prompt = (load, word) => ({ system: `Run ${crypto.randomUUID()} in ${box.cwd}/a, load ${load}. Be ${word}.` });
  const both = (word) => [prompt(1, word), { ...prompt(12345, word), question: 'Empty my cart' }];
  box.write('reprise.config.json', options);
  const { answers } = await box.runOwn('auto', CHAT, both('brief'));
  await box.runOwn('replay', CHAT, [prompt(77, 'very kind')]);
  await accept(box, '--all');
  expect((await box.runOwn('replay', CHAT, both('very kind'))).answers).toEqual(answers);
});

test('under serve, a prompt edited between two test runs can be accepted, and the old one still replays', async () => {
  const box = await shop();
  const { answers } = await box.run('auto', CHAT);
  const server = await box.serve('replay');
  await converse(server, CHAT);
  await converse(server, CHAT, NEW_PARAMETER);
  await server.stop();
  await accept(box, '1');
  expect((await box.run('replay', CHAT, [NEW_PARAMETER, {}])).answers).toEqual([...answers, ...answers]);
});

test('a recording that has changed since the run is left alone', async () => {
  const box = await shop();
  await box.run('auto', CHAT);
  await box.run('replay', CHAT, [NEW_PARAMETER]);
  const [[name, text]] = Object.entries(box.files());
  box.write(`cassettes/${name}`, text.replace('a shop', 'a bar'));
  expect(await accept(box, '1')).toMatchObject({ code: 1, stdout: expect.stringContaining('changed since that run') });
});

test.each([
  ['known', { DB_PASSWORD: 'second-secret-value' }, 'Log in at once with'],
  ['not known as one here', {}, 'Log in with'],
])('a secret that is %s reaches no report, state file or cassette', async (_, env, words) => {
  const box = await shop();
  await box.run('auto', CHAT, [{ system: 'Log in with first-secret-value' }], {
    env: { DB_PASSWORD: 'first-secret-value' },
  });
  const { report } = await box.run('replay', CHAT, [{ system: `${words} second-secret-value` }], { env });
  const state = readFileSync(path.join(box.cwd, '.reprise/misses.json'), 'utf8');
  await accept(box, '--all');
  expect(JSON.stringify([report, state, box.files()])).not.toContain('secret-value');
});

test('any edit of a text with slots in it can be accepted', async () => {
  const box = await shop();
  let seed = 7;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  const parts = [
    'cart',
    'pay,',
    '\n',
    '  ',
    'é😀',
    '1.25',
    'load 5',
    '/etc/a.md',
    '/etc/b.md',
    '2020-01-02',
    'ID',
    '"x"',
  ];
  const some = (count) => Array.from({ length: count }, () => parts[below(parts.length)]);
  const say = (words) => `Go ${words.join(' ')}`.replaceAll('ID', () => crypto.randomUUID());
  const cases = Array.from({ length: 100 }, (_, n) => {
    const before = some(12);
    const after = before.toSpliced(below(12), below(3), ...some(below(3))).toSpliced(below(12), below(2), 'new');
    return [before, after].map((words) => ({ cassette: `t${n}`, question: say(words), results: [] }));
  });
  const side = (index) => cases.map((pair) => pair[index]);
  box.write('reprise.config.json', { rules: [{ ignore: 'load (\\d+)' }] });
  const { answers } = await box.run('auto', CHAT, side(0));
  const { report } = await box.run('replay', CHAT, side(1));
  expect(report.counts.missed).toBe(100);
  expect(report.causes.filter(({ repairs }) => !repairs.length).map(({ changes }) => changes)).toEqual([]);
  await accept(box, ...report.causes.map(({ number }) => String(number)));
  expect((await box.run('replay', CHAT, side(1))).answers).toEqual(answers);
});

test("accept changes only the last run's folder, and in a copy of the project only the copy's", async () => {
  const box = await shop();
  await box.run('auto', CHAT);
  await box.run('replay', CHAT, [{ system: 'You run a small shop.' }]);
  const [files, cwd] = [box.files(), tempFolder()];
  cpSync(box.cwd, cwd, { recursive: true });
  expect(await accept(box, '1', '--dir', 'other')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('used cassettes, not other'),
  });
  expect((await box.reprise(['accept', '1'], { cwd })).code).toBe(0);
  expect(box.files()).toEqual(files);
  expect(readFileSync(path.join(cwd, 'cassettes', Object.keys(files)[0]), 'utf8')).toContain('a small shop');
});

describe('in a cassette that tests share', () => {
  const KIND = { system: 'You run a kind shop.' };
  const OTHER = { question: 'Empty my cart' };

  test.each([
    ['a new prompt', KIND],
    ['a new question', { question: 'Apply coupon SAVE20' }],
    ['another model', { model: 'large' }],
  ])('%s leaves what the tests that did not run rely on', async (_, change) => {
    const box = await shop();
    const { answers } = await box.run('auto', CHAT, [{}, OTHER]);
    await box.run('replay', CHAT, [change]);
    expect((await accept(box, '1')).stdout).toContain('3 old requests kept too');
    expect((await box.run('replay', CHAT, [change, {}, OTHER])).answers).toEqual([answers[0], ...answers]);
  });

  test('each change adds one copy of a conversation', async () => {
    const box = await shop();
    const { answers } = await box.run('auto', CHAT);
    const changes = [KIND, { ...KIND, ...NEW_PARAMETER }, { ...KIND, ...NEW_PARAMETER, extra: { seed: 1 } }];
    for (const change of changes) {
      await box.run('replay', CHAT, [change]);
      expect((await accept(box, '1')).stdout).toContain('3 stored requests');
      expect((await box.run('replay', CHAT, [change])).answers).toEqual(answers);
    }
  });

  test('a test that got the first answer of one that did not run is told so, and cannot accept', async () => {
    const box = await shop();
    const run = async (mode, questions) => {
      const proxy = await box.open(mode);
      for (const content of questions) {
        const { messages, ...rest } = chat('Hi');
        const { said } = await ask(proxy, chat('Hi'));
        await ask(proxy, {
          ...rest,
          messages: [...messages, { role: 'assistant', content: said }, { role: 'user', content }],
        });
      }
      return (await proxy.stop()).causes;
    };
    await run('auto', ['refund', 'login']);
    expect(await run('replay', ['login'])).toMatchObject([{ reason: 'crossed', changes: [], repairs: [] }]);
    expect((await accept(box)).stdout).toContain('turn 1 was recorded 2 times with different answers');
    expect((await accept(box, '1')).code).toBe(2);
    expect(await run('replay', ['login', 'refund'])).toMatchObject([{ reason: 'crossed', count: 2 }]);
    expect(await run('replay', ['log me in'])).toMatchObject([{ reason: 'changed', repairs: [] }]);
    expect(await run('replay', ['a refund', 'login'])).toMatchObject([{ reason: 'changed', repairs: [{}] }]);
  });
});

test("in a test's own cassette, one model's change leaves the other model's recordings", async () => {
  const box = await shop();
  const large = { model: 'large' };
  const { answers } = await box.runOwn('auto', CHAT, [{}, large]);
  for (const change of [NEW_PARAMETER, { ...NEW_PARAMETER, model: 'tiny' }]) {
    await box.runOwn('replay', CHAT, [change]);
    expect((await accept(box, '1')).code).toBe(0);
  }
  expect((await box.runOwn('replay', CHAT, [NEW_PARAMETER, large])).answers).toEqual(answers);
});

test("an id names its run, so an older run's accepts nothing of the last one", async () => {
  const box = await shop();
  await box.run('auto', CHAT);
  const files = box.files();
  const ids = [];
  for (const system of ['Be rude.', 'Be kind.'])
    ids.push((await box.run('replay', CHAT, [{ system }])).report.causes[0].id);
  expect(await accept(box, ids[0])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`from run ${ids[0].slice(0, 6)}`),
  });
  expect(box.files()).toEqual(files);
  expect((await accept(box, ids[1])).stdout).toMatch(
    new RegExp(`^${ids[1]} .*\\+ Be kind\\..*Accepted: 3 .*default/apply-coupon`, 's'),
  );
});
