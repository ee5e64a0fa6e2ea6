// Learns the lists whose items come in another order from pass to pass.
import type { Span } from '../../core/edit.js';
import { grouped } from '../../core/grouped.js';
import { clip } from '../../core/text.js';
import { countForm, isReordered, listKey, listsIn } from '../../match/scoped/lists.js';
import { compileTemplate } from '../../match/scoped/template.js';
import { variationsOf } from './align.js';
import { type Findings, ruleFor } from './lesson.js';
import { type ListTemplate, listsAround } from './list-templates.js';
import { type ListSite, type Site, textsOf } from './sites.js';

/** So many items keep their order through all passes only if it is fixed. */
const SURELY_ORDERED = 4;
/** A text's first differences are enough to find each of its lists, as the next round starts after those. */
const MOST_TRIED = 40;

/** How a list's order behaves, given its items in the recording and then in each pass. */
function orderOf([recorded = [], first = [], ...rest]: string[][]): 'varies' | 'changed' | undefined {
  if (rest.some((items) => isReordered(first, items))) return 'varies';
  return rest.length && isReordered(recorded, first) ? 'changed' : undefined;
}

const templateOf = ({ before, after }: ListTemplate, form?: string) =>
  compileTemplate(`${before}{list}${after}`, form, 'A learnt entry');

/** Each list that the template finds in the first text, with its items in that text and in each of the others. */
function listsAcross(texts: string[], candidate: ListTemplate, form?: string): string[][][] {
  const template = templateOf(candidate, form);
  const [first = [], ...others] = texts.map((text) => listsIn(text, template, candidate.separator));
  return first.map(({ items }, index) => [items, ...others.map((lists) => lists[index]?.items ?? [])]);
}

function* candidatesIn(texts: string[], walls: () => Span[]): Generator<ListTemplate> {
  const [recorded = '', ...others] = texts;
  const variations = variationsOf(recorded, others);
  const seen = new Set<string>();
  const bounds = variations.length ? [...walls(), ...variations] : [];
  for (const { start } of variations.slice(0, MOST_TRIED)) {
    for (const candidate of listsAround(recorded, start, bounds)) {
      const key = JSON.stringify(candidate);
      if (!seen.has(key) && seen.add(key)) yield candidate;
    }
  }
}

/** Whether some list has the same items in both texts, in another order. */
export function hasReorderedList(recorded: string, present: string): boolean {
  for (const candidate of candidatesIn([recorded, present], () => []))
    if (listsAcross([recorded, present], candidate).some(([a = [], b = []]) => isReordered(a, b))) return true;
  return false;
}

function example(place: string, [recorded = [], ...passes]: string[][]) {
  const shown = (items: string[]): string => items.map((item) => clip(item, 20)).join(', ');
  return { place, recorded: shown(recorded), values: passes.map(shown) };
}

/** `sites` are those of one place. At most one list of each text is learnt at a time, since lists may be nested. */
function learnInTexts(place: string, sites: Site[], { lessons, refusals }: Findings): void {
  const textsAt = (site: Site): string[] => [site.text, ...textsOf(site)];
  /** A template with no word, as for the lines of an output, may also fit lists whose order means something. */
  const fitsOrdered = (candidate: ListTemplate, form?: string): boolean =>
    sites.some((site) =>
      listsAcross(textsAt(site), candidate, form).some((list) => {
        const order = orderOf(list);
        return order !== 'varies' && (list[0] as string[]).length >= (form || order ? SURELY_ORDERED : 2);
      }),
    );
  const learnt = new Set<string>();
  for (const site of sites) {
    let steady: string[][] | undefined;
    for (const candidate of candidatesIn(textsAt(site), site.slots)) {
      const lists = listsAcross(textsAt(site), candidate);
      const list = lists.find((each) => orderOf(each) === 'varies');
      steady = list ? undefined : (steady ?? lists.find(orderOf));
      if (!list) continue;
      const { before, after, separator } = candidate;
      const form = !/\p{L}/u.test(before) && fitsOrdered(candidate) ? countForm(list[0] ?? []) : undefined;
      const rule = ruleFor(place, { template: `${before}{list}${after}`, form, separator });
      if (learnt.has(JSON.stringify(rule))) break;
      learnt.add(JSON.stringify(rule));
      if (form && fitsOrdered(candidate, form)) refusals.push({ ...example(place, list), why: 'ambiguous' });
      else lessons.push({ ...example(place, list), rule });
      break;
    }
    if (steady) refusals.push({ ...example(place, steady), why: 'steady', mayBeChance: true });
  }
}

export function learnOrder(texts: readonly Site[], lists: readonly ListSite[]): Findings {
  const findings: Findings = { lessons: [], refusals: [] };
  for (const { place, key, items, samples } of lists) {
    const list = [items, ...samples.values()];
    const order = orderOf(list);
    const rule = ruleFor(place, { template: `${listKey(key)}{list}` });
    if (order === 'varies') findings.lessons.push({ ...example(place, list), rule });
    else if (order) findings.refusals.push({ ...example(place, list), why: 'steady', mayBeChance: true });
  }
  for (const [place, sites] of grouped(texts, (site) => site.place)) learnInTexts(place, sites, findings);
  return findings;
}
