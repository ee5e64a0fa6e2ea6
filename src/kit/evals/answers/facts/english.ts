// The English that a thesaurus does not hold. Words stand in their base form. Commas separate the groups of synonyms.

const setOf = (list: string): Set<string> => new Set(list.trim().split(/[\s,]+/));
const groupsOf = (list: string): string[][] => list.split(',').map((group) => [...setOf(group)]);

export const NEGATIONS = setOf('not no never none nothing nobody nowhere neither nor without unable');

/** Each turns a statement round, so that "fails to start" may stand for "cannot start" but not for "starts". */
export const HIDDEN_NEGATIONS = setOf(`fail lack refuse stop free exclude absent unavailable impossible unnecessary
  invalid insufficient unsuccessful ineligible unsupported`);

/** Each may stand for a negation, and often does not. */
export const WEAK_NEGATIONS = setOf('avoid prevent instead rather miss skip unchanged');

/** Synonyms of an assistant's everyday speech that the thesaurus lacks. */
export const SYNONYMS = groupsOf(`problem issue error bug fault trouble, photo picture image, fee charge cost price,
  click press tap select choose, send share provide submit, ship dispatch, contact reach touch, delete remove eliminate, clean wash,
  update change modify, fix repair resolve, check verify review, show display indicate, enter type, arrive reach,
  good ideal, turn convert transform, fine okay, bring pack, lower reduce decrease cut, create generate add, customer client`);

/** Words that carry no fact. */
export const FILLER = setOf(`be have do get go come make let use put take give way thing able also now just please sure
  certainly okay ok thanks thank hello hi sorry apology apologize apologise unfortunately afraid successfully currently
  simply really kindly ahead here there then so well too very quite still anything else know happy glad feel help like want
  need why how when where whenever reason cause lead mean result try look seem appear moment time lot plenty same own`);

const NUMBERS = `0 zero, 1 one, 2 two, 3 three, 4 four, 5 five, 6 six, 7 seven, 8 eight, 9 nine, 10 ten, 11 eleven,
  12 twelve dozen, 13 thirteen, 14 fourteen, 15 fifteen, 16 sixteen, 17 seventeen, 18 eighteen, 19 nineteen, 20 twenty,
  30 thirty, 40 forty, 50 fifty, 60 sixty, 70 seventy, 80 eighty, 90 ninety, 100 hundred, 1000 thousand,
  1000000 million, 1000000000 billion`;

/** Words that may stand for a number in the other text, and need not. */
export const LOOSE_NUMBERS = new Map(
  groupsOf('1 one a an single once, 2 both twice double pair').flatMap(([number, ...words]) =>
    words.map((word) => [word, number as string]),
  ),
);

/** Each group must be in both texts or in neither. */
export const IN_BOTH: Record<string, string[][]> = {
  'a date or time':
    groupsOf(`january, february, march, april, june, july, august, september, october, november, december,
    monday, tuesday, wednesday, thursday, friday, saturday, sunday, today, tomorrow, yesterday, tonight, morning,
    afternoon, evening, noon midday, midnight, pm, spring, summer, autumn, winter, millisecond ms, minute min,
    hour hourly, day daily, week weekly, month monthly, year yearly annual annually`),
  'an amount or unit': groupsOf(`% percent, $ dollar usd, € euro eur, £ pound gbp, ¥ yen, cent, mg milligram, gram,
    kg kilogram kilo, km kilometre kilometer, mile, metre meter, celsius, fahrenheit, half, partly partial partially`),
  'a condition or certainty': groupsOf('unless, except, only solely, almost nearly, might maybe perhaps possibly'),
  'a sign': groupsOf('<, >, =, +, −, *, ✓ ✔ ✅, ✗ ✘ ❌'),
};

/** A text may drop one of these, but not exchange it for another of its row. */
export const RIVALS: string[][][] = [
  'must need require mandatory necessary, should recommend, may can could optional',
  'all every each everyone anyone entire whole both, most, some several, few, either',
  'always, usually often frequently generally typically normally, sometimes occasionally, rarely seldom',
  'definitely certainly guarantee, probably likely, may',
  'before prior ahead until, after, during',
  'more high above over exceed least minimum, less fewer low below under within maximum',
  'once, twice',
  'and, or',
  'in inside, out outside',
].map(groupsOf);

/** The first word of a group stands for the others. */
export const CANONICAL = new Map(
  [...groupsOf(NUMBERS), ...Object.values(IN_BOTH).flat()].flatMap((group) =>
    group.map((word) => [word, group[0] as string]),
  ),
);
