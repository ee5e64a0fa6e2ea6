// Learns the ids, durations, addresses and numbers that vary between passes.
import type { Span } from '../../core/edit.js';
import { grouped } from '../../core/grouped.js';
import { findTimes } from '../../match/clock.js';
import { compileTemplate, DURATION, FORMS, type Template } from '../../match/scoped/template.js';
import { SHORTEST_QUOTED, type SlotKind } from '../../match/slots.js';
import { allValues, isSteady, narrowed, type Variation } from './align.js';
import { type Anchor, anchorsOf } from './anchors.js';
import { kindOf, type NoiseKind } from './kinds.js';
import { type Findings, type Refusal, ruleFor } from './lesson.js';
import { varyingParts } from './parts.js';
import { type Site, textsOf } from './sites.js';

interface Analysed {
  site: Site;
  variations: Variation[];
}

/** What else a template would forgive in its place: nothing, a value that has stayed as recorded, or a real change. */
type Reach = 'only noise' | 'constants' | 'changes';

/** A timer that shows so little may show the same in every pass, and more on a slower machine. */
const TINY_DURATION = /(?<![\w.,])(?:[0-4](?:\.\d+)? ?ms|0(?:\.00\d*|\.0)? ?s)\b/g;
const AROUND_DURATION = new RegExp(`^(.*?)${DURATION}(.*)$`, 'u');
const CONTEXT = 200;

const overlap = (a: Span, b: Span): boolean => a.start < b.end && b.start < a.end;

/** Whether the template finds each value of the variation where it stands. */
function covers(template: Template, text: string, variation: Variation): boolean {
  const { start, end } = variation;
  const [before, after] = [text.slice(Math.max(0, start - CONTEXT), start), text.slice(end, end + CONTEXT)];
  return allValues(variation).every((value) => {
    const found = template.find(before + value + after);
    return !value || found.some((span) => span.start <= before.length && span.end >= before.length + value.length);
  });
}

/** The templates of one place. */
class PlaceLearner {
  readonly #chosen: Template[] = [];
  readonly #tried = new Map<string, { template: Template; reach: Reach }>();

  constructor(
    private readonly place: string,
    private readonly all: Analysed[],
    private readonly findings: Findings,
  ) {}

  refuse({ recorded, values }: Variation, why: Refusal['why'], mayBeChance?: boolean): void {
    this.findings.refusals.push({ place: this.place, recorded, values, why, mayBeChance });
  }

  /** Adds the shortest template that forgives only noise. Failing that, the shortest, if it forgives no real change. */
  learn(text: string, variation: Variation, kind: NoiseKind, walls: Span[]): boolean {
    if (this.#chosen.some((template) => covers(template, text, variation))) return true;
    let shortest: Template | undefined;
    for (const [anchor, form, span] of candidatesFor(text, variation, kind, walls)) {
      const { template, reach } = this.#try(anchor, { ...kind, form });
      if (reach === 'changes' || !covers(template, text, span)) continue;
      if (reach === 'only noise') return this.#choose(template, variation, kind);
      shortest ??= template;
    }
    return !!shortest && this.#choose(shortest, variation, kind);
  }

  #choose(template: Template, { recorded, values }: Variation, { needsConfirming }: NoiseKind): true {
    if (this.#chosen.includes(template)) return true;
    const { before, hole, after, form } = template;
    const rule = ruleFor(this.place, { template: `${before}{${hole}}${after}`, form });
    this.#chosen.push(template);
    this.findings.lessons.push({ place: this.place, recorded, values, rule, needsConfirming });
    return true;
  }

  #try({ before, after }: Anchor, { hole, form }: NoiseKind): { template: Template; reach: Reach } {
    const source = `${before}{${hole}}${after}`;
    const key = `${source}\0${form}`;
    if (!this.#tried.has(key)) {
      const template = compileTemplate(source, form, 'A learnt entry');
      this.#tried.set(key, { template, reach: this.#reachOf(template) });
    }
    return this.#tried.get(key) as { template: Template; reach: Reach };
  }

  #reachOf(template: Template): Reach {
    let reach: Reach = 'only noise';
    for (const { site, variations } of this.all) {
      for (const span of template.find(site.text)) {
        const inside = variations.filter((variation) => overlap(variation, span));
        const value = site.text.slice(span.start, span.end);
        const isTiny = template.hole === 'duration' && value.search(TINY_DURATION) >= 0;
        if (isTiny || (inside.length && site.samples.size < 2) || inside.some((each) => !isSteady(each))) continue;
        if (inside.length) return 'changes';
        reach = 'constants';
      }
    }
    return reach;
  }
}

/** The anchors to try, each with its form and with the span that it has to cover. */
function* candidatesFor(
  text: string,
  variation: Variation,
  { hole, form, needsConfirming }: NoiseKind,
  walls: Span[],
): Generator<[Anchor, string | undefined, Variation]> {
  if (form !== FORMS.optional) {
    // A number that is a duration is known by its unit.
    const hasUnit =
      hole === 'number' && !needsConfirming && /^\s?\p{L}/u.test(text.slice(variation.end, variation.end + 2));
    for (const anchor of anchorsOf(text, variation, walls, hasUnit)) yield [anchor, form, variation];
    return;
  }
  const [, before = '', after = ''] = AROUND_DURATION.exec(allValues(variation).find(Boolean) ?? '') ?? [];
  yield [{ before, after }, form, variation];
  if (allValues(variation).includes('')) return;
  yield* candidatesFor(text, narrowed(variation, before.length, after.length), { hole }, walls);
}

/** Finds the kind of each variation. One inside a timestamp has none: it is not the present, or it would have matched. */
function kindsOf({ site, variations }: Analysed): (NoiseKind | undefined)[] {
  const times = findTimes(site.text).filter(({ start, end }) => /[^\d.]/.test(site.text.slice(start, end)));
  return variations.map((variation) =>
    times.some((time) => overlap(time, variation)) ? undefined : kindOf(variation, site.text, site.isPassedOn),
  );
}

function learnFrom(analysed: Analysed, learner: PlaceLearner, idsOfFile: Set<string>): void {
  const { site } = analysed;
  const slots = site.slots();
  const walls = [...slots, ...analysed.variations];
  const isMarked = (span: Span, ...kinds: SlotKind[]): boolean =>
    slots.some((slot) => kinds.includes(slot.kind) && overlap(slot, span));
  // Where an id is learnt already, only the draws that its form did not fit show as differences.
  const variations = analysed.variations.map((each) =>
    isMarked(each, 'bound') && !isSteady(each)
      ? { ...each, values: each.values.filter((value) => value !== each.recorded) }
      : each,
  );
  const kinds = kindsOf({ site, variations });
  const hasChanged = analysed.variations.some(isSteady);
  let hasTimer = false;
  for (const [index, variation] of variations.entries()) {
    const kind = kinds[index];
    const id = JSON.stringify(allValues(variation));
    // Matching finds an id by its value wherever it comes again.
    if (idsOfFile.has(id)) continue;
    if (isSteady(analysed.variations[index] as Variation))
      learner.refuse(variation, 'steady', kind?.hole === 'duration');
    // An entry no longer fits because a word beside it has changed. A looser one is not needed.
    else if (hasChanged && isMarked(variation, 'bound', 'ignored')) continue;
    else if (!kind) learner.refuse(variation, 'words');
    else if (!learner.learn(site.text, variation, kind, walls)) learner.refuse(variation, 'ambiguous');
    else if (kind.hole === 'duration') hasTimer = true;
    else if (kind.hole === 'id' && allValues(variation).every(({ length }) => length >= SHORTEST_QUOTED))
      idsOfFile.add(id);
  }
  for (const { 0: recorded, index: start } of hasTimer ? site.text.matchAll(TINY_DURATION) : []) {
    const tiny = { start, end: start + recorded.length, recorded, values: [] };
    if (!walls.some((wall) => overlap(wall, tiny)))
      learner.learn(site.text, tiny, { hole: 'duration', form: FORMS.short }, walls);
  }
}

export function learnValues(sites: readonly Site[]): Findings {
  const findings: Findings = { lessons: [], refusals: [] };
  const all = sites.map((site) => ({ site, variations: varyingParts(site.text, textsOf(site)) }));
  const learners = new Map(
    [...grouped(all, ({ site }) => site.place)].map(([place, own]) => [place, new PlaceLearner(place, own, findings)]),
  );
  const varying = all.filter(({ site, variations }) => variations.length && site.samples.size > 1);
  for (const ofFile of grouped(varying, ({ site }) => site.file).values()) {
    const ids = new Set<string>();
    for (const each of ofFile) learnFrom(each, learners.get(each.site.place) as PlaceLearner, ids);
  }
  return findings;
}
