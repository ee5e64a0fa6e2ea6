// Learns spellings of the present time. These need not vary between passes: the clock itself is the evidence.
import { disjoint, type Span } from '../../core/edit.js';
import type { World } from '../../core/exchange.js';
import { findTimes, isNow } from '../../match/clock.js';
import { areSameMoment, CLOCK, isCalendarName, isMonthName, isPresentTime } from '../../match/scoped/present-time.js';
import { compileTemplate, LINE_BREAK } from '../../match/scoped/template.js';
import { type Lesson, ruleFor } from './lesson.js';
import { type Site, textsOf } from './sites.js';

const ATOM = /\d+|[\p{L}\p{M}]+/gu;
const BREAK = new RegExp(String.raw`${LINE_BREAK}|["'()[\]|]`);
const REACH = 45;
const MOST_ATOMS = 8;
/** Such as `de`, `at`, `um` and `年`. */
const LONGEST_JOINER = 3;

const isDatePart = (atom: string): boolean => /^\d/.test(atom) || (atom.length > 2 && isCalendarName(atom));

/** True for a clock alone, or for enough of a date that it is no count which happens to be today's number. */
function isTime(text: string): boolean {
  const rest = text.replace(CLOCK, ' ');
  const atoms = rest.match(ATOM) ?? [];
  const numbers = atoms.filter((atom) => /^\d/.test(atom)).length;
  if (atoms.some((atom) => !isDatePart(atom) && atom.length > LONGEST_JOINER)) return false;
  if (!numbers) return rest !== text;
  return atoms.some((atom) => atom.length > 2 && isMonthName(atom)) || numbers >= (rest === text ? 3 : 2);
}

/** The longest span around `seed` that spells the present. */
function grown(text: string, seed: Span, world: World): Span[] {
  const before =
    text
      .slice(Math.max(0, seed.start - REACH), seed.start)
      .split(BREAK)
      .at(-1) ?? '';
  const after = text.slice(seed.end, seed.end + REACH).split(BREAK)[0] ?? '';
  const edges = (atoms: RegExpExecArray[]) => atoms.slice(0, MOST_ATOMS).filter(([atom]) => isDatePart(atom));
  const starts = edges([...before.matchAll(ATOM)].reverse()).map(({ index }) => seed.start - before.length + index);
  const ends = edges([...after.matchAll(ATOM)]).map(({ 0: atom, index }) => seed.end + index + atom.length);
  return [seed.start, ...starts]
    .flatMap((start) => [seed.end, ...ends].map((end) => ({ start, end })))
    .sort((a, b) => b.end - b.start - (a.end - a.start))
    .filter(({ start, end }) => isTime(text.slice(start, end)) && isPresentTime(text.slice(start, end), world))
    .slice(0, 1);
}

/** The spans that spell the present in a way that matching does not know by itself. */
export function unknownTimes(text: string, world: World): Span[] {
  const day = new Date(world.now + world.utcOffset * 60_000);
  const clocks = [...text.matchAll(CLOCK)].filter(([clock]) => isPresentTime(clock, world));
  const days = [...text.matchAll(new RegExp(String.raw`(?<![\d:])0?${day.getUTCDate()}(?![\d:])`, 'g'))].filter(
    ({ index }) =>
      (text.slice(Math.max(0, index - 20), index + 20).match(ATOM) ?? []).some(
        (atom) => atom === String(day.getUTCFullYear()) || isMonthName(atom),
      ),
  );
  if (!clocks.length && !days.length) return [];
  const known = findTimes(text);
  const isUnknown = (span: Span): boolean => !known.some(({ start, end }) => start <= span.start && span.end <= end);
  const seeds = [...clocks, ...days].map(({ 0: seed, index }) => ({ start: index, end: index + seed.length }));
  return disjoint(seeds.flatMap((seed) => grown(text, seed, world))).filter(isUnknown);
}

/** A timestamp other than the present, such as an expiry, counts only if it has been seen to move with the clock. */
function movingTimes(site: Site): Span[] {
  const texts = textsOf(site);
  if (new Set(texts).size < 2) return [];
  return findTimes(site.text).filter(({ start, end }) => {
    const time = site.text.slice(start, end);
    return !isNow(time, site.world) && /:\d\d:\d\d|^\d{10}/.test(time) && texts.some((text) => !text.includes(time));
  });
}

export function learnTimes(sites: readonly Site[]): Lesson[] {
  const lessons = new Map<string, Lesson>();
  for (const site of sites) {
    const { place, text, world, samples } = site;
    const spans = [...unknownTimes(text, world), ...movingTimes(site)];
    const slots = spans.length ? site.slots() : [];
    for (const { start, end } of spans) {
      const recorded = text.slice(start, end);
      const key = `${place}\0${recorded
        .replace(/\d+/g, '0')
        .replace(/[\p{L}\p{M}]+/gu, 'a')
        .replace(/\s+/g, ' ')}`;
      const isMarked = slots.some((slot) => slot.kind !== 'time' && slot.start < end && start < slot.end);
      if (isMarked || lessons.has(key)) continue;
      const { find } = compileTemplate('{time}', recorded, 'A learnt entry');
      const values = [...samples.values()].map((sample) =>
        find(sample.text)
          .map((span) => sample.text.slice(span.start, span.end))
          .find((value) => areSameMoment(recorded, world, value, sample.world)),
      );
      if (values.every((value) => value !== undefined))
        lessons.set(key, { place, recorded, values, rule: ruleFor(place, { template: '{time}', form: recorded }) });
    }
  }
  return [...lessons.values()];
}
