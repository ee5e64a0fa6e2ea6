// What kind of noise the values of a span could be. Whether they are noise depends on their varying between runs.
import { LOCALES } from '../../match/scoped/present-time.js';
import {
  DURATION,
  FORMS,
  type Hole,
  IP_ADDRESS,
  MEMORY_ADDRESS,
  NUMBER,
  NUMBER_WITH_COMMAS,
} from '../../match/scoped/template.js';
import { wordShare } from '../../redact/randomness.js';
import { allValues, BRACKETED_DURATION, type Variation } from './align.js';
import { idForm } from './id-form.js';

export interface NoiseKind {
  hole: Hole;
  form?: string;
  /** True if such a value may as well carry meaning, so that only the user can tell. */
  needsConfirming?: boolean;
}

const whole = (source: string): RegExp => new RegExp(`^(?:${source})$`, 'u');
const IS = {
  duration: whole(DURATION),
  bracketed: whole(`${BRACKETED_DURATION}|`),
  /** As in Jest's `, estimated 1 s`. */
  remark: whole(`,? [a-z]+ ${DURATION}|`),
  address: whole(MEMORY_ADDRESS),
  ip: whole(IP_ADDRESS),
  number: whole(NUMBER),
  numberWithCommas: whole(NUMBER_WITH_COMMAS),
  integer: /^\d+$/,
  id: /^[\w+/=.:%-]{1,4000}$/,
  hex: /^(?:[0-9a-f:]{4,}|[0-9A-F:]{4,})$/,
};

const areAll = (variation: Variation, pattern: RegExp): boolean =>
  allValues(variation).every((value) => pattern.test(value));

export const isMeasure = (variation: Variation): boolean =>
  [IS.duration, IS.number, IS.address].some((pattern) => areAll(variation, pattern));

/** The words of a name such as `elapsedMs` or `order_id`, in small letters. */
const wordsOf = (name: string): string[] =>
  (name.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g) ?? []).map((word) => word.toLowerCase());
/** The name that stands straight before a value, as `took` does in `"took": 12`. */
const labelOf = (before: string): string => /([A-Za-z_-]+)[\\"' :=[#]{0,6}$/.exec(before)?.[1] ?? '';

/** An argument's name may also say `number`, as `order_number` does. In a result that is as often a count. */
export const isIdArgument = (name: string): boolean =>
  isIdName(name) || /^(?:number|no|nr)$/.test(wordsOf(name).at(-1) ?? '');

const isIdName = (name: string): boolean => /^(?:p?ids?|pk|rowid|oid)$/.test(wordsOf(name).at(-1) ?? '');

let units: Set<string> | undefined;

/** The words for seconds and their fractions, in many languages. */
function unitWords(): Set<string> {
  units ??= new Set(
    LOCALES.flatMap((locale) =>
      ['second', 'millisecond', 'microsecond'].flatMap((unit) =>
        (['long', 'short'] as const).flatMap((unitDisplay) => {
          const format = new Intl.NumberFormat(locale, { style: 'unit', unit, unitDisplay });
          const parts = [1, 2, 5, 0.5].flatMap((amount) => format.formatToParts(amount));
          return parts.flatMap(({ type, value }) => (type === 'unit' ? value.toLowerCase().replace(/\.$/, '') : []));
        }),
      ),
    ),
  );
  return units;
}

/** True if a number's name or unit says that it is a duration. */
function isCalledDuration(before: string, after: string): boolean {
  const words = wordsOf(labelOf(before));
  const word = /^[  ]?([\p{L}\p{M}]+)/u.exec(after)?.[1]?.toLowerCase() ?? '';
  // Chinese and Japanese put no space after the unit.
  const spellings = /^[\p{sc=Han}\p{sc=Katakana}]/u.test(word)
    ? [1, 2, 3].map((length) => word.slice(0, length))
    : [word];
  if (word && spellings.some((each) => unitWords().has(each))) return true;
  const hasUnit = words.length > 1 && /^(?:[mun]?s|millis|secs?|seconds)$/.test(words.at(-1) ?? '');
  return hasUnit || (!word && /^(?:duration|elapsed|took|latency|runtime|time)$/.test(words.at(-1) ?? ''));
}

/** Such as `LH4021` or `12B`, which people make up. */
const CODE = /^(?:[A-Za-z]{1,5}-?\d{1,6}[A-Za-z]?|\d{1,6}[A-Za-z]{1,3})$/;

function randomKind(variation: Variation, after: string): NoiseKind | undefined {
  const values = allValues(variation);
  // A draw never comes twice, unlike a value from a fixed set.
  if (!areAll(variation, IS.id) || new Set(variation.values).size < variation.values.length) return undefined;
  const isHex = areAll(variation, IS.hex);
  const hasDigits = values.some((value) => /\d/.test(value));
  const wordiness = values.reduce((sum, value) => sum + wordShare(value), 0) / values.length;
  const hasOneLength = values.every(({ length }) => length === variation.recorded.length);
  if (!(isHex && hasDigits) && (wordiness > 0.4 || (!hasDigits && !hasOneLength))) return undefined;
  const isLong = isHex || (values.every(({ length }) => length >= 6) && !areAll(variation, CODE));
  return isLong || hasDigits ? { hole: 'id', form: idForm(values, after), needsConfirming: !isLong } : undefined;
}

/** `text` is the recorded one. `isPassedOn` tells whether the model gives a value to a tool. Undefined for words. */
export function kindOf(
  variation: Variation,
  text: string,
  isPassedOn: (value: string) => boolean,
): NoiseKind | undefined {
  const { start, end, recorded } = variation;
  const [before, after] = [text.slice(Math.max(0, start - 60), start), text.slice(end, end + 30)];
  if (areAll(variation, IS.duration)) return { hole: 'duration' };
  if (areAll(variation, IS.bracketed)) return { hole: 'duration', form: FORMS.optional };
  if (areAll(variation, IS.remark) && allValues(variation).includes(''))
    return { hole: 'duration', form: FORMS.optional, needsConfirming: true };
  if (areAll(variation, IS.address)) return { hole: 'address' };
  if (areAll(variation, IS.ip)) return { hole: 'id', form: FORMS.ip };
  const isNumber = areAll(variation, IS.number);
  if (!isNumber && !areAll(variation, IS.numberWithCommas)) return randomKind(variation, after);
  const form = isNumber ? undefined : FORMS.commas;
  if (isCalledDuration(before, after)) return { hole: 'number', form };
  const isId = areAll(variation, IS.integer) && (isIdName(labelOf(before)) || isPassedOn(recorded));
  return isId
    ? { hole: 'id', form: '1-30 of 0-9', needsConfirming: true }
    : { hole: 'number', form, needsConfirming: true };
}
