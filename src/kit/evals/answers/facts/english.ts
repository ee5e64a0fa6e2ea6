// Commas separate groups of words. The first word of a group stands for the others.

function groupsOf(list: string): Map<string, string> {
  const groups = list.split(',').map((group) => group.trim().split(/\s+/));
  return new Map(groups.flatMap((group) => group.map((word) => [word, group[0] as string])));
}

/** Words that mean the same wherever one stands in the other's place. A thesaurus's synonyms do not. */
export const SAME_WORDS = groupsOf(`0 zero, 1 one, 2 two, 3 three, 4 four, 5 five, 6 six, 7 seven, 8 eight, 9 nine,
  10 ten, 11 eleven, 12 twelve, 13 thirteen, 14 fourteen, 15 fifteen, 16 sixteen, 17 seventeen, 18 eighteen,
  19 nineteen, 20 twenty, 30 thirty, 40 forty, 50 fifty, 60 sixty, 70 seventy, 80 eighty, 90 ninety, % percent,
  hello hi, okay ok OK, about approximately roughly, cancelled canceled`);

/** Words that may stand for a number of the other text, and need not. */
export const LOOSE_NUMBERS = groupsOf('1 one a an single once, 2 both twice double pair, 12 dozen');

export const NEGATION = /^(?:not|no|never|none|nothing|nobody|nowhere|neither|nor|without|unable)$/i;

/** How an answer may open without saying anything. */
export const COURTESY =
  /^(?:(?:sure|certainly|of course|unfortunately|(?:I am |I['’]m )?sorry)[,.!](?: but)?|please)\s+(?=\S)/i;

export const withoutContractions = (text: string): string =>
  text
    .replace(/\b(can)(?:'t|not)\b/gi, '$1 not')
    .replace(/\b(w)on't\b/gi, '$1ill not')
    .replace(/n't\b/g, ' not')
    .replace(/\b(it|that|there|here)'s\b(?! been| got)/gi, '$1 is')
    .replace(/(?<=\w)'re\b/g, ' are')
    .replace(/(?<=\w)'ve\b/g, ' have')
    .replace(/(?<=\w)'ll\b/g, ' will')
    .replace(/\bI'm\b/g, 'I am');
