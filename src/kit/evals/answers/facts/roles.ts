// The same words can say another thing in another order.
import { change, contentOf, type FactCheck, keysOf, quoted, type Word } from './words.js';

const isThing = ({ kind }: Word): boolean => kind === 'noun' || kind === 'name' || kind === 'number';
const PERSONS: Record<string, string> = { i: 'we', me: 'we', we: 'we', us: 'we', you: 'you' };

/** Each "to" or "from", with the thing that follows it. */
const waysIn = (words: Word[]): { word: Word; thing: Word; isSource: boolean }[] =>
  words.flatMap((word, at) => {
    if (!/^(?:to|into|from)$/.test(word.key)) return [];
    const thing = words.slice(at + 1, at + 4).find(({ isContent }) => isContent);
    return thing && isThing(thing) ? { word, thing, isSource: word.key === 'from' } : [];
  });

/** "To Oslo" and "from Oslo". */
const directions: FactCheck = (a, b) => {
  const [old, now] = [waysIn(a), waysIn(b)];
  for (const { word, thing, isSource } of old) {
    const there = now.filter((each) => each.thing.key === thing.key);
    if (there[0] && there.every((each) => each.isSource !== isSource))
      return change('a direction', [word, thing], [there[0].word, there[0].thing]);
  }
  return undefined;
};

/** For each word that comes only once, the word before it in its sentence, articles aside. */
function leadsIn(all: Word[]): Map<string, string | undefined> {
  const words = all.filter(({ key }) => !/^(?:an?|the|your|my|our|their|his|her|its)$/.test(key));
  const leads = new Map<string, string | undefined>();
  for (const [index, { key, sentence }] of words.entries()) {
    const lead = words[index - 1]?.sentence === sentence ? words[index - 1]?.key : '';
    leads.set(key, leads.has(key) ? undefined : lead);
  }
  return leads;
}

/** Two words that have each taken the other's place, as in "Ann pays Bob" and "Bob pays Ann". */
const exchanged: FactCheck = (a, b) => {
  const [old, now] = [leadsIn(a), leadsIn(b)];
  const moves = new Map<string, Word>();
  for (const word of contentOf(a)) {
    const [was, is] = [old.get(word.key), now.get(word.key)];
    if (was === undefined || is === undefined || was === is || [was, is].some((lead) => /^(?:and|or|be)$/.test(lead)))
      continue;
    const other = moves.get(`${is} ${was}`);
    if (other) return `${quoted([other])} and ${quoted([word])} changed places`;
    moves.set(`${was} ${is}`, word);
  }
  return undefined;
};

const crossed = (from: string[], to: string[], stays: string[]): boolean =>
  from.some((key) => to.includes(key) && !stays.includes(key));

const thingsIn = (words: Word[]): string[] =>
  words.flatMap((word) => (isThing(word) ? word.key : (PERSONS[word.text.toLowerCase()] ?? [])));

interface Parties {
  word: Word;
  before: string[];
  after: string[];
  voice: 'active' | 'passive' | 'unclear';
}

/** Who stands before and after each word of a relation, with a passive turned round. */
function partiesOf(words: Word[], relations: Set<string>): Map<string, Parties> {
  const parties = new Map<string, Parties>();
  for (const [at, word] of words.entries()) {
    if (!relations.has(word.key)) continue;
    const near = (from: number, to: number): Word[] =>
      words.slice(Math.max(0, at + from), at + to).filter(({ sentence }) => sentence === word.sentence);
    const [left, right] = [thingsIn(near(-12, 0)), thingsIn(near(1, 12))];
    const isParticiple = word.text !== word.key && !/(?:ing|s)$/.test(word.text);
    const isPassive = isParticiple && keysOf(near(1, 4)).includes('by');
    // With no "by", "the order is shipped" may stand for "the order ships" or for "we ship the order".
    const withoutBy = isParticiple && keysOf(near(-3, 0)).includes('be') ? 'unclear' : 'active';
    const voice = isPassive ? 'passive' : withoutBy;
    parties.set(word.key, { word, voice, before: isPassive ? right : left, after: isPassive ? left : right });
  }
  return parties;
}

const reversed: FactCheck = (a, b) => {
  // The tagger takes some verbs for nouns, as in "the manager reports to the auditor".
  const isVerb = ({ kind, key, text }: Word, at: number, words: Word[]): boolean =>
    kind === 'verb'
      ? !/^(?:be|have|do)$/.test(key)
      : text.endsWith('ed') || (text !== key && words[at + 1]?.key === 'to');
  const verbs = [...a.filter(isVerb), ...b.filter(isVerb)];
  const relations = new Set([...keysOf(verbs), 'than']);
  const now = partiesOf(b, relations);
  for (const [key, { word, voice, before, after }] of partiesOf(a, relations)) {
    const there = now.get(key);
    if (!there || (voice === 'unclear') !== (there.voice === 'unclear')) continue;
    if (crossed(before, there.after, there.before) && crossed(after, there.before, there.after))
      return `the words around ${quoted([word])} changed places`;
  }
  return undefined;
};

/** Events that both texts tell with "and" or "then" must keep their order. */
const sequence: FactCheck = (a, b) => {
  const stretch = (words: Word[], from: number, to: number): string[] =>
    keysOf(contentOf(words.slice(Math.max(0, from), to)));
  const links = (words: Word[]): number[] =>
    words.flatMap(({ key }, at) => (key === 'and' || key === 'then' ? at : []));
  const [old, now] = [links(a), links(b)];
  if (![a, b].some((words) => keysOf(words).includes('then')) || old.length + now.length > 40) return undefined;
  const isTurned = old.some((here) =>
    now.some((there) => {
      const [first, second] = [stretch(a, here - 8, here), stretch(a, here, here + 8)];
      const [early, late] = [stretch(b, there - 8, there), stretch(b, there, there + 8)];
      return crossed(first, late, early) && crossed(second, early, late);
    }),
  );
  return isTurned ? 'the order of events changed' : undefined;
};

export const ROLE_CHECKS: FactCheck[] = [directions, exchanged, reversed, sequence];
