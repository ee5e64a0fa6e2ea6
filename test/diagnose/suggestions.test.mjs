// What tools print anew on each run: the miss gives a rule that forgives that, and no more.
import { hostname } from 'node:os';
import { expect, test, vi } from 'vitest';
import { summaryText } from '../../src/app/index.ts';
import { afterTool, CI, LINUX, MAC, visit, WINDOWS } from '../match/machines.mjs';
import { ask, completion, sendJson } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { AGENTS } from './agents.mjs';

vi.mock('node:os', async (original) => ({ ...(await original()), hostname: vi.fn(() => 'ana-mbp.local') }));

const THIRD = { ...CI, root: '/srv/ci/shop', temp: '/tmp', zone: 'Asia/Tokyo', time: '2026-12-01T23:05:59.001Z' };
const RUNS = [
  [LINUX, 'ana-mbp.local'],
  [CI, 'fv-az412-77'],
  [THIRD, '3f9c01ab77de'],
];
const clock = (m) => m.now.toTimeString().slice(0, 8);
const seconds = (time) => Math.floor(time / 1000);
const HEX = ['9f3a01bc', '47de88a2', '01234567'];
const PID = [4821, 773105, 97];
const MS = [12, 340, 7];
const S = ['0.43', '1.02', '12.50'];

/** Each is a tool's result with `@@` for the noise, its values on three runs, and a real change that must still miss. */
const NOISE = {
  'took, in ms': ['3 rows, took @@ ms, timeout 500 ms', MS, ['500', '900']],
  'a unit that changes': ['Built in @@. Retry in 5s', ['980ms', '1.02s', '45ms'], ['5s', '9s']],
  'elapsed seconds': ['Elapsed time: @@ seconds, wait time: 3 seconds', S, [': 3', ': 4']],
  'a time in JSON text': ['{"took":@@,"hits":3}', MS, [':3}', ':4}']],
  'a time in a field': [(ms) => ({ durationMs: ms, rows: 3 }), MS, ['rows":3', 'rows":4']],
  'escaped lines': [(s) => JSON.stringify({ out: `ok\ntook ${s}s\n3 left` }), S, ['3 left', '4 left']],
  'a label in colour': ['\x1b[2mDone in\x1b[22m @@s, 3 files', S, ['3 f', '4 f']],
  'a time in brackets': ['3 rows (@@ms)', MS.map((ms) => ms + 1), ['3 r', '4 r']],
  'a precise time': ['Gave up after @@1 seconds, code 3', S, ['code 3', 'code 4']],
  'a score': ['score @@', ['0.8129999', '0.8130001', '0.8130004'], ['0.81', '0.21']],
  pytest: ['==== 3 passed, 1 warning in @@s ====', S, ['3 p', '2 p']],
  unittest: ['Ran 3 tests in @@s\n\nOK', S, ['OK', 'FAILED']],
  'node:test': ['✔ adds (@@ms)\nℹ pass 1\nℹ duration_ms 7@@', S, ['✔', '✖']],
  Jest: ['  ✓ adds@@\n  ✓ waits 5 ms\nTests: 2 passed', [' (3 ms)', '', ' (12 ms)'], ['5 ms', '6 ms']],
  "Jest's summary": [
    'Tests:       2 passed\nTime:        @@',
    ['0.4 s', '0.31 s, estimated 1 s', '2 s'],
    ['2 p', '1 p'],
  ],
  Mocha: ['  3 passing (@@ms)', MS, ['3 p', '2 p']],
  Vitest: [
    (ms, m) =>
      ` ✓ a.test.ts (3 tests) ${ms}ms\n   Start at  ${clock(m)}\n   Duration  ${ms}1ms (transform ${ms}ms, setup 0ms, tests ${ms}ms)`,
    MS,
    ['3 tests', '2 tests'],
  ],
  'go test': ['--- PASS: TestAdd (@@s)\nok  \tshop/cart\t@@s', S, ['cart', 'pay']],
  cargo: ['Finished `test` profile target(s) in @@s\n3 passed; finished in @@s', S, ['3 p', '2 p']],
  npm: ['added 3 packages in @@', ['2s', '812ms', '14s'], ['3 p', '4 p']],
  time: ['real\t0m@@s\nuser\t0m@@s\nexit 0', S, ['exit 0', 'exit 1']],
  'ls -l': ['-rw-r--r-- 1 ci ci 59 @@ a.txt', ['Mar  4 12:20', 'Nov 23 09:41', 'Dec  2 08:05'], ['59', '60']],
  'a pid': ['Started (pid @@), 200 jobs', PID, ['200', '300']],
  'a pid in a field': [(pid) => ({ pid, code: 0 }), PID, ['code":0', 'code":1']],
  "Node's warning": ['(node:@@) Warning: 3 listeners', PID, ['3 l', '4 l']],
  'a free port': ['Listening on port @@, admin on port 3000', [41234, 50001, 33999], ['3000', '3001']],
  'a hex id': ['request_id=@@ sum=aaaa1111', HEX, ['aaaa', 'bbbb']],
  'an id that comes again': ['Created job @@. To follow @@, wait', HEX, [/follow \w+/, 'follow 99aa88bb']],
  'a prefixed id': ['@@', ['job_a1B2c3D4', 'job_Z9y8X7w6', 'job_kLmnOpqr'], [/job_\w+/, 'job_finished']],
  'a nanoid': [
    '{"id":"@@"}',
    ['V1StGXR8_Z5jdHi6B-myT', '4f90d13aQ42kLpZx7TbnW', '-Uakgb_J5m9g-0JDMbcJq'],
    [/:".*"/, ':"get_customer_by_email"'],
  ],
  'a ULID': [
    '@@ queued',
    ['01ARZ3NDEKTSV4RRFFQ69G5FAV', '01JD8X2M4QW7HB9ZK3C5N6P0RT', '01JE00000000000000000000AB'],
    ['queued', 'failed'],
  ],
  'an ObjectId': [
    'inserted @@',
    ['65e5bc8e1f4a2b0012ab34cd', '6741a2f39c0de10012ab34ce', '674cebd7aaaaaa0012ab34cf'],
    ['inserted', 'deleted'],
  ],
  'Math.random': ['session @@ open', ['k3j9x0q2m7a', '8fz1p4w6ty', 'a1b2c3d4e5f6'], [/ \w+ open/, ' terminated open']],
  'a traceparent': [(id) => `traceparent: 00-${id.repeat(4)}-${id.repeat(2)}-01`, HEX, [/01$/, '00']],
  'a commit': ['[main @@] Fix\n 1 file changed', ['3fa91c0', 'b7e02d4', '1234567'], ['1 f', '2 f']],
  'a Python object': ['<Cart object at 0x@@>, mask 0xff00ff00', HEX, ['0xff', '0xee']],
  'a Ruby object': ['#<Shop::Cart:0x0000@@ @items=3>', HEX, ['=3', '=4']],
  'a Java object': ['got shop.Cart@@@', HEX, ['Cart', 'Bill']],
  'a host name': [() => `Running on ${hostname()}, database on db-1`, [], ['db-1', 'db-2']],
  'a host name in a field': [() => ({ hostname: hostname(), db: 'db-1' }), [], ['db-1', 'db-2']],
  'the time of day': [(_, m) => `The time is ${clock(m).slice(0, 5)}. Lunch is 13:00`, [], ['13:00', '14:00']],
  'the time with AM': [
    (_, m) => `Checked at ${m.now.toLocaleTimeString('en-US')}, due at 1:00:00 PM`,
    [],
    [' 1:00', ' 2:00'],
  ],
  "a log's times": [(_, m) => `[${clock(m)}] up\n${clock(m)}.120 INFO opens\n09:00:00 shop`, [], ['09:00', '10:00']],
  'an expiry': [(_, m) => `expires ${m.at(60).toISOString()}, born 2020-01-01T00:00:00.000Z`, [], ['2020', '2021']],
  "a cookie's expiry": [(_, m) => `a=1; Expires=${m.at(7 * 1440).toUTCString()}`, [], ['a=1', 'a=2']],
  'an expiry in a field': [(_, m) => ({ exp: seconds(m.at(15)), scope: 'read' }), [], ['read', 'all']],
  'a temp name with a pid': [(pid, m) => `Wrote ${m.temp}/build-${pid}/a.txt`, PID, ['a.txt', 'b.txt']],
  'a temp file with hex': [(hex, m) => `Wrote ${m.temp}/upload_${hex}.json`, HEX, ['.json', '.csv']],
  'a pid and hex': [(n, m) => `${m.temp}/w-${PID[n]}-${HEX[n]}.log`, [0, 1, 2], ['w-', 'x-']],
  "Node's mkdtemp in the project": [
    (x, m) => `${m.root}/.tmp-${x}/a.ts`,
    ['Ab3dE9', 'x7QzP0', 'qwerty'],
    ['a.ts', 'b.ts'],
  ],
  "Python's mkdtemp in the project": [
    (x, m) => `${m.root}/out/tmp${x}/a.py`,
    ['k3j9x0q2', '8fz1p4w6', 'a_b2c3d_'],
    ['out', 'src'],
  ],
  "Python's mkstemp": [(x, m) => `${m.temp}/tmp${x}.json`, ['k3j9x0q2', '8fz1p4w6', 'a_b2c3d_'], ['.json', '.csv']],
  'a relative mkdtemp': ['Wrote work/case-@@/a.ts', ['Ab3dE9', 'x7QzP0', 'M0nKe1'], ['work', 'src']],
  'a folder that is an id': [(hex, m) => `${m.root}/runs/${hex}/log`, HEX, ['runs', 'users']],
};

/** Each is a recorded and a present result. */
const CHANGES = {
  'a timeout': ['timeout 30s', 'timeout 60s'],
  'a wait': ['Retry in 5s', 'Retry in 10s'],
  'a deadline': ['It will be deleted in 30 seconds', 'It will be deleted in 60 seconds'],
  "a film's length": ['duration: 30s', 'duration: 45s'],
  "a booking's length": [{ duration: 30 }, { duration: 60 }],
  'a delay': [{ retry_delay_ms: 100 }, { retry_delay_ms: 250 }],
  'a dose': ['She took 2 pills', 'She took 3 pills'],
  'a year': ['Founded in 2019.', 'Founded in 2020.'],
  'a decade': ['built in the 1980s', 'built in the 1990s'],
  'a fixed port': ['port 3000', 'port 3001'],
  'a meeting': ['Meeting at 15:00', 'Meeting at 16:30'],
  'a fixed expiry': ['expires 2030-01-01T00:00:00Z', 'expires 2031-01-01T00:00:00Z'],
  'another lifetime': [(m) => `expires ${m.at(60).toISOString()}`, (m) => `expires ${m.at(120).toISOString()}`],
  tomorrow: Array(2).fill((m) => `due ${m.at(1440).toISOString().slice(0, 10)}`),
  'another server': ['host: db-prod', 'host: db-staging'],
  'a checksum': ['sha256: 9f3a01bc47de88a2', 'sha256: 47de88a29f3a01bc'],
  "sha256sum's line": [`${HEX[0].repeat(8)}  a.txt`, `${HEX[1].repeat(8)}  a.txt`],
  'a bundle': ['dist/index-9f3a01bc.js', 'dist/index-47de88a2.js'],
  'a pause': ['pause (100 ms)', 'pause (250 ms)'],
  'a colour': ['background: #1a2b3c', 'background: #ff00e4'],
  'a customer': ['customer_id: cus_a1B2c3D4', 'customer_id: cus_Z9y8X7w6'],
  'an order number': ['order 48211', 'order 77310'],
  'a part number': ['part A1B2C3X1', 'part A1B2C3X2'],
  'a model': ['uses gpt-4o-mini', 'uses gpt-5x-nano'],
  'a function': ['calls getUserById', 'calls setCartToId'],
  'a method': ['calls readUInt32BE', 'calls writeInt16LE'],
  'a stack trace': [{ trace: 'at add' }, { trace: 'at pay' }],
  'a numbered file': [(m) => `${m.root}/invoice-4821.pdf`, (m) => `${m.root}/invoice-7731.pdf`],
  'the next temp file': [(m) => `${m.temp}/page-4821.png`, (m) => `${m.temp}/page-4822.png`],
  'another folder': [(m) => `${m.root}/test-config/a`, (m) => `${m.root}/test-backup/a`],
  'noise beside a change': ['3 passed in 0.43s', '2 passed in 0.51s'],
};

/** A text is the result of a chat's tool. An object goes to Gemini, which takes it as JSON. */
function send({ proxy }, name, result) {
  const base = `/c/${name.replace(/\W+/g, '-')}`;
  if (typeof result === 'string') return ask(proxy, afterTool(result), { path: base + AGENTS[0].path });
  const { path, body } = AGENTS[3];
  return ask(proxy, body({ tools: [], question: 'Go', args: {}, results: [result] }), { path: base + path });
}

/** The rules as the terminal shows them. */
const printedRules = ({ proxy }) =>
  (summaryText(proxy.report()).match(/"rules": .*/g) ?? []).flatMap((line) => JSON.parse(`{${line}}`).rules);

function run(box, mode, index, options) {
  const [machine, name] = RUNS[index];
  hostname.mockReturnValue(name);
  return visit(box, mode, machine, options);
}

const answering = () => sandbox((_, response) => sendJson(response, completion('Done.')));

test('the suggested rule forgives the noise on any later run, and lets no real change through', async () => {
  const box = await answering();
  const resultOf = ([form, values], index, machine) =>
    typeof form === 'string' ? form.replace(/@@(?!@)/g, values[index]) : form(values[index], machine);
  const first = await run(box, 'record', 0);
  for (const [name, row] of Object.entries(NOISE)) await send(first, name, resultOf(row, 0, first));
  const second = await run(box, 'replay', 1);
  for (const [name, row] of Object.entries(NOISE)) await send(second, name, resultOf(row, 1, second));
  const { counts, causes } = second.proxy.report();
  expect(counts.missed).toBe(Object.keys(NOISE).length);
  expect(causes.filter(({ rules }) => !rules).map(({ cassette }) => cassette)).toEqual([]);

  // All the rules at once, so that each must also leave the other cases' changes alone.
  const third = await run(box, 'replay', 2, { rules: causes.flatMap(({ rules }) => rules) });
  const wrong = {};
  for (const [name, row] of Object.entries(NOISE)) {
    const result = resultOf(row, 2, third);
    const changed =
      typeof result === 'string' ? result.replace(...row[2]) : JSON.parse(JSON.stringify(result).replace(...row[2]));
    const outcomes = [(await send(third, name, changed)).outcome, (await send(third, name, result)).outcome];
    if (outcomes.join() !== 'missed,replayed') wrong[name] = outcomes;
  }
  expect(wrong).toEqual({});
});

test('a real change gets no rule', async () => {
  const box = await answering();
  let machine;
  for (const [index, mode] of ['record', 'replay'].entries()) {
    machine = await run(box, mode, index);
    for (const [name, { [index]: result }] of Object.entries(CHANGES))
      await send(machine, name, typeof result === 'function' ? result(machine) : result);
  }
  const { counts, causes } = machine.proxy.report();
  expect(counts.missed).toBe(Object.keys(CHANGES).length);
  expect(causes.filter(({ rules }) => rules).map(({ cassette, rules }) => [cassette, rules])).toEqual([]);
});

test.for([MAC, WINDOWS])(
  'with the printed rules, a reply from $os names the present process and folder',
  async (from) => {
    const box = await sandbox();
    const first = await visit(box, 'record', from);
    const folder = first.under(from.root, 'tmp-Ab3dE9');
    box.upstream.answer = (_, response) => sendJson(response, completion(`kill 4821; rm ${first.under(folder, 'a')}`));
    await send(first, 'a', `pid 4821 in ${folder}`);
    const result = `pid 773105 in ${CI.root}/tmp-x7QzP0`;
    const missing = await visit(box, 'replay', CI);
    await send(missing, 'a', result);
    const { said } = await send(await visit(box, 'replay', CI, { rules: printedRules(missing) }), 'a', result);
    expect(said).toBe(`kill 773105; rm ${CI.root}/tmp-x7QzP0/a`);
  },
);
