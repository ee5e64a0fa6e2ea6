import { hostname } from 'node:os';
import { escapePattern } from '../core/edit.js';
import type { World } from '../core/exchange.js';
import { areBothNow, findTimes, isNow } from '../match/clock.js';
import { drawnId } from './random-names.js';

/** What stands in one place in the recording and now. */
export interface Values {
  a: string;
  b: string;
  /** The recorded text before the value, or else its key. */
  before: string;
  worlds: readonly [World, World];
}

/** A kind of value that is new on each run. */
export interface Noise {
  action: 'ignore' | 'bind';
  /** Finds the whole value around a difference. */
  finds: string | ((text: string) => { start: number; end: number }[]);
  /** If the values are of this kind: a pattern for them, or true if `finds` is one. */
  fits(values: Values): string | boolean | undefined;
  /** What must hold right after the value. */
  end?: string;
  /** True if the pattern needs no word before it. */
  standsAlone?(values: Values): boolean;
}

const { raw } = String;
const MINUTE = 60_000;

/** Tests the last words before a value, which may be in snake or camel case, and in colour. */
function labelled(words: string): (values: Values) => boolean {
  const pattern = new RegExp(raw`(?<![a-z])(?:${words})[^a-z\d\n]{0,12}$`);
  return ({ before }) =>
    pattern.test(
      before
        .replace(/\p{Cc}\[[\d;]*m|\\[nt]/gu, ' ')
        .replace(/(?<=[a-z])(?=[A-Z])|(?<=\w)[_-](?=\w)/g, ' ')
        .toLowerCase(),
    );
}

const FINISHED = raw`(?<!be )[a-z]+ed|done|ok|built|ready|complete|successful|set|(?:test|package|file|error|warning)s?`;
const isMeasured = labelled(`(?:took|elapsed|latency|uptime)(?: time| ms| s| seconds)?|(?:${FINISHED}) in`);
const mayBeMeasured = labelled('(?:duration|time|runtime)(?: taken)?(?: s| seconds)?|ms');
const isInMs = labelled('(?:duration|time|runtime|total) (?:ms|ns|us)');
const isSetting = labelled(
  '(?:max|min|timeout|limit|retry|delay|interval|wait|sleep|start|end|lap|cook|prep)(?: [a-z]+){0,2}',
);
const isPid = labelled('p?pid|process(?: id)?');
const isPort = labelled('port');
const isHost = labelled('host(?: ?name)?|machine|node|runner|computer|linux|darwin|[a-z]+(?:ing|ed) on');
/** These look random, but the same thing has the same one on each run. */
const isContent = labelled(
  raw`(?:sha|sha\d+|sha\d+sum|md5|crc|hash|checksum|digest|etag|integrity|colou?r|sku|isbn|coupon|code|model|version|user|customer|account|product)(?: id)?(?: is)?`,
);

const isColour = ({ a, before }: Values): boolean => before.endsWith('#') && /^(?:[\da-f]{2}){3,4}$/i.test(a);

function isDuration(values: Values): boolean {
  const { a, b, before } = values;
  const isFine = /\.\d|\d ?[mµn]s/.test(`${a} ${b}`);
  // A person would have chosen rounder numbers.
  const isOdd = (time: string): boolean =>
    /\.\d{3,} ?[a-zµ]/.test(time) || (before.endsWith('(') && /\.\d\d ?m?s|[1-46-9] ?ms/.test(time));
  if (isSetting(values)) return false;
  return isMeasured(values) || isInMs(values) || (isFine && mayBeMeasured(values)) || (isOdd(a) && isOdd(b));
}

/** With the leading digits kept, a real change of the value still misses. */
function jitter({ a, b }: Values): string | undefined {
  const isLong = /\.\d{5}/.test(a) || /\.\d{5}/.test(b);
  if (!isLong || Math.abs(+a - +b) > Math.min(0.001, +a / 1000)) return undefined;
  const kept = [3, 2].find((digits) => b.startsWith(a.slice(0, a.indexOf('.') + 1 + digits)));
  return kept ? raw`\d+\.\d{${kept}}(\d*)` : undefined;
}

/** A time's spelling, with any digits, names and zone offset. */
const spellingOf = (time: string): string =>
  time.replace(/[AP]M|[A-Z][A-Za-z]{2,}|(?<=:\d\d(?:\.\d+)? ?)[+-]|\d+|\s+|./g, (part) => {
    if (/^\d/.test(part)) return part.length > 9 ? raw`\d{${part.length}}` : raw`\d+`;
    if (/^\s/.test(part)) return raw`\s+`;
    if (/^[AP]M/.test(part)) return '[AP]M';
    return part.length > 1 ? '[A-Za-z]+' : part === '+' ? '[+-]' : escapePattern(part);
  });

function isTimeOfDay(time: string, world: World): boolean {
  const days = [0, world.utcOffset].map((offset) => new Date(world.now + offset * MINUTE).toISOString().slice(0, 10));
  return days.some((day) => isNow(`${day} ${time}`, world));
}

/** In minutes, the usual lifetimes of tokens, links and caches. */
const LIFETIMES = [
  1,
  5,
  10,
  15,
  20,
  30,
  45,
  ...[1, 2, 3, 4, 6, 8, 12, 24, 48, 72, 168, 336, 720, 2160].map((h) => h * 60),
];

/** True if both lie equally far from their own now. A bare date does not count: a model reasons about tomorrow. */
function areCountedFromNow({ a, b, worlds: [then, now] }: Values): boolean {
  const moved = (world: World, ms: number): World => ({
    ...world,
    now: world.now + ms,
    takeStart: world.takeStart + ms,
  });
  return (
    /\d:\d\d|^\d{10}/.test(a) &&
    LIFETIMES.flatMap((minutes) => [minutes * MINUTE, -minutes * MINUTE]).some((ms) =>
      areBothNow(a, moved(then, ms), b, moved(now, ms)),
    )
  );
}

/** The first that fits is taken. */
export const NOISES: readonly Noise[] = [
  { action: 'ignore', finds: findTimes, fits: (values) => areCountedFromNow(values) && spellingOf(values.a) },
  {
    action: 'ignore',
    finds: raw`\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[AP]M)?`,
    fits: ({ a, b, worlds: [then, now] }) => isTimeOfDay(a, then) && isTimeOfDay(b, now) && spellingOf(a),
  },
  { action: 'ignore', finds: raw`\d[\d.]* ?[mµn]?s`, end: raw`\b`, fits: isDuration },
  { action: 'ignore', finds: raw`\d[\d.]* ?(?:milli)?sec(?:ond)?s?`, end: raw`\b`, fits: isDuration },
  { action: 'ignore', finds: raw`\d+m ?\d[\d.]*s`, end: raw`\b`, fits: isDuration },
  {
    action: 'ignore',
    // With another unit, it is no time or a planned one.
    finds: raw`\d[\d.]*(?:e-\d+)?`,
    end: raw`(?![\w.:]| [a-z])`,
    fits: (values) => isDuration(values) && !/\b(?:in|took) $/i.test(values.before),
  },
  { action: 'ignore', finds: raw`\d+\.\d+`, fits: jitter },
  // These are bound, so that a recorded `kill 4821` reaches the present process.
  {
    action: 'bind',
    finds: raw`\d+`,
    end: raw`\b`,
    fits: (values) => isPid(values) && Math.max(+values.a, +values.b) > 99,
  },
  {
    action: 'bind',
    finds: raw`[3-6]\d{4}`,
    end: raw`\b`,
    fits: (values) => isPort(values) && Math.min(+values.a, +values.b) >= 32768,
  },
  {
    action: 'ignore',
    finds: raw`[\w-]+(?:\.[\w-]+)*`,
    fits: (values) => isHost(values) && [hostname(), hostname().split('.')[0]].includes(values.b),
  },
  {
    action: 'bind',
    finds: raw`(?<!\\)[\w-]+`,
    end: raw`(?![\w-])`,
    fits: (values) => !isContent(values) && !isColour(values) && drawnId(values.a, values.b)?.source,
    standsAlone: ({ a, b }) => !!drawnId(a, b)?.isDistinct,
  },
];
