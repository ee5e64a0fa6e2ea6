// What a cassette file looks like to a reviewer, and what they may do to it.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the holes of stored frames
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { answerOf } from '../../src/dialects/conversation.ts';
import { parseTrajectory } from '../../src/store/cassette/format.ts';
import { ControlClient } from '../../src/testing/client.ts';
import { AGENTS, LOOKUP } from '../diagnose/agents.mjs';
import { drawsFor } from '../learn/draws.mjs';
import { ask, assistant, chat, completion, sendJson, system, user } from '../support/chat.mjs';
import { REPLIES, STREAMS, send } from '../support/providers.mjs';
import { CLI, sandbox } from '../support/sandbox.mjs';

const [CHAT, RESPONSES] = STREAMS;
const sentences = (seed, count) => {
  const { text, int } = drawsFor(seed);
  const word = () => text(int(2, 7), 'aeioulmnrst');
  return Array.from({ length: count }, () => `${Array.from({ length: 10 }, word).join(' ')}.`);
};
const sizeOf = (box) => Object.values(box.files()).join('').length;

function editOnlyFile(box, change) {
  const [[name, text], ...others] = Object.entries(box.files());
  expect(others).toEqual([]);
  writeFileSync(path.join(box.dir, name), change(text));
  return path.join(box.dir, name);
}

const WHOLE = Object.values(REPLIES).map((reply, index) => ({
  name: `${AGENTS[index].name}, not streamed`,
  path: AGENTS[index].path,
  body: AGENTS[index].body({ model: 'm', tools: [], question: 'Hi', results: [] }),
  agent: AGENTS[index],
  reply,
}));

test.for([...STREAMS, ...WHOLE])(
  '$name: an answer and an argument stand once, and an edit there is replayed',
  async (provider) => {
    const reply = provider.reply({ text: 'It is <b>sunny</b> in Oslo.', calls: [['weather', { city: 'Bergen' }]] });
    const box = await sandbox((_, response) => send(response, reply));
    const { path: url, body } = provider;
    const first = await box.open('record');
    await ask(first, body, { path: url });
    await first.stop();

    const file = editOnlyFile(box, (text) => {
      expect([text.split('sunny').length, text.split('Bergen').length]).toEqual([2, 2]);
      return text.replace('sunny', 'raining \\"hard\\" 🌧\\n').replace('Bergen', 'Ås');
    });
    const { steps } = answerOf(parseTrajectory(readFileSync(file))[0]);
    expect(steps.slice(-2).map(({ kind, text }) => (kind === 'call' ? JSON.parse(text) : text))).toEqual([
      'It is <b>raining "hard" 🌧\n</b> in Oslo.',
      { city: 'Ås' },
    ]);
    const replayed = await ask(await box.open('replay'), body, { path: url });
    expect(replayed.outcome).toBe('replayed');
    expect(replayed.text).not.toMatch(/sunny|Bergen/);
  },
);

test.for(WHOLE)('$name: the next turn follows an edited argument', async ({ agent, ...provider }) => {
  const box = await sandbox((_, response) =>
    send(response, provider.reply({ calls: [['lookup', { code: 'SAVE10' }]] })),
  );
  const turn = (proxy, code, results) =>
    ask(proxy, agent.body({ model: 'm', tools: [LOOKUP], question: 'Go', args: { code }, results }), {
      path: agent.path,
    });
  const first = await box.open('record');
  for (const results of [[], ['ok']]) await turn(first, 'SAVE10', results);
  await first.stop();
  editOnlyFile(box, (text) => text.replace('SAVE10', 'FREE'));
  const proxy = await box.open('replay');
  expect((await turn(proxy, 'FREE', [])).text).toContain('FREE');
  expect((await turn(proxy, 'SAVE10', ['ok'])).outcome).toBe('missed');
  expect((await turn(proxy, 'FREE', ['ok'])).outcome).toBe('replayed');
});

test('the next turn follows an edited answer, but not where the user happened to say the same', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Yes')));
  const first = await box.open('record');
  await ask(first, chat([user('Ready?')]));
  await ask(first, chat([user('Ready?'), assistant('Yes'), user('Yes')]));
  await first.stop();
  editOnlyFile(box, (text) => text.replace('"Yes"', '"No"'));
  const proxy = await box.open('replay');
  expect((await ask(proxy, chat([user('Ready?')]))).said).toBe('No');
  expect((await ask(proxy, chat([user('Ready?'), assistant('No'), user('Yes')]))).outcome).toBe('replayed');
});

test.for([
  ['a text that nothing uses', ['"texts": {', '"texts": { "answer": "Hi",'], 'has a text "answer" that no frame uses'],
  ['a hole with no text', ['"content": "Yes"', '"said": "Yes"'], 'has nothing for the hole ${content}'],
  ['the view of format 1', ['"reply": {', '"view": ["Hi"], "reply": {'], 'view'],
])('%s is an error, and does not pass in silence', async ([, change, why]) => {
  const box = await sandbox((_, response) => sendJson(response, completion('Yes')));
  await ask(await box.open('record'), chat([user('Ready?')]));
  await box.open('replay');
  const file = editOnlyFile(box, (text) => text.replace(...change));
  expect(() => parseTrajectory(readFileSync(file))).toThrow(why);
});

/** Records one passing test of three streamed turns, as a fixture does. */
async function recordTest(box, provider, prompt, run) {
  const proxy = await box.open('record');
  const take = await new ControlClient(proxy.url).open({ cassette: 'a/b', test: { file: 'a', title: 'b' } });
  const tools = sentences(9, 8).map((description, index) => ({ type: 'function', name: `tool${index}`, description }));
  const history = [];
  for (let turn = 0; turn < 3; turn++) {
    const text = sentences(run * 10 + turn, 4).join(' ');
    box.upstream.answer = (_, response) => send(response, provider.reply({ text, run: run * 10 + turn, stream: true }));
    history.push(user(`Question ${turn}`));
    const said =
      provider === CHAT ? { messages: [system(prompt), ...history] } : { instructions: prompt, input: history };
    await ask({ url: take.url }, { model: 'm', stream: true, tools, ...said }, { path: provider.path });
    history.push(assistant(text));
  }
  await take.close('passed');
  await proxy.stop();
}

test.for([
  ['chat', CHAT],
  ['Responses', RESPONSES],
])(
  'with %s, one word of a prompt is a small diff in the same file, with the line and the new answer',
  async ([, provider]) => {
    const box = await sandbox();
    const lines = sentences(1, 40).with(20, 'Always be brief.');
    box.git('init', '-q');
    await recordTest(box, provider, lines.join('\n'), 1);
    box.git('add', 'cassettes');
    await recordTest(box, provider, lines.with(20, 'Always be kind.').join('\n'), 2);
    expect(box.git('status', '--short', 'cassettes')).toMatch(/^AM [^\n]+$/);
    const diff = box.git('diff');
    expect(diff).toMatch(/^- +"Always be brief.\\n",\n\+ +"Always be kind.\\n",$/m);
    expect(diff).toContain(sentences(20, 1)[0]);
    expect(diff.length).toBeLessThan(8000);
  },
);

const PROMPT = sentences(1, 60);
const step = (n) => sentences(100 + n, 3).join(' ');
const historyTo = (turn) => Array.from({ length: turn }, (_, n) => [assistant(`Step ${n}`), user(step(n))]).flat();
const stepsTo = (turn) => Array.from({ length: turn }, (_, n) => step(n));

test.for([
  [
    'a step number in the system prompt',
    (turn) => [system(PROMPT.with(30, `Step ${turn}.`).join('\n')), user('Go'), ...historyTo(turn)],
  ],
  [
    'a step number before a prompt of one line',
    (turn) => [system([`Step ${turn}.`, ...PROMPT].join(' ')), user('Go'), ...historyTo(turn)],
  ],
  ['a scratchpad', (turn) => [user([`Step ${turn}`, ...PROMPT, ...stepsTo(turn), 'Thought:'].join('\n'))]],
  ['a scratchpad with no sentences', (turn) => [user([...PROMPT, ...stepsTo(turn)].join(' ').replaceAll('.', ''))]],
  ['a sliding window', (turn) => [system(PROMPT.join('\n')), ...[user('Go'), ...historyTo(turn)].slice(-9)]],
])('with %s, a conversation is one file that grows linearly, and replays', async ([, messagesAt]) => {
  const sizes = [];
  for (const turns of [8, 80]) {
    const box = await sandbox((_, response) => sendJson(response, completion('Go on.')));
    for (const [mode, outcome] of [
      ['record', 'recorded'],
      ['replay', 'replayed'],
    ]) {
      const proxy = await box.open(mode);
      for (let turn = 0; turn < turns; turn++) expect((await ask(proxy, chat(messagesAt(turn)))).outcome).toBe(outcome);
    }
    expect(Object.keys(box.files())).toHaveLength(1);
    sizes.push(sizeOf(box));
  }
  expect(sizes[1] / sizes[0]).toBeLessThan(10);
});

test('requests that only fill one template in different ways keep their own files', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Spam.')));
  const proxy = await box.open('record');
  for (const mail of ['Hi', 'Buy now', 'Lunch at noon?']) await ask(proxy, chat([user([...PROMPT, mail].join('\n'))]));
  await proxy.stop();
  expect(Object.keys(box.files())).toHaveLength(3);
});

const conflicted = (text) => text.replace(/^.*"takeAgeMs".*$/m, '<<<<<<< HEAD\n$&\n=======\n$&\n>>>>>>> other');

test.for(['its name', 'an older name'])(
  'record replaces a file with merge-conflict markers under %s, and auto does not',
  async (which) => {
    const box = await sandbox((_, response) => sendJson(response, completion('One')));
    await ask(await box.open('record'), chat('Hi'));
    await box.open('replay');
    const file = editOnlyFile(box, conflicted);
    if (which === 'its name') {
      const { text } = await ask(await box.open('auto'), chat('Hi'));
      expect(text).toMatch(/merge-conflict markers at line \d+.*replace it with --mode record/);
    } else renameSync(file, file.replace(/\w{12}\.json/, '0123456789ab.json'));
    const names = Object.keys(box.files());

    box.upstream.answer = (_, response) => sendJson(response, {}, 500);
    await ask(await box.open('record'), chat('Hi'));
    box.upstream.answer = (_, response) => sendJson(response, completion('Two'));
    const proxy = await box.open('record');
    expect(Object.values(box.files())[0]).toContain('<<<<<<<');
    await ask(proxy, chat('Hi'));
    expect((await ask(await box.open('replay'), chat('Hi'))).said).toBe('Two');
    expect(Object.keys(box.files())).toEqual(names);
  },
);

test('record leaves any other damaged file as it is', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('One')));
  await ask(await box.open('record'), chat('Hi'));
  await box.open('replay');
  editOnlyFile(box, (text) => `${text}=======\n`);
  const before = box.files();
  expect((await ask(await box.open('record'), chat('Hi'))).text).toContain('It was left as it is');
  await box.open('replay');
  expect(box.files()).toEqual(before);
});

test("as git's diff driver, show gives the conversation's changes", async () => {
  const box = await sandbox();
  box.git('init', '-q');
  box.write('.gitattributes', 'cassettes/*/**/*.json diff=reprise\n');
  await recordTest(box, CHAT, 'Be brief.', 1);
  box.git('add', '.');
  await recordTest(box, CHAT, 'Be kind.', 2);
  const diff = box.git('-c', `diff.reprise.textconv="${process.execPath}" "${CLI}" show --full`, 'diff');
  expect(diff).toMatch(/^-.*Be brief.\n\+.*Be kind.$/m);
  expect(diff).not.toMatch(/chatcmpl|git-blob/);
});
