import { eachMatch, type Span } from '../core/edit.js';
import type { World } from '../core/exchange.js';

const MINUTE = 60_000;
const DAY = 86_400_000;
const MONTHS = 'janfebmaraprmayjunjulaugsepoctnovdec';
const WEEKDAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'];
const MONTH =
  '(?<name>Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|(?:Octo|Novem|Decem)ber|Oct|Nov|Dec)\\.?';
const WEEKDAY = '(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Mon|Tue|Wed|Thu|Fri|Sat|Sun)';
const ORDINAL = '(?<d>\\d\\d?)(?:st|nd|rd|th)?';
/** After a comma, only as Python's logs and `date -Ins` write it: in CSV that is the next column. */
const FRACTION = '(?:\\.\\d+|,\\d{3}(?=[ \\]])|,\\d{9}(?=[+-]))';
const CLOCK = `(?<h>\\d\\d?)[:-](?<min>\\d\\d)(?:[:-](?<s>\\d\\d)${FRACTION}?)?(?:[ \\u202f]?(?<half>(?:[AP]M|[ap]m)\\b|[ap]\\.m\\.))?`;
/** A list, because `GET`, `POST` and `NOT` look just like them. */
const SHORT_ZONE = '(?:[ACEHMNP]|AK|A[CEW]|NZ)[SD]T|[CEW]ES?T|[BIJK]ST|MSK|SGT|HKT|BRT|SAST';
const LONG_ZONE = '(?:[A-Z][a-z]+ ){1,3}(?:Standard|Daylight|Summer|Universal|Mean) Time';
/** PostgreSQL gives the hours alone, straight after the seconds. */
const BARE_HOURS = '(?<=:\\d\\d:\\d\\d(?:\\.\\d+)?)[+-][01]\\d(?![\\w:-])';
const OFFSET = `(?<offset>[+-]\\d\\d:?\\d\\d|(?<=GMT|UTC)[+-]\\d\\d?(?::\\d\\d)?|${BARE_HOURS})`;
const ZONE_NAME = `(?<=GMT.{5}) \\([A-Z][A-Za-z ]+ Time\\)| (?:${SHORT_ZONE}|${LONG_ZONE})\\b`;
const ZONE = `(?: ?(?<utc>Z|UTC|GMT)(?![A-Za-z]))?(?: ?${OFFSET})?(?:${ZONE_NAME})?`;

/** Spellings in which the year comes last, each up to that year. */
const BEFORE_YEAR = [
  `${MONTH} +${ORDINAL},? `,
  `${ORDINAL}[ /-](?:of )?${MONTH},?[ /-]`,
  '(?<m>\\d\\d?)[/.-](?<d>\\d\\d?)[/.-]',
  // As `date` prints it. Between the time and the year, any short word or number is the machine's zone.
  `${MONTH} +${ORDINAL} ${CLOCK}${ZONE}(?: [A-Z][A-Za-z]{1,3}T| [+-]\\d\\d| WI[BT]A?)? `,
].map((source) => new RegExp(`(?:${WEEKDAY},? +)?(?<![\\d.])${source}$`));
const AFTER_YEAR = [
  /([-/.])(?<m>\d\d?)\1(?<d>\d\d?)(?!\d)/y,
  /年(?<m>\d\d?)月(?<d>\d\d?)日/y,
  /(?<m>[01]\d)(?<d>[0-3]\d)(?=(?:[0-2]\d[0-5]\d[0-5]\d)?(?![\da-f]))/y,
];
const WEEKDAY_BEFORE = new RegExp(`${WEEKDAY},? $`);
const WEEKDAY_AFTER = new RegExp(` \\(${WEEKDAY}\\)|,? ${WEEKDAY}\\b`, 'y');
const TIME_AFTER = new RegExp(`(?:[T_:-]|,? (?:at |- )?)${CLOCK}${ZONE}`, 'y');
const COMPACT_TIME_AFTER = new RegExp(`[T_-]?(?<h>[0-2]\\d)(?<min>[0-5]\\d)(?<s>[0-5]\\d)(?![\\da-f])${ZONE}`, 'y');
const EPOCH = /\d{10}(?:\d{3}){0,3}(?:\.\d+)?(?![\dA-Za-z])/y;
/** Every date has a year in it, and every epoch time of our age begins alike. Both are quick to find. */
const ANCHOR = /20\d\d|1[6-9]\d{8}/g;

interface Time extends Span {
  style: string;
  fields: Partial<Record<string, string>>;
}

function stick(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

function dateAt(text: string, index: number): Time | undefined {
  const y = text.slice(index, index + 4);
  const before = text.slice(Math.max(0, index - 64), index);
  for (const [style, pattern] of AFTER_YEAR.entries()) {
    const match = stick(pattern, text, index + 4);
    if (!match) continue;
    const start = index - (WEEKDAY_BEFORE.exec(before)?.[0].length ?? 0);
    return { start, end: index + 4 + match[0].length, style: `after ${style}`, fields: { y, ...match.groups } };
  }
  if (/\d/.test(text[index + 4] ?? '')) return undefined;
  for (const [style, pattern] of BEFORE_YEAR.entries()) {
    const match = pattern.exec(before);
    if (match)
      return {
        start: index - match[0].length,
        end: index + 4,
        style: `before ${style}`,
        fields: { y, ...match.groups },
      };
  }
  return undefined;
}

function timeAt(text: string, index: number): Time | undefined {
  if (/\d/.test(text[index - 1] ?? '')) return undefined;
  const epoch = text[index - 1] === '.' ? undefined : stick(EPOCH, text, index)?.[0];
  if (epoch)
    return { start: index, end: index + epoch.length, style: `epoch ${epoch.search(/\.|$/)}`, fields: { epoch } };
  const date = text[index] === '2' ? dateAt(text, index) : undefined;
  if (!date) return undefined;
  date.end += stick(WEEKDAY_AFTER, text, date.end)?.[0].length ?? 0;
  const clock = stick(TIME_AFTER, text, date.end) ?? stick(COMPACT_TIME_AFTER, text, date.end);
  return clock ? { ...date, end: date.end + clock[0].length, fields: { ...date.fields, ...clock.groups } } : date;
}

/** Every date and timestamp in a text. Whether one is "now" is decided only when two of them differ. */
export function findTimes(text: string): Time[] {
  const times: Time[] = [];
  eachMatch(ANCHOR, text, ({ index }) => {
    const time = timeAt(text, index);
    if (time && time.start >= (times.at(-1)?.end ?? 0)) times.push(time);
  });
  return times;
}

interface Reading {
  isLocal: boolean;
  isDayFirst: boolean;
}
const READINGS: Reading[] = [true, false].flatMap((isLocal) =>
  [false, true].map((isDayFirst) => ({ isLocal, isDayFirst })),
);

function isNowAs({ fields, style }: Time, world: World, { isLocal, isDayFirst }: Reading, weekday = -1): boolean {
  const isRecent = (time: number, precision: number): boolean =>
    time + precision >= world.takeStart - 10 * MINUTE && time <= world.now + 2000;
  if (fields.epoch) return isRecent(Number(fields.epoch.slice(0, 10)) * 1000, 1000);
  const month = fields.name ? MONTHS.indexOf(fields.name.slice(0, 3).toLowerCase()) / 3 + 1 : Number(fields.m);
  const [m, d] = isDayFirst && style === 'before 2' ? [Number(fields.d), month] : [month, Number(fields.d)];
  const midnight = Date.UTC(Number(fields.y), m - 1, d);
  if (m > 12 || new Date(midnight).getUTCDate() !== d) return false;
  if (weekday >= 0 && new Date(midnight).getUTCDay() !== weekday) return false;
  const [, sign, hours, minutes = 0] = /([+-])(\d\d?):?(\d\d)?/.exec(fields.offset ?? '') ?? [];
  const stated = sign ? (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) : fields.utc ? 0 : undefined;
  const start = midnight - (stated ?? (isLocal ? world.utcOffset : 0)) * MINUTE;
  // A run that crosses midnight may still say the day on which it began.
  if (!fields.h) return start <= world.now && start + DAY > Math.max(world.takeStart, world.now - 60 * MINUTE);
  const hour = fields.half ? (Number(fields.h) % 12) + (/p/i.test(fields.half) ? 12 : 0) : Number(fields.h);
  return isRecent(
    start + (hour * 60 + Number(fields.min)) * MINUTE + Number(fields.s ?? 0) * 1000,
    fields.s ? 1000 : MINUTE,
  );
}

export function isNow(text: string, world: World): boolean {
  const [time] = findTimes(text);
  return !!time && READINGS.some((reading) => isNowAs(time, world, reading));
}

/** Whether each text, read the same way, names the present moment of its own world. */
export function areBothNow(recorded: string, then: World, present: string, now: World): boolean {
  const [[a], [b]] = [findTimes(recorded), findTimes(present)];
  if (!a || !b || a.style !== b.style || !a.fields.h !== !b.fields.h) return false;
  const weekdays = [recorded, present].map((text) => WEEKDAYS.findIndex((name) => text.includes(name)));
  // A weekday beside a date may be about something else, so it may change only with that date.
  const [x, y] = weekdays[0] === weekdays[1] ? [] : weekdays;
  return READINGS.some((reading) => isNowAs(a, then, reading, x) && isNowAs(b, now, reading, y));
}
