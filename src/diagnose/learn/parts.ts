// A token such as `out/job_a8Kq2x/log.txt` or `ORD-1042` varies only in a part. The rest must stay as it is.
import { sharedStart } from '../../core/shared-start.js';
import { wordShare } from '../../redact/randomness.js';
import { allValues, narrowed, type Variation, variationsOf } from './align.js';
import { isMeasure } from './kinds.js';

const ONE_TOKEN = /^[\w+/%.=-]+$/;
/** From the surest to the least sure: many ids have a `-` or a `_` of their own, and most have digits. */
const DIVIDERS = [/(\/)/, /(\.)/, /([-_+])/];
const NUMBERS = /(\d+(?:\.\d+)*)/;

const reversed = (text: string): string => [...text].reverse().join('');
const sharedLength = ([first = '', ...rest]: string[]): number =>
  Math.min(...rest.map((text) => sharedStart([...first], [...text])));

/** How much of the start all the texts share, as far as a divider, and so that none is left empty. */
const sharedParts = (texts: string[]): number =>
  (texts[0] as string).slice(0, sharedLength(texts.map((text) => text.slice(0, -1)))).search(/[A-Za-z0-9]*$/);

function withoutSharedEnds(variation: Variation): Variation {
  const rest = narrowed(variation, sharedParts(allValues(variation)), 0);
  const backwards = allValues(rest).map(reversed);
  return narrowed(rest, 0, backwards[0]?.startsWith('=') ? 0 : sharedParts(backwards));
}

/** Part by part, if every value has the same dividers. */
function divided(variation: Variation, divider: RegExp): Variation[] | undefined {
  const [recorded = [], ...others] = allValues(variation).map((value) => value.split(divider));
  if (recorded.length < 2 || others.some(({ length }) => length !== recorded.length)) return undefined;
  let { start } = variation;
  return recorded.map((part, index) => {
    start += part.length;
    return { start: start - part.length, end: start, recorded: part, values: others.map((each) => each[index] ?? '') };
  });
}

const differs = ({ recorded, values }: Variation): boolean => values.some((value) => value !== recorded);
const hasWords = (part: Variation): boolean => allValues(part).every((value) => wordShare(value) === 1);

/** Such as `8f3a-91c2-07de`, or two nanoids that each happen to have one dash. */
const isOneId = ({ recorded, values }: Variation, parts: Variation[]): boolean =>
  values.every(({ length }) => length === recorded.length) &&
  parts.every((part, index) => index % 2 || (differs(part) && !hasWords(part)));

/** Without the word before a random name, as in `tmpk3j9x0q2`. */
function withoutPrefix(variation: Variation): Variation {
  const prefix = /^[a-z]*/.exec(variation.recorded.slice(0, sharedLength(allValues(variation))))?.[0] ?? '';
  // Longer ids often begin with the time, which changes only slowly.
  const isName =
    variation.recorded.length <= 16 && (prefix === 'tmp' || (prefix.length > 3 && wordShare(prefix) === 1));
  return isName ? narrowed(variation, prefix.length, 0) : variation;
}

function partsOf(whole: Variation): Variation[] {
  if (isMeasure(whole) || !allValues(whole).every((value) => ONE_TOKEN.test(value))) return [whole];
  const variation = withoutSharedEnds(whole);
  if (isMeasure(variation)) return [variation];
  for (const divider of DIVIDERS) {
    const parts = divided(variation, divider);
    const isDivided = parts && !parts.some((part, index) => index % 2 && differs(part));
    if (isDivided && !isOneId(variation, parts)) return parts.filter(differs).flatMap(partsOf);
  }
  const numbers = divided(variation, NUMBERS);
  const hasSameLetters = numbers?.every((part, index) => index % 2 || !differs(part));
  return numbers && hasSameLetters && numbers.length <= 5 ? numbers.filter(differs) : [withoutPrefix(variation)];
}

/** The smallest spans of `recorded` that are others in one of `texts`, in order. */
export const varyingParts = (recorded: string, texts: readonly string[]): Variation[] =>
  variationsOf(recorded, texts).flatMap(partsOf);
