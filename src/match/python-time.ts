// Python prints a date inside a dict, a list or a model as its `repr`: `datetime.datetime(2027, 1, 4, 18, 55, 3, 12)`.
import type { Time } from './time.js';

const CLASS_BEFORE = /date(?:time)?\($/i;
const CLOCK = ', (?<h>\\d\\d?), (?<min>\\d\\d?)(?:, (?<s>\\d\\d?)(?:, (?<micros>\\d{1,6}))?)?';
/** The zones of the standard library, pydantic, dateutil, pytz and pendulum. With any other, the time is content. */
const ZONES = [
  '(?<utc>datetime\\.timezone\\.utc|TzInfo\\(UTC\\)|tzutc\\(\\)|<UTC>)',
  "(?:(?:zoneinfo\\.)?ZoneInfo\\(key=|Timezone\\(|<DstTzInfo )\\\\?'(?<key>[\\w/+-]+)\\\\?'(?:\\)| [\\w+:, -]+>)",
  "datetime\\.timezone\\(datetime\\.timedelta\\((?<west>days=-1, )?(?:seconds=)?(?<delta>\\d+)\\)(?:, '[\\w +-]+')?\\)",
  '(?:TzInfo\\(|tzoffset\\(None, )(?:(?<offset>[+-]\\d\\d:\\d\\d)|(?<seconds>-?\\d+))\\)',
  'tzlocal\\(\\)',
];
const AFTER_YEAR = new RegExp(
  `, (?<m>\\d\\d?), (?<d>\\d\\d?)(?:${CLOCK}(?:, tzinfo=(?:${ZONES.join('|')}))?)?\\)`,
  'y',
);
const DAY_SECONDS = 86_400;

/** The `repr` whose year is at `index`. */
export function pythonTimeAt(text: string, index: number): Time | undefined {
  if (text[index - 1] !== '(') return undefined;
  AFTER_YEAR.lastIndex = index + 4;
  const match = AFTER_YEAR.exec(text);
  const name = match && CLASS_BEFORE.exec(text.slice(Math.max(0, index - 9), index))?.[0];
  if (!name) return undefined;
  const { micros, key, west, delta, seconds, ...fields } = match.groups as Time['fields'];
  return {
    start: index - name.length,
    end: AFTER_YEAR.lastIndex,
    style: 'python',
    fields: {
      ...fields,
      y: text.slice(index, index + 4),
      fraction: micros && `.${micros.padStart(6, '0')}`,
      ...(key === 'UTC' ? { utc: key } : { place: key }),
      offsetSeconds: delta ? String(Number(delta) - (west ? DAY_SECONDS : 0)) : seconds,
    },
  };
}
