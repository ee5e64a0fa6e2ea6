import { expect, test } from 'vitest';
import { ask, CHAT, chat, echo, user } from '../support/chat.mjs';
import { REPLIES, send } from '../support/providers.mjs';
import { sandbox } from '../support/sandbox.mjs';

async function shop() {
  const box = await sandbox(({ json }, response) =>
    send(response, REPLIES.chat(json.messages[1] ? { text: 'It has shipped.' } : { calls: [['find', { id: 7 }]] })),
  );
  const proxy = await box.open('auto');
  const path = `/c/shop%2Forders${CHAT}`;
  const { message } = (await ask(proxy, chat('Where is it?'), { path })).json.choices[0];
  const result = { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'shipped' };
  await ask(proxy, chat([user('Where is it?'), message, result]), { path });
  await proxy.stop();
  return box;
}

test('ls lists cassettes, and the files of one by its name or its path', async () => {
  const box = await shop();
  expect((await box.reprise(['ls'])).stdout).toMatch(/^CASSETTE .*\nshop\/orders +1 +2 +36 +[\d-]{10} +gpt-4o\n$/);
  const rows = JSON.parse((await box.reprise(['ls', 'cassettes/shop/orders/', '--json'])).stdout);
  expect(rows).toMatchObject([{ name: Object.keys(box.files())[0], exchanges: 2, tokens: 36 }]);
});

test('show tells the conversation once, with calls and usage', async () => {
  const box = await shop();
  const { stdout } = await box.reprise(['show']);
  expect(stdout.match(/^ {4}\S.*/gm).map((line) => line.trim().replace(/ +/g, ' '))).toEqual([
    'user Where is it?',
    'call find {"id":7}',
    'result find → shipped',
    'assistant It has shipped.',
  ]);
  expect(stdout).toContain('2 exchanges, 22 tokens in, 14 out');
  const file = `cassettes/${Object.keys(box.files())[0]}`;
  // As git's diff driver, it is given temporary copies, whose names must not show as a change.
  expect(`${file}  ${(await box.reprise(['show', file])).stdout}`).toBe(stdout);
});

test('a damaged file is named, and the others are still listed', async () => {
  const box = await shop();
  box.write('cassettes/broken/a.json', '{');
  const { code, stdout, stderr } = await box.reprise(['ls', '--json']);
  expect([code, JSON.parse(stdout).length, stderr]).toEqual([1, 2, expect.stringContaining('broken/a.json')]);
});

test('a cassette is found though the project has a folder of its name, it ends like a file, or was named by hand', async () => {
  const box = await shop();
  const [[, text]] = Object.entries(box.files());
  box.write('shop/orders.test.js', '');
  box.write('package.json', {});
  for (const name of ['reads-package.json', 'My Copy']) box.write(`cassettes/${name}/a.json`, text);
  const calls = [
    [['check', 'shop'], '1 file: 0 errors'],
    [['diff', 'shop', 'cassettes/shop'], '1 not answered again', 2],
    [['diff', '.', 'cassettes'], '3 not answered again', 2],
    [['show', 'reads-package.json'], '2 exchanges'],
    [['eval', 'reads package.json', '--dry-run'], '2 cases'],
    [['show', 'My Copy'], '2 exchanges'],
  ];
  expect(await Promise.all(calls.map(([words]) => box.reprise(words)))).toMatchObject(
    calls.map(([, said, code = 0]) => ({ code, stdout: expect.stringContaining(said) })),
  );
});

test('check takes the path of a file, however deep its cassette', async () => {
  const box = await shop();
  const file = `cassettes/${'suite/'.repeat(16)}a.json`;
  box.write(file, Object.values(box.files())[0]);
  expect(await box.reprise(['check', file])).toMatchObject({ code: 0, stdout: expect.stringContaining('1 file') });
});

test.each(['show', 'check'])("%s does not advise deleting a file that is no cassette's", async (command) => {
  const box = await sandbox(echo);
  box.write('package.json', {});
  expect(await box.reprise([command, 'package.json'])).toEqual({
    code: 2,
    stdout: '',
    stderr: 'reprise: package.json is not a file of a cassette. [bad_usage]\n',
  });
});

test('recorded text cannot drive the terminal, and --json still gives it back', async () => {
  const text = 'a\x1b]0;title\x07\x9b2J\u202e\rb';
  const box = await sandbox(echo);
  const proxy = await box.open('auto');
  await ask(proxy, chat(text, { model: `${text}\nforged` }));
  await proxy.stop();
  const outputs = await Promise.all([['ls'], ['show'], ['show', '--json']].map((words) => box.reprise(words)));
  for (const { stdout } of outputs) expect(stdout).not.toMatch(/[^\P{Cc}\n]|\u202e|^forged/mu);
  expect(JSON.parse(outputs[2].stdout)[0].sent[0].text).toBe(text);
});

test.each([
  [['run'], 'COMMAND'],
  [['serv'], 'Did you mean serve?'],
  [['serve', '--mod', 'replay'], 'Did you mean --mode?'],
  [['serve', '--mode', 'live'], 'must be one of'],
  [['eval', '--model', ''], '--model is empty'],
  [['doctor', '--mode', 'live'], 'must be one of'],
  [['show', 'none'], 'There is no cassette "none"'],
])('the wrong call %j exits 2 with a code and no stack', async (words, message) => {
  const { code, stdout, stderr } = await (await sandbox(echo)).reprise(words);
  expect([code, stdout, stderr]).toEqual([2, '', expect.stringContaining(message)]);
  expect(stderr).toMatch(/^reprise: .* \[\w+\]$/ms);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test('--help lists the commands, and a command its options and modes', async () => {
  const box = await sandbox(echo);
  expect(await box.reprise(['--help'])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/run.*serve.*ls.*show/s),
  });
  expect((await box.reprise(['run', '--help'])).stdout).toMatch(/--upstream <ROUTE=URL>.*passthrough {2}/s);
});
