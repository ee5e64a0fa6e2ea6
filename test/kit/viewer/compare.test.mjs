import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ask, chat, completion, echo, sendJson } from '../../support/chat.mjs';
import { CLI, sandbox } from '../../support/sandbox.mjs';
import { api } from './support.mjs';

const DEMO = new URL('../../../cassettes/demo/', import.meta.url);

test('an argument and a word that are changed in the replies are two differences', async () => {
  const [box, [file]] = [await sandbox(), readdirSync(DEMO)];
  const text = readFileSync(new URL(file, DEMO), 'utf8');
  box.write(`cassettes/demo/${file}`, text);
  box.write(`cassettes/copy/${file}`, text.replace('1042}" }', '1043}" }').replace('on Friday', 'on Monday'));
  for (let n = 0; n < 120; n++) box.write(`cassettes/more-${n}/${file}`, text);
  const proxy = await box.open('replay');
  expect((await api(proxy, 'diff', { before: 'demo', after: 'copy' })).threads).toMatchObject([
    {
      before: file,
      after: file,
      notes: [],
      changes: [{ place: 'get_order has other arguments' }, { place: 'the wording differs' }],
    },
  ]);
  expect(await api(proxy, 'names')).toHaveLength(122);
});

test('a second choice is compared too', async () => {
  const box = await sandbox();
  for (const cassette of ['tea', 'coffee']) {
    const choices = ['Water', cassette].map((content, index) => ({
      index,
      message: { content },
      finish_reason: 'stop',
    }));
    box.upstream.answer = (_, response) => sendJson(response, { ...completion(''), choices });
    await ask(await box.open('auto', { cassette }), chat('A drink?', { n: 2 }));
  }
  const { threads } = await api(await box.open('replay'), 'diff', { before: 'tea', after: 'coffee' });
  expect(threads).toMatchObject([{ changes: [{ recorded: 'Water\ntea', present: 'Water\ncoffee' }] }]);
});

const AGENT = `for (const content of process.argv.slice(2)) {
  const body = JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content }] });
  const options = { method: 'POST', headers: { 'content-type': 'application/json' }, body };
  await (await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', options)).text();
}`;

test('the command to fork runs as it is given, and the fork names its original', async () => {
  const box = await sandbox(echo);
  const env = { OPENAI_API_KEY: 'none' };
  box.write('my agent.mjs', AGENT);
  const command = ['node', 'my agent.mjs', "It's one", 'Two '.repeat(40)];
  await box.reprise(['run', '--mode', 'auto', '--dir', 'tapes', '--cassette', 'shop', '--', ...command], { env });
  const viewer = await box.open('replay', { dir: 'tapes' });
  const lastTurn = async (cassette) => (await api(viewer, 'turns', { cassette })).turns.at(-1);
  const { file, id } = await lastTurn('shop');
  const { start, agent } = await api(viewer, 'fork', { cassette: 'shop', file, id });

  const script = `reprise() { node "${CLI}" "$@"; }; ${start} ${agent}`;
  const { code, stderr } = await box.reprise([script], { program: ['sh', '-c'], env });
  expect([code, box.upstream.seen.length], stderr).toEqual([0, 3]);
  expect((await lastTurn('shop-fork-2')).forkOf).toEqual({ cassette: 'shop', turn: 2 });
  expect((await api(viewer, 'cassettes')).items.map(({ forkOf }) => forkOf)).toEqual([undefined, 'shop']);
  expect((await api(viewer, 'fork', { cassette: 'shop', file, id })).start).toContain('--as shop-fork-2-2 ');
  // No run has used the fork, so the page has to ask for the command.
  const own = await lastTurn('shop-fork-2');
  expect((await api(viewer, 'fork', { cassette: 'shop-fork-2', file: own.file, id: own.id })).agent).toBeUndefined();
});
