// `clock.ts` knows the common spellings of a time. A learnt one may have any, so its parts are checked one by one.
import type { World } from '../../core/exchange.js';
import { periodsOf } from '../clock.js';

const MINUTE = 60_000;
const DAY = 86_400_000;
/** A file that a test's set-up has made is a little older than the take. */
const BEFORE_TAKE_MS = 10 * MINUTE;
export const LOCALES = 'en de fr es it pt nl sv da nb fi pl cs hu ro tr el ru uk id vi hi ar he ja ko zh'.split(' ');

export const CLOCK =
  /(?<![\d:])(\d\d?)(?::|h|[時时시] ?)(\d\d)(?::\d\d(?:[.,]\d+)?|分(?:\d\d?秒)?|분)?(?:[ \u202f]?([AP])M\b)?(?![\d:])/giu;

let names: Map<string, Set<string>> | undefined;

/** For each name of a month or a weekday, which it may be, as in `month 0` and `weekday 1`. */
function calendarNames(): Map<string, Set<string>> {
  if (names) return names;
  names = new Map();
  for (const locale of LOCALES) {
    for (const width of ['long', 'short'] as const) {
      const format = new Intl.DateTimeFormat(locale, { day: 'numeric', month: width, weekday: width, timeZone: 'UTC' });
      for (let month = 0; month < 12; month++) {
        // The first days of a year's months fall on every day of the week.
        const date = new Date(Date.UTC(2026, month, 1));
        for (const { type, value } of format.formatToParts(date)) {
          const name = value.toLowerCase().replace(/\.$/, '');
          if ((type !== 'month' && type !== 'weekday') || !/^[\p{L}\p{M}]{2,}$/u.test(name)) continue;
          names.set(name, (names.get(name) ?? new Set()).add(`${type} ${type === 'month' ? month : date.getUTCDay()}`));
        }
      }
    }
  }
  return names;
}

export const isCalendarName = (word: string): boolean => calendarNames().has(word.toLowerCase());
export const isMonthName = (word: string): boolean =>
  [...(calendarNames().get(word.toLowerCase()) ?? [])].some((meaning) => meaning.startsWith('month'));

/** Whether the numbers and the names of months and weekdays in a text are those of a day, each at most once. */
function namesDay(text: string, day: Date): boolean {
  const [date, year] = [day.getUTCDate(), day.getUTCFullYear()];
  const words = text.match(/[\p{L}\p{M}]{2,}/gu) ?? [];
  // Beside a month's name, any other small number is something else, such as the size of a file.
  const unused = words.some(isMonthName) ? [date, year] : [date, day.getUTCMonth() + 1, year, year % 100];
  const numbers = (text.match(/\d+/g) ?? []).map(Number);
  const takes = (number: number): boolean => unused.includes(number) && !!unused.splice(unused.indexOf(number), 1);
  if (!numbers.every(takes) || (numbers.length && !numbers.includes(date))) return false;
  return words.every((word) => {
    const meanings = calendarNames().get(word.toLowerCase());
    return !meanings || meanings.has(`month ${day.getUTCMonth()}`) || meanings.has(`weekday ${day.getUTCDay()}`);
  });
}

/** Whether a time of day, a date or both name the present moment of a run, in its zone or in UTC. */
export function isPresentTime(text: string, { now, takeStart, utcOffset }: World): boolean {
  const [clock] = text.matchAll(CLOCK);
  const rest = clock ? text.replace(clock[0], ' ') : text;
  return [utcOffset, 0].some((offset) => {
    const [from, to] = [takeStart - BEFORE_TAKE_MS + offset * MINUTE, now + 2000 + offset * MINUTE];
    if (!clock) return [from, to].some((time) => namesDay(rest, new Date(time)));
    const [, hours, minutes, half] = clock;
    const hour = half ? (Number(hours) % 12) + (half.toUpperCase() === 'P' ? 12 : 0) : Number(hours);
    const since = (hour * 60 + Number(minutes)) * MINUTE;
    // The last time at which the clock showed this.
    const moment = to - ((((to - since) % DAY) + DAY) % DAY);
    return hour < 24 && moment + MINUTE > from && namesDay(rest, new Date(moment));
  });
}

/** Whether two timestamps lie equally far from the present of their runs, as an expiry in an hour does. */
function areEquallyFar(recorded: string, then: World, present: string, now: World): boolean {
  const distances = (text: string, world: World): [least: number, most: number][] =>
    periodsOf(text, world).map(({ start, end }) => [start - world.now - 2000, end - world.takeStart + 2000]);
  const [xs, ys] = [distances(recorded, then), distances(present, now)];
  return xs.some(([least, most], reading) => {
    const other = ys[reading];
    return !!other && least <= other[1] && other[0] <= most;
  });
}

/** Whether a learnt time may stand for the recorded one. */
export const areSameMoment = (recorded: string, then: World, present: string, now: World): boolean =>
  (isPresentTime(recorded, then) && isPresentTime(present, now)) || areEquallyFar(recorded, then, present, now);
