// Each case is a tool's result on a run, and a real change to it that must still miss once the noise is learnt.
import { BASE36, BASE62 } from './draws.mjs';

const two = (number) => String(number).padStart(2, '0');
const clock = ({ now }) => now.toTimeString().slice(0, 8);
const listed = ({ now }) =>
  `${now.toLocaleString('en-US', { month: 'short' })} ${String(now.getDate()).padStart(2)} ${clock({ now }).slice(0, 5)}`;
const FRUIT = ['apple', 'pear', 'plum', 'fig', 'cherry'];

export const LEARNT_UNASKED = {
  nanoid: [(d) => `{"id":"${d.text(21, `${BASE62}_-`)}","price":20}`, [':20', ':21']],
  'a word in place of a nanoid': [
    (d) => `{"id":"${d.text(21, `${BASE62}_-`)}"}`,
    [/:".*"/, ':"get_customer_by_email"'],
  ],
  'a word in place of a short id': [(d) => `Payment: ${d.text(8, BASE36)}`, [/\w+$/, 'declined']],
  'a short delay beside a duration': [(d) => `took ${d.int(5, 900)} ms, retry delay 10 ms`, ['y 10', 'y 900']],
  ULID: [(d) => `01JD8X${d.text(20, '0123456789ABCDEFGHJKMNPQRSTVWXYZ')} queued`, ['queued', 'failed']],
  ObjectId: [(d, m) => `inserted ${Math.floor(m.now / 1000).toString(16)}${d.hex(16)}`, ['inserted', 'deleted']],
  'an id in a field': [(d) => ({ charge: `ch_${d.text(24)}`, amount: 500 }), ['500', '600']],
  'another prefix': [(d) => `Made cus_${d.text(14)}.`, ['cus_', 'sub_']],
  'an id beside a fixed one': [(d) => `request_id=${d.hex(8)} sum=aaaa1111`, ['aaaa', 'bbbb']],
  'two ids under one key': [(d) => `{"sku":{"id":"9f3a01bc"},"cart":{"id":"${d.hex(8)}"}}`, ['9f3a', '7e2b']],
  'an id that comes again': [
    (d) => ((id) => `Created job ${id}. To follow ${id}, wait`)(d.hex(8)),
    [/follow \w+/, 'follow 99aa88bb'],
  ],
  'Math.random': [(d) => `session ${d.text(d.int(10, 11), BASE36)} open`, ['open', 'closed']],
  'groups of hex': [(d) => `Key ${d.hex(4)}-${d.hex(4)}-${d.hex(4)} for 3 seats`, ['3 s', '4 s']],
  traceparent: [(d) => `traceparent: 00-${d.hex(32)}-${d.hex(16)}-01`, [/01$/, '00']],
  'a cursor': [(d) => `{"next":"${btoa(`{"after":${d.int(1e4, 9e4)},"s":"${d.hex(4)}"}`)}","n":2}`, [':2}', ':3}']],
  'a commit': [(d) => `[main ${d.hex(7)}] Fix\n 1 file changed`, ['1 f', '2 f']],
  'a link': [(d) => `See https://shop.example/r/${d.text(10)}?lang=en`, ['=en', '=de']],
  'a Python object': [(d) => `<Cart object at 0x7f${d.hex(10)}>, mask 0xff00ff00`, ['0xff00', '0xee00']],
  'a Java object': [(d) => `got shop.Cart@${d.hex(d.int(7, 8))}`, ['Cart', 'Bill']],
  'an IP address': [(d) => `Container at 172.17.${d.int(0, 9)}.${d.int(2, 250)}, gateway 172.17.0.1`, [/1$/, '9']],
  'a temp file': [(d, m) => `Wrote ${m.temp}/upload_${d.hex(8)}.json`, ['.json', '.csv']],
  'mkdtemp in the project': [(d, m) => `${m.root}/out/tmp${d.text(8, `${BASE36}_`)}/a.py`, ['a.py', 'b.py']],
  'a folder that is an id': [(d, m) => `${m.root}/runs/${d.hex(8)}/log`, ['runs', 'users']],
  'in Japanese': [
    (d) => `注文${d.text(12)}を作成しました。処理時間${d.int(3, 900)}ミリ秒、合計500円`,
    ['500円', '600円'],
  ],
  'in German': [(d) => `Fertig nach ${d.seconds().replace('.', ',')} Sekunden, 3 Treffer`, ['3 T', '4 T']],
  'a duration beside a limit': [(d) => `3 rows, took ${d.int(3, 900)} ms, timeout 5000 ms`, ['5000', '9000']],
  'a unit that changes': [
    (d) => `Built in ${d.int(0, 1) ? `${d.int(300, 999)}ms` : `${d.seconds()}s`}. Retry in 5s`,
    [' 5s', ' 9s'],
  ],
  'a duration in a field': [(d) => ({ durationMs: d.int(1, 900), rows: 3 }), ['rows":3', 'rows":4']],
  'escaped lines': [(d) => JSON.stringify({ out: `ok\ntook ${d.seconds()}s\n3 left` }), ['3 left', '4 left']],
  colours: [(d) => `\x1b[2mDone in\x1b[22m ${d.seconds()}s, 3 files`, ['3 f', '4 f']],
  pytest: [(d) => `==== 3 passed, 1 warning in ${d.seconds()}s ====`, ['3 p', '2 p']],
  'node:test': [(d) => `✔ adds (${d.seconds()}12ms)\nℹ pass 1\nℹ duration_ms 7${d.seconds()}`, ['✔', '✖']],
  Jest: [
    (d) =>
      `  ✓ adds${d.int(0, 1) ? ` (${d.int(1, 30)} ms)` : ''}\n  ✓ pays (${d.int(1, 90)} ms)\n  ✓ waits 5 s\nTests: 3 passed`,
    ['5 s', '6 s'],
  ],
  Vitest: [
    (d, m) =>
      ` ✓ a.test.ts (3 tests) ${d.int(2, 90)}ms\n   Start at  ${clock(m)}\n   Duration  ${d.int(200, 900)}ms (transform ${d.int(20, 90)}ms, setup ${m.isFar ? 2 : 0}ms)`,
    ['3 tests', '2 tests'],
  ],
  'go test': [(d) => `--- PASS: TestAdd (${d.seconds()}s)\nok  \tshop/cart\t${d.seconds()}s`, ['cart', 'pay']],
  time: [(d) => `real\t0m${d.seconds()}s\nuser\t0m${d.seconds()}s\nexit 0`, ['exit 0', 'exit 1']],
  'ls -l': [
    (_, m) => `-rw-r--r-- 1 ci ci 59 ${listed(m)} a.txt\n-rw-r--r-- 1 ci ci 4 Jan  2 10:00 b.txt`,
    ['10:00', '11:00'],
  ],
  'the time of day': [(_, m) => `The time is ${clock(m).slice(0, 5)}. Lunch is 15:00`, ['15:00', '16:00']],
  'a date in German': [
    (_, m) => `Heute ist ${m.now.toLocaleDateString('de', { dateStyle: 'full' })}, fällig am 1. Mai 2030`,
    ['1. Mai', '2. Mai'],
  ],
  'a date in Japanese': [
    ({ hex }, { now }) =>
      `${now.getFullYear()}年${now.getMonth() + 1}月${now.getDate()}日 ${two(now.getHours())}:${two(now.getMinutes())} ${hex(8)} 済`,
    ['済', '未'],
  ],
  'an expiry': [(_, m) => `expires ${m.at(60).toISOString()}`, [/T\d\d/, 'T23']],
  'an expiry in a field': [(_, m) => ({ exp: Math.floor(m.at(15) / 1000), scope: 'read' }), ['read', 'all']],
  'a Python set': [
    (d) =>
      `Tags: {${d
        .shuffled(FRUIT)
        .map((each) => `'${each}'`)
        .join(', ')}}`,
    ['fig', 'kiwi'],
  ],
  'a list beside a ranking': [
    (d) => JSON.stringify({ tags: d.shuffled(FRUIT), rank: ['a', 'b'] }),
    ['"a","b"', '"b","a"'],
  ],
  'a list in a field': [(d) => ({ rows: d.shuffled(FRUIT).map((name) => ({ name, n: name.length })) }), [':6', ':7']],
  'rows with ids': [
    (d) => JSON.stringify({ rows: d.shuffled(FRUIT).map((name) => ({ id: d.hex(12), name })) }),
    ['fig', 'kiwi'],
  ],
  lines: [
    (d) =>
      d
        .shuffled(FRUIT)
        .map((name) => `src/${name}.ts`)
        .join('\n'),
    ['fig', 'kiwi'],
  ],
  'lines under headings': [
    (d) => `Passed:\n${d.shuffled(FRUIT).join('\n')}\nFailed:\nkiwi`,
    [/fig(.*)kiwi/s, 'kiwi$1fig'],
  ],
  'a list in a sentence': [(d) => `In stock: ${d.shuffled(FRUIT).join(', ')}.`, ['fig', 'kiwi']],
};

export const LEARNT_IF_CONFIRMED = {
  'a row id': [(_, m) => `{"id":${100 + m.run},"total":20}`, [':20', ':21']],
  'a short row id': [(_, m) => ({ order_id: 1 + m.run, total: 20 }), [':20', ':21']],
  'a ticket': [(d) => `Opened ORD-${d.int(1e4, 9e4)} for 2 items`, ['ORD', 'RET']],
  'a flight': [
    (d, m) => `On flight ${['LH', 'BA', 'AF', 'KL'][m.run % 4]}${d.int(1000, 9999)} at gate 4`,
    ['e 4', 'e 5'],
  ],
  'a pid': [(d) => `Started (pid ${d.int(100, 9e4)}), 200 jobs`, ['200 j', '300 j']],
  'memory in use': [(d) => `rss ${d.int(100, 900) / 10} MB of 512 MB`, ['512', '256']],
  'a short code': [
    (d, m) => `Seat code ${d.text(2, 'ABCDEFGHJK')}${m.run}${d.text(1, 'XYZ')} in row 4`,
    ['row 4', 'row 5'],
  ],
};

const inTurn =
  (...values) =>
  (_, m) =>
    values[m.run % values.length];

/** These vary, and are never learnt. */
export const NEVER_LEARNT = {
  words: inTurn('sky: clear', 'sky: cloudy', 'sky: stormy', 'sky: foggy', 'sky: rainy'),
  'words of one length': inTurn('is pending', 'is shipped', 'is stopped', 'is waiting', 'is expired'),
  'German words': inTurn('ist geschlossen', 'ist verschickt', 'ist storniert', 'ist angekommen', 'ist verloren'),
  'Russian words': inTurn('статус: открыт', 'статус: закрыт', 'статус: отменён', 'статус: готов', 'статус: новый'),
  names: inTurn(
    'calls getUserById',
    'calls setCartToId',
    'calls addItemToIt',
    'calls readUInt32BE',
    'calls writeInt16LE',
  ),
  currencies: inTurn('in USD', 'in EUR', 'in GBP', 'in CHF', 'in JPY'),
  models: inTurn('by gpt-4o-mini', 'by claude-3-haiku', 'by gemini-2-flash', 'by llama-3-large', 'by mistral-7b'),
  'a verdict': inTurn({ ok: true }, { ok: false }),
  'a verdict in an id': (d, m) => `${['pass', 'fail'][m.run % 2]}-${d.hex(8)}`,
  'a meeting': inTurn(
    'at 2030-01-01T15:00:00Z',
    'at 2030-01-02T16:00:00Z',
    'at 2030-01-03T17:00:00Z',
    'at 2030-01-04T18:00:00Z',
    'at 2030-01-05T19:00:00Z',
  ),
};

const since = (recorded, changed) => (d, m) => (m.run ? changed : recorded).replace('ID', d.hex(12));

/** These have changed since the recording, and are the same in every pass. */
export const CHANGED = {
  'a price beside an id': since('{"id":"ID","price":20}', '{"id":"ID","price":25}'),
  'a timeout': since('timeout 30s', 'timeout 60s'),
  'a checksum': since('sha256: 9f3a01bc47de88a2', 'sha256: 47de88a29f3a01bc'),
  'a checksum beside an id': since('ID 9f3a01bc47de', 'ID 47de88a29f3a'),
  'a ranking': since('Best: fig, pear, plum', 'Best: pear, fig, plum'),
  'a meeting': since('Meeting at 15:00', 'Meeting at 16:30'),
  'a new line': since('ID ok', 'ID ok\nwarning: low'),
};
