import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { ask, chat, completion, echo, sendJson, user } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import {
  afterTool,
  CI,
  call,
  calling,
  expectAll,
  LINUX,
  later,
  MAC,
  result,
  turns,
  visit,
  WINDOWS,
} from './machines.mjs';

const answering = (box, text) => {
  box.upstream.answer = (_, response) => sendJson(response, completion(text));
};

test.for([
  ['UUIDs', (m, n) => m.ids[n]],
  ['UUIDs in paths', (m, n) => `${m.root}/runs/${m.ids[n]}`],
  [
    'temp folders',
    (m, n) => `${m.temp}/job-${m.either(['aB3xZ9', 'Zk81Qm', '7HtrE2'], ['Qw7Lp2', '9kTr4E', 'P0o9Iu'])[n]}`,
  ],
  ['ports', (m, n) => `localhost:${m.either(40000, 50000) + n}`],
  ['bound values', (m, n) => `ticket-${m.either('a', 'b')}${n}`],
])('conversations that differ only in %s each keep their recording', async ([, idOf]) => {
  const box = await sandbox();
  for (const [mode, machine, order] of [
    ['record', LINUX, [0, 1, 2]],
    ['replay', CI, [2, 0, 1]],
  ]) {
    const m = await visit(box, mode, machine, { rules: [{ bind: 'ticket-\\w+' }] });
    for (const n of [0, 1, 2]) {
      answering(box, 'Started');
      expect((await ask(m.proxy, turns(`Run ${idOf(m, n)}`))).said).toBe('Started');
    }
    for (const n of order) {
      const says = `Number ${n} is ${idOf(m, n)}`;
      answering(box, says);
      expect((await ask(m.proxy, turns(`Run ${idOf(m, n)}`, 'Started', 'And?'))).said).toBe(says);
    }
  }
});

test('conversations that differ only in call ids keep their recordings after a move', async () => {
  const box = await sandbox();
  for (const [mode, machine, order] of [
    ['record', LINUX, 'abc'],
    ['replay', CI, 'cab'],
  ]) {
    const m = await visit(box, mode, machine);
    for (const id of order) {
      answering(box, id);
      expect((await ask(m.proxy, chat([user(m.root), calling(call(id)), result(id, 'ok')]))).said).toBe(id);
    }
  }
});

test('a binding holds for the take: in URLs, in later replies, and against a third id', async () => {
  const box = await sandbox();
  for (const [mode, machine] of [
    ['record', LINUX],
    ['replay', CI],
  ]) {
    const { proxy, ids, either } = await visit(box, mode, machine);
    answering(box, `It is ${ids[0]}`);
    await ask(proxy, chat(`Make ${ids[0]}`));
    expect((await ask(proxy, chat('Which?'))).said).toBe(`It is ${ids[0]}`);
    expect((await ask(proxy, undefined, { method: 'GET', path: `/openai/v1/jobs/${ids[0]}` })).status).toBe(200);
    expect((await ask(proxy, chat(`Drop ${ids[either(0, 1)]}`))).outcome).toBe(either('recorded', 'missed'));
    expect((await ask(proxy, chat(`Copy ${ids[either(1, 0)]}`))).outcome).toBe(either('recorded', 'missed'));
  }
});

test('a recording with equal ids wins over one that comes first', async () => {
  const box = await sandbox();
  const ids = [randomUUID(), randomUUID()];
  for (const [mode, machine, order] of [
    ['record', LINUX, ids],
    ['replay', CI, ids.toReversed()],
  ]) {
    const m = await visit(box, mode, machine);
    for (const id of order) {
      answering(box, `Number ${ids.indexOf(id)}`);
      expect((await ask(m.proxy, chat(`${m.root} ${id}`))).said).toBe(`Number ${ids.indexOf(id)}`);
    }
  }
});

test('under a bare serve, a conversation that starts again binds its new id', async () => {
  const box = await sandbox();
  const converse = async (proxy) => {
    const id = randomUUID();
    answering(box, id);
    for (const body of [turns(id), turns(id, id, 'And?')]) expect((await ask(proxy, body)).said).toBe(id);
  };
  await converse(await box.open('record'));
  await box.open('replay');
  const served = await box.serve('replay');
  for (let run = 0; run < 3; run++) await converse(served);
});

test('a conversation that was continued on a second machine replays on a third', async () => {
  const box = await sandbox();
  for (const [mode, machine, outcomes] of [
    ['record', MAC, ['recorded']],
    ['auto', later(WINDOWS), ['replayed', 'recorded']],
    ['replay', CI, ['replayed', 'replayed']],
  ]) {
    const m = await visit(box, mode, machine);
    const place = m.under(m.root, `runs/${m.ids[0]}/log`);
    const texts = [];
    for (const outcome of outcomes) {
      texts.push(`Go on with ${m.ids[0]} in ${m.root}`);
      answering(box, place);
      const reply = await ask(m.proxy, turns(...texts));
      expect([reply.outcome, reply.said]).toEqual([outcome, place]);
      texts.push(reply.said);
    }
  }
});

const rules = [
  { ignorePath: 'trace' },
  { ignorePath: 'messages[*].name' },
  { ignorePath: '$..span_id' },
  { ignorePath: '["odd.key"]' },
  { ignore: 'took (\\d+) ms' },
  { ignore: '"score":0\\.\\d{4}(\\d*)' },
  { ignore: '^DEBUG .*\\n' },
  { bind: 'saved (\\w{4})' },
  { bind: 'order (\\d+)' },
];
const saved = (m) => m.either('f4af', '91c2');

test('rules forgive what they name, in cassettes recorded without them', () =>
  expectAll(
    'replayed',
    {
      'a field': (m) => ({ body: chat('Hi', m.either({ trace: 1, 'odd.key': 1 }, {})) }),
      'in each message': (m) => ({ body: chat([{ ...user('Hi'), name: m.either('a', 'b') }]) }),
      'at any depth': (m) => ({ body: chat('Hi', { a: [{ b: { span_id: m.either(1, 2) } }] }) }),
      'a group': (m) => `took ${m.either(5, 120)} ms`,
      'the sixth decimal': (m) => ({ body: afterTool(`{"score":${m.either(0.812341, 0.812349)}}`) }),
      'a line that may be absent': (m) => `a\n${m.either('DEBUG x\n', '')}b`,
      'a bound id': (m) => ({ body: afterTool(`saved ${saved(m)}`), says: `{"id":"${saved(m)}","not":"f4afe"}` }),
      'a bound id in later turns': (m) => ({ body: turns(`saved ${saved(m)}`, `Open ${saved(m)}?`, 'Yes') }),
      'a bound id in a path': (m) => ({ text: `saved ${saved(m)} in ${m.root}`, says: `${m.root}/${saved(m)}.txt` }),
      'a bound number': (m) => ({
        text: `order ${m.either(123, 98765)}`,
        says: `{"id":${m.either(123, 98765)},"n":1234}`,
      }),
      'a short id that is also a count': (m) => ({
        text: `order ${m.either(7, 9)}`,
        says: `order ${m.either(7, 9)} has 7 items`,
      }),
    },
    { replaying: { rules } },
  ));

test('rules forgive nothing else', () =>
  expectAll(
    'missed',
    {
      'the name at another place': (m) => ({ body: chat('Hi', { a: { trace: m.either(1, 2) } }) }),
      'outside the group': (m) => `took 5 ${m.either('ms', 's')}`,
      'the second decimal': (m) => `{"score":${m.either(0.812341, 0.822341)}}`,
      'one bound id became two': (m) => `saved ${saved(m)}, saved ${m.either('f4af', '77aa')}`,
      'a quote of another id': (m) => ({
        body: turns(`saved ${saved(m)}`, `Open ${m.either('f4af', '77aa')}?`, 'Yes'),
      }),
    },
    { replaying: { rules } },
  ));

test('a bound id may be quoted by a request that its rule does not match', async () => {
  const box = await sandbox();
  for (const [mode, machine] of [
    ['record', LINUX],
    ['replay', CI],
  ]) {
    const m = await visit(box, mode, machine, { rules });
    answering(box, `Open ${saved(m)}`);
    await ask(m.proxy, chat(`saved ${saved(m)}`));
    expect((await ask(m.proxy, chat(`Sum up ${saved(m)}`))).said).toBe(`Open ${saved(m)}`);
    expect((await ask(m.proxy, undefined, { method: 'GET', path: `/openai/v1/notes/${saved(m)}` })).status).toBe(200);
    expect((await ask(m.proxy, chat(`Drop ${m.either('f4af', '77aa')}`))).outcome).toBe(m.either('recorded', 'missed'));
  }
});

test.for([
  [{ ignore: '(' }, /rules\[0\].*not a regular expression/],
  [{ ignorePath: 'a[' }, /rules\[0\].*not a JSON path/],
])('the rule %j is refused', async ([rule, message]) => {
  await expect((await sandbox()).open('replay', { rules: [rule] })).rejects.toThrow(message);
});

test('a miss tells one more repeat with a fresh id from an id that has changed midway', async () => {
  const box = await sandbox(echo);
  const ids = Array.from({ length: 4 }, () => randomUUID());
  const recording = await box.open('record');
  for (const verb of ['Open', 'Close']) await ask(recording, chat(`${verb} ${ids[0]}`));
  const proxy = await box.open('replay');
  await ask(proxy, chat(`Open ${ids[1]}`));
  expect((await ask(proxy, chat(`Open ${ids[2]}`))).text).toContain('recorded 1 time, and is now sent more often');
  expect((await ask(proxy, chat(`Close ${ids[3]}`))).text).toContain(
    `an id that was ${ids[1]} earlier in this take: recorded ${ids[0]}, now ${ids[3]}`,
  );
});
