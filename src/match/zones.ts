import { LRUCache } from 'lru-cache';

const HOUR = 60;

/** Hours east of UTC. Some abbreviations stand for several zones. */
const BY_ABBREVIATION: Record<string, number[]> = {
  ...{ HST: [-10], HDT: [-9], AKST: [-9], AKDT: [-8], PST: [-8, 8], PDT: [-7], MST: [-7], MDT: [-6] },
  ...{ CST: [-6, -5, 8], CDT: [-5, -4], EST: [-5], EDT: [-4], AST: [-4, 3], ADT: [-3], NST: [-3.5], NDT: [-2.5] },
  ...{ BRT: [-3], WET: [0], WEST: [1], BST: [1, 6], CET: [1], CEST: [2], EET: [2], EEST: [3], SAST: [2], MSK: [3] },
  ...{ IST: [5.5, 1, 2], WIB: [7], WITA: [8], WIT: [9], SGT: [8], HKT: [8], JST: [9], KST: [9], AWST: [8] },
  ...{ ACST: [9.5], ACDT: [10.5], AEST: [10], AEDT: [11], NZST: [12], NZDT: [13] },
};
export const ABBREVIATIONS = Object.keys(BY_ABBREVIATION);

/** Minutes east of UTC, from `+02:00`, `-0530` or `GMT+2`. */
export function offsetIn(text: string): number {
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d?):?(\d\d)?/.exec(text) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR + Number(minutes));
}

const formats = new LRUCache<string, Intl.DateTimeFormat>({
  max: 1000,
  memoMethod(key) {
    const [timeZone, timeZoneName] = key.split(' ') as [string, 'long'];
    return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName });
  },
});

const nameAt = (zone: string, style: 'long' | 'longOffset', time: number): string =>
  formats
    .memo(`${zone} ${style}`)
    .formatToParts(time)
    .find(({ type }) => type === 'timeZoneName')?.value ?? '';

let byLongName: Map<string, number> | undefined;

/** Asking every zone for its names takes a while, so it waits until two such times differ. */
function offsetOfLongName(name: string): number | undefined {
  const year = new Date().getUTCFullYear();
  const seasons = [Date.UTC(year, 0, 15), Date.UTC(year, 6, 15)];
  byLongName ??= new Map(
    [...Intl.supportedValuesOf('timeZone'), 'UTC'].flatMap((zone) =>
      seasons.map((time) => [nameAt(zone, 'long', time), offsetIn(nameAt(zone, 'longOffset', time))] as const),
    ),
  );
  return byLongName.get(name);
}

/** The offsets that a name such as `CET`, `Europe/Berlin` or `Pacific Standard Time` may mean at that time. */
export function offsetsOf(name: string, time: number): number[] {
  if (Object.hasOwn(BY_ABBREVIATION, name)) return (BY_ABBREVIATION[name] as number[]).map((hours) => hours * HOUR);
  try {
    const offset = name.includes('/') ? offsetIn(nameAt(name, 'longOffset', time)) : offsetOfLongName(name);
    return offset === undefined ? [] : [offset];
  } catch {
    // There is no such zone.
    return [];
  }
}
