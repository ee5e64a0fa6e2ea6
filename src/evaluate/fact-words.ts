// The English that `facts.ts` knows. In a list of groups, commas part the groups, and a group's words mean the same.

export const NEGATIONS = 'not no never none nothing nobody nowhere neither nor without unable';

/** Words that stand between others and say nothing about who does what. */
export const LINKS = 'a an the is are am was were be been being has have had do does did your my our their his her its';

export const FILLER = `${LINKS} i you we it me us that this these those there here of to for in on at as by with from and
  so then also now just please sure certainly okay ok thanks thank hello hi sorry unfortunately afraid successfully
  currently which what who how will would can could into simply really because since therefore why any they them use using let
  make way able go ahead kindly regarding`;

export const NUMBERS = `0 zero, 1 one, 2 two, 3 three, 4 four, 5 five, 6 six, 7 seven, 8 eight, 9 nine, 10 ten, 11 eleven,
  12 twelve dozen, 13 thirteen, 14 fourteen, 15 fifteen, 16 sixteen, 17 seventeen, 18 eighteen, 19 nineteen, 20 twenty,
  30 thirty, 40 forty, 50 fifty, 60 sixty, 70 seventy, 80 eighty, 90 ninety, 100 hundred, 1000 thousand,
  1000000 million, 1000000000 billion`;

/** Each group must be in both texts or in neither. */
export const TELLING: Record<string, string> = {
  'a date or time': `january, february, march, april, june, july, august, september, october, november, december, monday,
    tuesday, wednesday, thursday, friday, saturday, sunday, today, tomorrow, yesterday, tonight, morning, afternoon,
    evening, night, noon, midnight, pm, spring, summer, autumn, winter, second, minute, hour hourly, day daily,
    week weekly, month monthly, year yearly annual annually`,
  'an amount or unit': `% percent, $ dollar usd, € euro eur, £ pound gbp, ¥ yen, cent, mg milligram, gram, kg kilogram,
    km kilometre kilometer, mile, metre meter, celsius, fahrenheit, half, twice double, third, all every each, some,
    most, few, only, always, sometimes, often usually, rarely seldom, partly partial partially, least`,
  'a condition or certainty': `if, unless, except, or, might may maybe perhaps possibly, probably likely, must need require,
    optional, will, should, being, before, after, until, more, less fewer, above, below`,
  'a sign': '<, >, =, +, −, *, ✓ ✔ ✅, ✗ ✘ ❌',
};

export const SYNONYMS = `buy bought purchase, big large, start begin began, finish complete, help assist, need require,
  send sent, find found locate, choose select pick, click press tap, show display, delete remove, allow permit,
  error mistake, problem issue, quick fast, reply respond answer, about around approximately roughly, ship dispatch,
  book reserve, contact reach touch, take took taken, say said, sell sold, run ran, see saw seen, give gave given, make made, write wrote written, cost price,
  update change, turn convert, continue persist, shop store, pay paid payment, deliver delivery, sum total,
  i me, we us, get got receive obtain, leave left depart, collect gather, lower reduce decrease, raise increase,
  provide supply offer, check verify, fix repair resolve, stay remain, keep kept retain, try attempt,
  tell told inform, enter type, item product, customer client, doctor physician, car vehicle, parcel package, photo picture,
  correct accurate, easy simple, hard difficult, main primary, happen occur, contain include, create generate`;
