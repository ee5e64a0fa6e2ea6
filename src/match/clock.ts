import { eachMatch } from '../core/edit.js';
import type { World } from '../core/exchange.js';
import { recalledTime, recalledTimes } from './mastra-time.js';
import { pythonTimeAt } from './python-time.js';
import type { Time } from './time.js';
import { ABBREVIATIONS, offsetIn, offsetsOf } from './zones.js';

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
const CLOCK = `(?<h>\\d\\d?)[:-](?<min>\\d\\d)(?:[:-](?<s>\\d\\d)(?<fraction>${FRACTION})?)?(?:[ \\u202f]?(?<half>(?:[AP]M|[ap]m)\\b|[ap]\\.m\\.))?`;
/** A list, because `GET`, `POST` and `NOT` look just like them. */
const SHORT_ZONE = ABBREVIATIONS.join('|');
const PLACE_ZONE = '(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|US|Etc)(?:/[A-Z][\\w+-]*){1,2}';
const LONG_ZONE = '(?:[A-Z][a-z]+ ){1,3}(?:Standard|Daylight|Summer|Universal|Mean) Time';
/** PostgreSQL gives the hours alone, straight after the seconds. */
const BARE_HOURS = '(?<=:\\d\\d:\\d\\d(?:\\.\\d+)?)[+-][01]\\d(?![\\w:-])';
const OFFSET = `(?<offset>[+-]\\d\\d:?\\d\\d|(?<=GMT|UTC)[+-]\\d\\d?(?::\\d\\d)?|${BARE_HOURS})`;
const ZONE_NAME = `(?<=GMT.{5}) \\([A-Z][A-Za-z ]+ Time\\)| (?<zone>${SHORT_ZONE}|${LONG_ZONE})\\b| \\((?<note>${SHORT_ZONE}|UTC|GMT)\\)`;
const PLACE = `(?: (?:in )?| ?[[(])(?<place>${PLACE_ZONE})[\\])]?`;
/** Rails names the zone before its offset: `CET +01:00`. */
const NAME_BEFORE_OFFSET = ` (?:${SHORT_ZONE})(?= [+-]\\d\\d:\\d\\d)`;
/** Go names any zone after its offset, and adds how long the process has run: `+0000 UTC m=+0.001500001`. */
const GO_ZONE_NAME = `(?<=[+-]\\d{4}) (?:UTC|GMT|[+-]\\d\\d(?:\\d\\d)?)\\b`;
const GO_UPTIME = ' m=[+-]\\d+\\.\\d{9}';
const ZONE = [
  ` ?(?<utc>Z|UTC|GMT)(?![A-Za-z])|${NAME_BEFORE_OFFSET}`,
  ` ?${OFFSET}`,
  `${ZONE_NAME}|${GO_ZONE_NAME}`,
  PLACE,
  GO_UPTIME,
]
  .map((part) => `(?:${part})?`)
  .join('');

/** Spellings in which the year comes last, each up to that year. */
const BEFORE_YEAR = [
  `${MONTH} +${ORDINAL},? `,
  `${ORDINAL}[ /-](?:of )?${MONTH},?[ /-]`,
  '(?<m>\\d\\d?)[/.-](?<d>\\d\\d?)[/.-]',
  // As `date` prints it. Between the time and the year, any short word or number is the machine's zone.
  `${MONTH} +${ORDINAL} ${CLOCK}${ZONE}(?: (?<own>[A-Z][A-Za-z]{1,3}T)| (?<hours>[+-]\\d\\d))? `,
].map((source) => new RegExp(`(?:${WEEKDAY},? +)?(?<![\\d.])${source}$`));
const AFTER_YEAR = [
  /([-/.])(?<m>\d\d?)\1(?<d>\d\d?)(?!\d)/y,
  /年(?<m>\d\d?)月(?<d>\d\d?)日/y,
  /(?<m>[01]\d)(?<d>[0-3]\d)(?=(?:[0-2]\d[0-5]\d[0-5]\d)?(?![\da-f]))/y,
  new RegExp(`, ${MONTH}, (?<d>\\d\\d?)(?!\\d)`, 'y'),
];
const WEEKDAY_BEFORE = new RegExp(`${WEEKDAY},? $`);
const WEEKDAY_AFTER = new RegExp(` \\(${WEEKDAY}\\)|,? ${WEEKDAY}\\b`, 'y');
const TIME_AFTER = new RegExp(`(?:[T_:-]|,? (?:at |- )?)${CLOCK}${ZONE}`, 'y');
const COMPACT_TIME_AFTER = new RegExp(`[T_-]?(?<h>[0-2]\\d)(?<min>[0-5]\\d)(?<s>[0-5]\\d)(?![\\da-f])${ZONE}`, 'y');
/** Git prints the time before the year, and the offset after it. */
const OFFSET_AFTER_YEAR = / (?<offset>[+-][01]\d[0-5]\d)(?!\d)/y;
const EPOCH = /\d{10}(?:\d{3}){0,3}(?:\.\d+)?(?![\dA-Za-z])/y;
/** Every date has a year in it, and every epoch time of our age begins alike. Both are quick to find. */
const ANCHOR = /20\d\d|1[6-9]\d{8}/g;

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
  if (text[index] !== '2') return undefined;
  const date = dateAt(text, index);
  if (!date) return pythonTimeAt(text, index);
  date.end += stick(WEEKDAY_AFTER, text, date.end)?.[0].length ?? 0;
  const rest =
    stick(TIME_AFTER, text, date.end) ??
    stick(COMPACT_TIME_AFTER, text, date.end) ??
    (date.fields.h ? stick(OFFSET_AFTER_YEAR, text, date.end) : null);
  return rest ? { ...date, end: date.end + rest[0].length, fields: { ...date.fields, ...rest.groups } } : date;
}

/** Every date and timestamp in a text. Whether one is "now" is decided only when two of them differ. */
export function findTimes(text: string): Time[] {
  const times: Time[] = [];
  eachMatch(ANCHOR, text, ({ index }) => {
    const time = timeAt(text, index);
    if (time && time.start >= (times.at(-1)?.end ?? 0)) times.push(time);
  });
  const recalled = times.length ? recalledTimes(text, times) : times;
  return recalled.length ? [...times, ...recalled].sort((a, b) => a.start - b.start) : times;
}

/** `text` is that of a slot. */
const timeIn = (text: string): Time | undefined => findTimes(text)[0] ?? recalledTime(text);

interface Reading {
  isLocal: boolean;
  isDayFirst: boolean;
}
const READINGS: Reading[] = [true, false].flatMap((isLocal) =>
  [false, true].map((isDayFirst) => ({ isLocal, isDayFirst })),
);

/** The stretch of time that a text names, as long as its last unit, and its day as it is written. */
export interface Period {
  start: number;
  end: number;
  day: string;
}

/** A time that states its zone is read in that alone. Any other is the machine's, or UTC. */
function offsetsIn({ fields }: Time, world: World, { isLocal }: Reading): number[] {
  const { offset = fields.hours, utc, note, zone = note, place, own, offsetSeconds } = fields;
  if (offsetSeconds) return [Number(offsetSeconds) / 60];
  if (offset) return [offsetIn(offset)];
  if (utc || note === 'UTC' || note === 'GMT') return [0];
  const name = place ?? zone;
  return name ? offsetsOf(name, world.now) : [isLocal || own ? world.utcOffset : 0];
}

function periodsAs(time: Time, world: World, reading: Reading, weekday = -1): Period[] {
  const { fields, style } = time;
  if (fields.epoch) {
    const digits = fields.epoch.replace('.', '');
    const [start, unit] = [Number(digits.padEnd(13, '0').slice(0, 13)), 10 ** Math.max(0, 13 - digits.length)];
    return [{ start, end: start + unit, day: new Date(start).toISOString().slice(0, 10) }];
  }
  if (!fields.y) return presentWithoutDate(time, world, reading);
  const month = fields.name ? MONTHS.indexOf(fields.name.slice(0, 3).toLowerCase()) / 3 + 1 : Number(fields.m);
  const [m, d] = reading.isDayFirst && style === 'before 2' ? [Number(fields.d), month] : [month, Number(fields.d)];
  const midnight = new Date(Date.UTC(Number(fields.y), m - 1, d));
  if (m > 12 || midnight.getUTCDate() !== d || (weekday >= 0 && midnight.getUTCDay() !== weekday)) return [];
  const hour = fields.half ? (Number(fields.h) % 12) + (/p/i.test(fields.half) ? 12 : 0) : Number(fields.h ?? 0);
  const decimals = fields.fraction?.slice(1, 4) ?? '';
  const since =
    (hour * 60 + Number(fields.min ?? 0)) * MINUTE + Number(fields.s ?? 0) * 1000 + Number(decimals.padEnd(3, '0'));
  const clockUnit = fields.s ? 10 ** (3 - decimals.length) : MINUTE;
  return offsetsIn(time, world, reading).map((offset) => {
    const start = midnight.getTime() + since - offset * MINUTE;
    return { start, end: start + (fields.h ? clockUnit : DAY), day: midnight.toISOString().slice(0, 10) };
  });
}

/** A time of day names a period only if it is the present one, which may have begun before midnight. */
function presentWithoutDate(time: Time, world: World, reading: Reading): Period[] {
  return [world.now, world.now - DAY]
    .flatMap((moment) => {
      const [y, m, d] = new Date(moment).toISOString().split(/[-T]/);
      return periodsAs({ ...time, fields: { ...time.fields, y, m, d } }, world, reading);
    })
    .filter((period) => isPresent(period, world));
}

function isPresent({ start, end }: Period, { now, takeStart }: World): boolean {
  // A run that crosses midnight may still say the day on which it began.
  if (end - start === DAY) return start <= now && end > Math.max(takeStart, now - 60 * MINUTE);
  return end >= takeStart - 10 * MINUTE && start <= now + 2000;
}

const presentAs = (time: Time, world: World, reading: Reading, weekday?: number): Period | undefined =>
  periodsAs(time, world, reading, weekday).find((period) => isPresent(period, world));

/** What a text could name, the likeliest first. */
export function periodsOf(text: string, world: World): Period[] {
  const time = timeIn(text);
  return time ? READINGS.flatMap((reading) => periodsAs(time, world, reading)) : [];
}

export const isNow = (text: string, world: World): boolean =>
  periodsOf(text, world).some((period) => isPresent(period, world));

/** The period of each text if each, read the same way, names the present moment of its own world. */
export function presentPeriods(
  recorded: string,
  then: World,
  present: string,
  now: World,
): [Period, Period] | undefined {
  const [a, b] = [timeIn(recorded), timeIn(present)];
  // A zone's abbreviation may be the machine's, but its place is one that somebody chose.
  if (!a || !b || a.style !== b.style || !a.fields.h !== !b.fields.h || a.fields.place !== b.fields.place)
    return undefined;
  const weekdays = [recorded, present].map((text) => WEEKDAYS.findIndex((name) => text.includes(name)));
  // A weekday beside a date may be about something else, so it may change only with that date.
  const [x, y] = weekdays[0] === weekdays[1] ? [] : weekdays;
  for (const reading of READINGS) {
    const before = presentAs(a, then, reading, x);
    const after = before && presentAs(b, now, reading, y);
    if (before && after) return [before, after];
  }
  return undefined;
}

export const areBothNow = (...sides: Parameters<typeof presentPeriods>): boolean => !!presentPeriods(...sides);
