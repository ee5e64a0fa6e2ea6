import { expect, test } from 'vitest';
import { summaryText } from '../../../src/app/index.ts';
import { httpClient, notesBox, notesOverHttp } from './raw-client.mjs';

const PEEK = ['peek', { key: 'a' }];
const POKE = ['poke', { key: 'a', value: 'new' }];
/** The case needs the list of tools, which marks `peek` read-only. */
const MARKED = true;
const echo = (text) => ['echo', { text }];
const sum = (a) => ['sum', { a, b: 1 }];

async function make(client, calls) {
  const results = [];
  for (const call of calls) results.push((await client.call(...call)).replace(/^! .*/, 'miss'));
  return results;
}

test.for(
  [
    ['read, write, read', [PEEK, POKE, PEEK], [PEEK, POKE, PEEK], ['nothing', 'done', 'new']],
    ['the write is left out', [PEEK, POKE, PEEK], [PEEK, PEEK], ['nothing', 'miss']],
    ['the first read is left out', [PEEK, POKE, PEEK], [POKE, PEEK], ['done', 'new'], MARKED],
    ['only the read after the write', [POKE, PEEK], [PEEK, POKE, PEEK], ['miss', 'done', 'new']],
    ['the read moves behind the write', [PEEK, POKE], [POKE, PEEK], ['done', 'miss'], MARKED],
    ['a tool without arguments', [POKE, ['total']], [['total']], ['miss']],
    [
      'reads in another order',
      [echo('x'), PEEK, echo('y')],
      [echo('y'), echo('x'), PEEK],
      ['y', 'x', 'nothing'],
      MARKED,
    ],
    ['unmarked tools in another order', [sum(1), sum(2), POKE], [POKE, sum(2), sum(1)], ['miss', 'miss', '2']],
    ['one call too many', [sum(1)], [sum(1), sum(1)], ['2', 'miss']],
  ].flatMap((row) => (row[4] ? [row] : [true, false].map((lists) => [...row, lists]))),
)('%s', async ([, recorded, replayed, expected, lists]) => {
  const box = await notesBox();
  await make(await box.http('record', { hello: { lists } }), recorded);
  expect(await make(await box.http('replay', { hello: { lists } }), replayed)).toEqual(expected);
});

/** One run with one connection. */
async function pass(box, mode, calls, options) {
  const client = await box.http(mode, options);
  const results = await make(client, calls);
  await client.proxy.stop();
  return results;
}

test.for([
  ['search_replace', { path: 'a', old: 'x', new: 'y' }, 'read_file', { path: 'a' }],
  ['get_next_ticket', { queue: 'a' }, 'count_tickets', { state: 'open' }],
  ['write_file', { path: '/a' }, 'write_file', { path: '/b' }],
])('unmarked, %s %j is needed for %s %j', async ([first, given, second, had]) => {
  const box = await notesBox();
  const calls = [
    [first, given],
    [second, had],
  ];
  await pass(box, 'record', calls);
  expect(await pass(box, 'replay', calls.slice(1))).toEqual(['miss']);
  expect(await pass(box, 'replay', calls)).not.toContain('miss');
});

test('the miss says how to mark a tool, and the mark frees that tool alone, for as long as it is set', async () => {
  const box = await notesBox();
  const marked = { mcpReadOnly: ['notes/sum'] };
  await pass(box, 'record', [sum(1), sum(2), POKE, ['total']], marked);
  const client = await box.http('replay');
  const advice = 'If notes/sum changes nothing on its server, add to reprise.config.json: "mcpReadOnly": ["notes/sum"]';
  expect(await client.call(...sum(2))).toContain(advice);
  expect(summaryText(await client.proxy.stop())).toContain(advice);
  expect(await pass(box, 'replay', [sum(2), POKE, ['total']], marked)).toEqual(['3', 'done', '1']);
  expect(await pass(box, 'replay', [sum(2), sum(1), ['total']], marked)).toEqual(['3', '2', 'miss']);
  expect(await pass(box, 'replay', [sum(2)], { mcpReadOnly: ['other/sum', 'other/*'] })).toEqual(['miss']);
  expect(await pass(box, 'replay', [sum(2)], { mcpReadOnly: ['notes/*'] })).toEqual(['3']);
  expect(await pass(box, 'auto', [sum(1), sum(5)], marked)).toEqual(['2', '6']);
});

test('two tests that make the same writes in opposite orders each read their own result', async () => {
  const box = await notesBox();
  const [one, two] = ['1', '2'].map((value) => ['poke', { key: 'a', value }]);
  const first = await box.http('record');
  await make(first, [one, two, PEEK]);
  await make(await httpClient(first.proxy.mcpUrl('notes')).hello(), [two, one, PEEK]);
  await first.proxy.stop();
  expect(await pass(box, 'replay', [two, one, PEEK])).toEqual(['done', 'done', '1']);
  expect(await pass(box, 'replay', [one, two, PEEK])).toEqual(['done', 'done', '2']);
});

test('an accepted call keeps the calls that followed it, and so does the old one', async () => {
  const box = await notesBox();
  const changed = ['poke', { ...POKE[1], note: 'x' }];
  await pass(box, 'record', [POKE, sum(1), PEEK]);
  await pass(box, 'replay', [changed]);
  await box.reprise(['accept', '1']);
  for (const write of [changed, POKE])
    expect(await pass(box, 'replay', [write, sum(1), PEEK])).toEqual(['done', '2', 'new']);
});

test('auto saves what follows a new call beside the old recordings, and each run gets its own', async () => {
  const state = { a: 'old' };
  const box = await notesBox(state);
  const [before, after] = [
    [sum(1), PEEK],
    [echo('x'), sum(1), PEEK],
  ];
  await pass(box, 'auto', before);
  state.a = 'new';
  await pass(box, 'auto', after);
  expect(await pass(box, 'replay', before)).toEqual(['2', 'old']);
  expect(await pass(box, 'replay', after)).toEqual(['x', '2', 'new']);
  state.a = 'newest';
  await pass(box, 'record', after);
  expect(await pass(box, 'replay', before)).toEqual(['2', 'old']);
  expect(await pass(box, 'replay', after)).toEqual(['x', '2', 'newest']);
});

test('in auto, a live write on one connection makes a recorded read on the next go live', async () => {
  const box = await notesBox({});
  await (await box.http('record')).call(...PEEK);
  const writer = await box.http('auto');
  await writer.call(...POKE);
  expect(await (await httpClient(writer.proxy.mcpUrl('notes')).hello()).call(...PEEK)).toBe('new');
  await writer.proxy.stop();
  expect(await pass(box, 'replay', [PEEK])).toEqual(['nothing']);
  const again = await box.http('replay');
  await again.call(...POKE);
  expect(await (await httpClient(again.proxy.mcpUrl('notes')).hello()).call(...PEEK)).toBe('new');
});

test('calls that ran at the same time replay in any order', async () => {
  const box = await notesBox();
  const recording = await box.http('record');
  const slow = recording.call('slow', { ms: 300 }, { progressToken: 1 });
  await expect.poll(() => recording.heard.at(-1).method).toBe('notifications/progress');
  await recording.call(...POKE);
  await slow;
  for (const calls of [
    [POKE, ['slow', { ms: 300 }]],
    [['slow', { ms: 300 }], POKE],
  ])
    expect(await make(await box.http('replay'), calls)).not.toContain('miss');
});

test('equal calls that ran at the same time get their results in the order in which they were sent', async () => {
  const box = await notesBox();
  const both = async (mode, env) => {
    const client = await box.stdio(['--mode', mode], { env }).hello();
    const results = await Promise.all([client.call('queue'), client.call('queue')]);
    await client.close();
    return results;
  };
  expect(await both('record')).toEqual(['first', 'second']);
  expect(await both('replay')).toEqual(['first', 'second']);
  await both('record', { QUEUE: 'second first' });
  expect(await both('replay')).toEqual(['second', 'first']);
});

test('a call that now overlaps a write replaces the one that was recorded after that write', async () => {
  const state = {};
  const box = await notesBox(state);
  const CONFIRM = ['confirm', { what: 'pay' }];
  const before = await box.http('record');
  await make(before, [CONFIRM, PEEK]);
  await before.proxy.stop();

  state.a = 'changed';
  const again = await box.http('record');
  const { hear } = again;
  again.hear = (message) => (message.method ? again.call(...PEEK).then(() => hear(message)) : hear(message));
  await again.call(...CONFIRM);
  await again.proxy.stop();
  expect(await make(await box.http('replay'), [CONFIRM, PEEK])).toEqual(['pay: accept', 'changed']);
});

test('a miss names the write that is missing, and the rest is reported as unused', async () => {
  const box = await notesBox();
  await make(await box.http('record'), [POKE, PEEK]);
  const client = await box.http('replay');
  expect(await client.call(...PEEK)).toContain('it was recorded after tools/call poke, which has not been replayed');
  const report = await client.proxy.stop();
  expect(report.ok).toBe(false);
  expect(summaryText(report)).toContain(
    '2 recorded calls to the MCP server notes went unused: tools/call poke, tools/call peek',
  );
});

test('tests that share a cassette and begin alike can each run alone', async () => {
  const box = await notesBox();
  const first = await box.http('record');
  await make(first, [POKE, ['total']]);
  await make(await httpClient(first.proxy.mcpUrl('notes')).hello(), [POKE, PEEK]);
  expect(await make(await box.http('replay'), [POKE, PEEK])).toEqual(['done', 'new']);
});

test('a write that is recorded again after other writes leaves the calls that followed it where they were', async () => {
  const box = await notesBox();
  const run = (mode, calls) => pass(box, mode, calls);
  const poke = (key) => ['poke', { key, value: key }];
  const [short, long] = [
    [POKE, poke('c'), ['total']],
    [poke('b'), POKE, poke('c'), PEEK],
  ];
  for (const calls of [short, long]) await run('record', calls);
  expect(await run('replay', short)).toEqual(['done', 'done', '2']);
  expect(await run('replay', [...long, ['total']])).toEqual(['done', 'done', 'done', 'new', 'miss']);
});

test('state that outlives a connection is kept too', async () => {
  const box = await notesBox({});
  const apart = async (mode, calls) => {
    const { proxy } = await box.http(mode);
    const results = [];
    for (const call of calls) results.push(...(await make(await httpClient(proxy.mcpUrl('notes')).hello(), [call])));
    return results;
  };
  expect(await apart('record', [PEEK, POKE, PEEK])).toEqual(['nothing', 'done', 'new']);
  expect(await apart('replay', [PEEK, POKE, PEEK])).toEqual(['nothing', 'done', 'new']);
  expect(await apart('replay', [PEEK, PEEK])).toEqual(['nothing', 'miss']);
  expect(await apart('replay', [POKE, PEEK])).toEqual(['done', 'new']);
});

test('under serve, a test runs again from the start, with a session or without', async () => {
  const box = await notesBox({});
  await make(await box.http('record', { hello: { lists: false } }), [PEEK, POKE, PEEK]);
  const bare = await box.open('record', { cassette: 'bare', upstream: { notes: box.upstream.url } });
  box.upstream.answer = notesOverHttp({});
  await make(httpClient(bare.mcpUrl('notes')), [PEEK, POKE, PEEK]);
  await bare.stop();
  const { url } = await box.serve('replay');
  for (let round = 0; round < 3; round++) {
    for (const client of [
      await httpClient(`${url}/mcp/notes`).hello({ lists: false }),
      httpClient(`${url}/c/bare/mcp/notes`),
    ])
      expect(await make(client, [PEEK, POKE, PEEK])).toEqual(['nothing', 'done', 'new']);
  }
});

test('after hundreds of writes at once, a call names few of them and still depends on each', async () => {
  const box = await notesBox();
  const pokes = Array.from({ length: 200 }, (_, number) => ['poke', { key: `k${number}`, value: `v${number}` }]);
  const peeks = [0, 100, 199].map((number) => ['peek', { key: `k${number}` }]);
  const play = async (mode, writes) => {
    const client = await box.stdio(['--mode', mode]).hello({ lists: false });
    expect(new Set(await Promise.all(writes.map((call) => client.call(...call))))).toEqual(new Set(['done']));
    return make(client, peeks).finally(client.close);
  };
  expect(await play('record', pokes)).toEqual(['v0', 'v100', 'v199']);
  expect(await play('replay', pokes.toReversed())).toEqual(['v0', 'v100', 'v199']);
  expect(await play('replay', pokes.slice(1))).toEqual(['miss', 'miss', 'miss']);
  expect(await play('replay', pokes.toSpliced(100, 1))).toEqual(['miss', 'miss', 'miss']);
  const { exchanges } = JSON.parse(Object.values(box.files())[0]);
  expect(Math.max(...exchanges.map(({ channel }) => channel?.after?.length ?? 0))).toBeLessThan(70);
});

test.for([true, false])('two parallel workers replay their own recording, with tools listed: %s', async (lists) => {
  const box = await notesBox();
  const slow = ['slow', { ms: 400 }];
  const results = [];
  for (const mode of ['record', 'replay']) {
    const client = await box.http(mode, { hello: { lists } });
    results.push(await Promise.all([make(client, [slow, POKE]), make(client, [sum(1), sum(2), PEEK])]));
    await client.proxy.stop();
  }
  expect(results[0][1]).toEqual(['2', '3', 'nothing']);
  expect(results[1]).toEqual(results[0]);
  // Without the other worker, the slow call still answers, and what came after that worker does not.
  expect(await pass(box, 'replay', [slow, POKE], { hello: { lists } })).toEqual([results[0][0][0], 'miss']);
});
