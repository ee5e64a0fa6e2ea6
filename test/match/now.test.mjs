import { expect, test, vi } from 'vitest';
import { resolveConfig } from '../../src/app/config/resolve.ts';
import { UNTIL_STOPPED } from '../../src/app/lifetime.ts';
import { RepriseProxy } from '../../src/app/proxy.ts';
import { ask, chat, completion, sendJson, system, user } from '../support/chat.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { afterTool, CI, call, calling, expectAll, LINUX, MAC, result, turns, visit, WINDOWS } from './machines.mjs';

const DAY = 1440;
const iso = (date) => date.toISOString();
const day = (date) => iso(date).slice(0, 10);
const plain = (date) => iso(date).slice(0, 19).replace('T', ' ');
const spelled = (locale, options) => (m) => `It is ${m.now.toLocaleString(locale, options)}.`;

const SPELLINGS = {
  'ISO date': (m) => `Today is ${day(m.now)}.`,
  'ISO time': (m) => ({ body: afterTool(JSON.stringify({ at: m.now })) }),
  'Python isoformat': (m) => iso(m.now).replace('Z', '123+00:00'),
  'Python log line': (m) => `${plain(m.now)},${m.either(456, 789)} INFO ready`,
  'a log line with a method': (m) => `${iso(m.now)} GET /cart`,
  toString: (m) => `${m.now}`,
  toDateString: (m) => m.now.toDateString(),
  toUTCString: (m) => m.now.toUTCString(),
  'the date command': (m) =>
    m.either(
      `Wed Mar  4 ${m.now.toTimeString().slice(0, 8)} ${{ darwin: 'CET', win32: 'EST' }[m.os] ?? 'UTC'} 2026`,
      'Mon Nov 23 09:41:07 UTC 2026',
    ),
  'American, short': spelled('en-US'),
  'American, full': spelled('en-US', { dateStyle: 'full' }),
  'American, with a time': spelled('en-US', { dateStyle: 'long', timeStyle: 'short' }),
  'American, with a zone': spelled('en-US', { dateStyle: 'long', timeStyle: 'long' }),
  'American, with a long zone': spelled('en-US', { dateStyle: 'full', timeStyle: 'full' }),
  'British, short': spelled('en-GB'),
  'British, full': spelled('en-GB', { dateStyle: 'full' }),
  Canadian: spelled('en-CA'),
  PostgreSQL: (m) => `${m.now.toLocaleString('sv-SE')}.123${{ darwin: '+01', win32: '-05' }[m.os] ?? '+00'} | paid`,
  'beside a weekday that is about something else': (m) => `Today is ${day(m.now)}, Friday is the deadline`,
  German: spelled('de-DE'),
  Japanese: spelled('ja-JP', { dateStyle: 'long' }),
  'an ordinal': (m) => `Today is ${m.either('March 4th', 'November 23rd')}, 2026`,
  compact: (m) => `report_${day(m.now).replaceAll('-', '')}.csv`,
  'in a file name': (m) => m.under(m.root, `logs/${iso(m.now).replaceAll(':', '-')}.log`),
  'epoch seconds': (m) => `at ${Math.floor(m.now / 1000)}`,
  'epoch with a fraction': (m) => `at ${m.now / 1000}321`,
  'epoch milliseconds': (m) => `at ${+m.now}`,
  'epoch nanoseconds': (m) => `at ${+m.now}123456`,
  'a number in a tool result': (m) => ({
    path: '/gemini/v1beta/models/m:generateContent',
    body: `{"contents":[{"parts":[{"functionResponse":{"name":"f","response":{"ms":${+m.now},"s":${m.now / 1000}32,"ns":${+m.now}123457}}}]}]}`,
  }),
  'nine minutes before the take': (m) => iso(m.at(m.either(0, -9))),
  'in a query': (m) => ({ method: 'GET', path: `/openai/v1/usage?date=${day(m.now)}` }),
  'beside a fixed date': (m) => `Today is ${day(m.now)}. What happened on 2020-03-01?`,
  'the day of recording, asked about again': () => 'What happened on 2026-03-04?',
  'never rewritten in the reply': (m) => ({ text: `Today is ${day(m.now)}.`, says: 'It is 2026-03-04.' }),
};

test.for([LINUX, MAC, WINDOWS])('now, as recorded in $zone, matches now', (from) =>
  expectAll('replayed', SPELLINGS, { from }),
);

test('any other time is content, and so is what stands beside a time', () =>
  expectAll('missed', {
    tomorrow: (m) => day(m.at(DAY)),
    yesterday: (m) => day(m.at(-DAY)),
    'today became tomorrow': (m) => day(m.at(m.either(0, DAY))),
    'yesterday became today': (m) => day(m.at(m.either(-DAY, 0))),
    'today in another year': (m) => m.either('2026-03-04', '2025-11-23'),
    'another hour of today': (m) => iso(m.at(m.either(0, -60))),
    'eleven minutes before the take': (m) => iso(m.at(m.either(0, -11))),
    'in five minutes': (m) => iso(m.at(m.either(0, 5))),
    'an appointment today': (m) => `${day(m.now)} at ${m.either('15:00', '16:00')}`,
    'a weekday that is not that of the date': (m) =>
      `Today is ${day(m.now)}, ${m.either('Friday', 'Sunday')} is the deadline`,
    'a date became a time': (m) => m.either(day, iso)(m.now),
    'seconds became milliseconds': (m) => `at ${m.either(Math.floor(m.now / 1000), +m.now)}`,
    'a number that is not now': (m) => `order ${m.either(1700000000, 1700000001)}`,
    'the method in a log line': (m) => `${iso(m.now)} ${m.either('GET', 'POST')} /cart`,
    'a word that looks like a zone': (m) => `${plain(m.now)} ${m.either('', 'NOT ')}FOUND`,
    'a word that begins like PM': (m) => `${plain(m.now)} ${m.either('AM', '')}OUNT`,
    'a word that begins like a zone': (m) => `${plain(m.now)} ${m.either('Z', ' ')}one`,
    'a remark in brackets': (m) => `${plain(m.now)} (${m.either('Start', 'End')} Time)`,
    'the next column of CSV': (m) => `${plain(m.now)},${m.either(42, 97)}\n`,
    'a CSV column of three digits': (m) => `${plain(m.now)},${m.either(200, 500)},ok`,
    'a seed made from the clock': (m) => ({ body: { ...afterTool('ok'), seed: +m.now } }),
  }));

const python = (then, now) => [`datetime.datetime(2026, 3, 4, ${then})`, `datetime.datetime(2026, 11, 23, ${now})`];
const aware = (then, now, zone) => python(`${then}, 20, 30, tzinfo=${zone}`, `${now}, 41, 7, 89, tzinfo=${zone}`);
const message = (time) => `\nMessage from previous conversation at ${time}: User: Hi`;
const recalled = (date, ...times) => `the following messages are from ${date}${times.map(message).join('')}`;
/** The present, as it is recorded in Berlin and replayed in UTC. */
const PRINTED = {
  Python: python('13, 20, 30, 456000', '9, 41'),
  'Python in UTC': aware(12, 9, 'datetime.timezone.utc'),
  'Python in a named zone': aware(13, 10, "zoneinfo.ZoneInfo(key='Europe/Berlin')"),
  'Python at an offset': aware(7, 4, "datetime.timezone(datetime.timedelta(days=-1, seconds=68400), 'EST')"),
  pydantic: aware(14, 11, 'TzInfo(7200)'),
  Go: ['2026-03-04 13:20:30.456123 +0100 CET m=+0.000012345', '2026-11-23 09:41:07.08 +0000 UTC m=+1.500000001'],
  'Go in a zone with no name': ['2026-03-04 16:20:30 +0400 +04', '2026-11-23 09:41:07 +0000 UTC'],
  Java: ['Wed Mar 04 13:20:30 CET 2026', 'Mon Nov 23 09:41:07 UTC 2026'],
  Ruby: ['2026-03-04 13:20:30.456 +0100', '2026-11-23 09:41:07.089 +0000'],
  Rails: ['Wed, 04 Mar 2026 13:20:30.456000000 CET +01:00', 'Mon, 23 Nov 2026 09:41:07.089000000 UTC +00:00'],
  git: ['Date:   Wed Mar 4 04:20:30 2026 -0800', 'Date:   Mon Nov 23 09:41:07 2026 +0000'],
  'date, in American': ['Wed Mar  4 01:20:30 PM CET 2026', 'Mon Nov 23 09:41:07 AM UTC 2026'],
  Mastra: [recalled('2026, Mar, 4', '12:19 PM', '12:20 PM'), recalled('2026, Nov, 23', '9:41 AM', '9:41 AM')],
};
const asCases = (pairs, change = (text) => text) =>
  Object.fromEntries(Object.entries(pairs).map(([name, [then, now]]) => [name, (m) => m.either(then, change(now))]));

test('the present matches as runtimes and frameworks print it', () =>
  expectAll(
    'replayed',
    asCases({
      ...PRINTED,
      'a date in Python': ['datetime.date(2026, 3, 4)', 'datetime.date(2026, 11, 23)'],
      'Mastra, beside an older message': [
        recalled('2026, Mar, 4', '8:00 AM', '12:20 PM'),
        recalled('2026, Nov, 23', '8:00 AM', '9:41 AM'),
      ],
    }),
    { from: MAC },
  ));

test('another time in those spellings misses, as does what only looks like them', async () => {
  await expectAll(
    'missed',
    asCases(PRINTED, (text) => text.replace('41', '11')),
    { from: MAC },
  );
  await expectAll(
    'missed',
    asCases({
      'tomorrow in Python': ['datetime.date(2026, 3, 4)', 'datetime.date(2026, 11, 24)'],
      'a tuple': ['version(2026, 3, 4)', 'version(2026, 11, 23)'],
      'the hour of UTC in another zone': aware(12, 9, "zoneinfo.ZoneInfo(key='Europe/Berlin')"),
      'an unknown zone': aware(12, 9, 'Shift()'),
      'git, in another zone': ['Wed Mar 4 12:20:30 2026 +0100', 'Mon Nov 23 09:41:07 2026 +0100'],
      'Mastra, on another day': [recalled('2026, Mar, 4', '12:20 PM'), recalled('2026, Nov, 22', '9:41 AM')],
      'a time of day elsewhere': ['2026, Mar, 4\nMessage  at 12:20 PM: Hi', '2026, Nov, 23\nMessage  at 9:41 AM: Hi'],
    }),
  );
});

test('a local date matches a local one, and a UTC date a UTC one, never crosswise', async () => {
  const machines = {
    from: { ...LINUX, zone: 'America/Los_Angeles', time: '2026-03-05T03:00:00Z' },
    to: { ...CI, zone: 'Asia/Tokyo', time: '2026-11-23T20:00:00Z' },
  };
  const dates = (recorded, replayed) => (m) => m.either(recorded, replayed);
  await expectAll(
    'replayed',
    { local: dates('2026-03-04', '2026-11-24'), utc: dates('2026-03-05', '2026-11-23') },
    machines,
  );
  await expectAll('missed', { a: dates('2026-03-04', '2026-11-23'), b: dates('2026-03-05', '2026-11-24') }, machines);
});

test.for([
  ['SST', 'Wed Mar  4 12:20:30'],
  ['+14', 'Thu Mar  5 02:20:30'],
  ['-03', 'Wed Mar  4 09:20:30'],
  ['WIB', 'Wed Mar  4 19:20:30'],
])('the date command matches with the zone %s', ([zone, time]) =>
  expectAll('replayed', { date: (m) => m.either(`${time} ${zone} 2026`, 'Mon Nov 23 09:41:07 UTC 2026') }),
);

test('a time is the present only in the zone that it states', async () => {
  const stated = (zone, then, now) => (m) => `It is ${m.either(`2026-03-04 ${then}`, `2026-11-23 ${now}`)}${zone}.`;
  const zones = [' CET', ' (CET)', ' Europe/Berlin', ' (Europe/Berlin)', ' Central European Standard Time'];
  const inEach = (then, now) => Object.fromEntries(zones.map((zone) => [zone, stated(zone, then, now)]));
  for (const from of [LINUX, MAC]) await expectAll('replayed', inEach('13:20', '10:41'), { from });
  await expectAll('missed', {
    ...inEach('12:20', '09:41'),
    'the date command': (m) => m.either('Wed Mar  4 12:20:30 +14 2026', 'Mon Nov 23 09:41:07 UTC 2026'),
    'another place': (m) => m.either('2026-03-04 13:20 Europe/Berlin', '2026-11-23 10:41 Europe/Paris'),
    'no such place': stated(' Europe/Atlantis', '12:20', '09:41'),
  });
});

test('dates map one to one, and two times of one text keep their order', async () => {
  const today = (m) => iso(m.now).slice(0, 10);
  const messages = (m, ...rest) => ({ body: chat([system(`Today is ${today(m)}.`), ...rest]) });
  await expectAll('missed', {
    'due today is overdue': (m) => `Today is ${today(m)}. Due 2026-03-04.`,
    'in another message and spelling': (m) => messages(m, user('Due March 4, 2026 at 17:00')),
    'due later is due today': (m) => messages(m, user('Due 2026-11-23')),
    'a deadline has passed': (m) => `Today is ${today(m)}. Due 2026-06-01.`,
    reversed: (m) => `start ${iso(m.at(m.either(-3, 0)))} end ${iso(m.at(m.either(0, -3)))}`,
  });
  await expectAll('replayed', {
    'dates that stay past and future': (m) => `Today is ${today(m)}. Born 1990-03-04, due 2031-03-04.`,
    'two times that now fall together': (m) => `start ${iso(m.at(m.either(-3, 0)))} end ${iso(m.now)}`,
    'times of two texts': (m) => ({ body: turns(iso(m.at(m.either(-3, 0))), 'Yes', iso(m.at(m.either(0, -3)))) }),
    "the model's own date, and a tool's echo of it": (m) =>
      messages(
        m,
        user('Any events?'),
        calling(call('call_1', { day: '2026-03-04' })),
        result('call_1', 'None on 2026-03-04'),
      ),
  });
});

test.for([
  ["that an API's replayed reply gave", '2026-03-04T08:00:00Z', 'replayed'],
  ['that the program chose', '2026-03-04T09:00:00Z', 'missed'],
])("beside today's date, a time %s", async ([, time, expected]) => {
  const box = await sandbox(({ url }, response) =>
    sendJson(response, url === '/weather' ? { at: '2026-03-04T08:00:00Z' } : completion('Done.')),
  );
  const send = async ({ proxy, now }) => {
    await ask(proxy, undefined, { method: 'GET', path: '/other/weather' });
    return ask(proxy, turns(`Today is ${iso(now).slice(0, 10)}.`, 'Yes', `Measured at ${time}`));
  };
  await send(await visit(box, 'record', LINUX));
  expect((await send(await visit(box, 'replay', CI))).outcome).toBe(expected);
});

test('a miss says that a fixed date was today', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Done.')));
  const send = ({ proxy, now }) => ask(proxy, chat(`Today is ${iso(now).slice(0, 10)}. Due 2026-03-04.`));
  await send(await visit(box, 'record', LINUX));
  expect((await send(await visit(box, 'replay', CI))).text).toContain(
    'today on only one of the runs: recorded 2026-03-04 and 2026-03-04, now 2026-11-23 and 2026-03-04',
  );
});

test('under a bare serve, an hour that has passed since its start is not now', async () => {
  const box = await sandbox((_, response) => sendJson(response, completion('Done.')));
  const { proxy, now } = await visit(box, 'record', LINUX);
  await ask(proxy, chat(`It is ${iso(now)}`));
  const start = (await visit(box, 'replay', CI)).now;
  const config = resolveConfig({ mode: 'replay', logLevel: 'silent' }, box.env, box.cwd);
  const serve = await RepriseProxy.start(config, { lifetime: UNTIL_STOPPED, defaultPort: 0 });
  vi.setSystemTime(+start + 3 * 3_600_000);
  const outcomes = [await ask(serve, chat(`It is ${iso(start)}`)), await ask(serve, chat(`It is ${iso(new Date())}`))];
  await serve.stop();
  expect(outcomes.map(({ outcome }) => outcome)).toEqual(['missed', 'replayed']);
});
