import type { Rule } from '../../match/rules.js';
import type { Findings, Lesson } from './lesson.js';
import { learnOrder } from './order.js';
import { type Observation, Sites } from './sites.js';
import { learnTimes } from './times.js';
import { learnValues } from './values.js';

const MOST_STEPS = 12;

const keyOf = (rule: Rule): string => JSON.stringify(Object.entries(rule).sort());

/**
 * What the passes show beyond `rules`. Order is settled first, then times, then the other values. After each step the
 * requests are compared again, because items that have moved look like any number of changes.
 */
export function analyse(observations: readonly Observation[], rules: readonly Rule[]): Findings {
  const learnt: Lesson[] = [];
  const known = new Set(rules.map(keyOf));
  const adopt = (lessons: Lesson[]): boolean => {
    const { length } = learnt;
    for (const lesson of lessons) {
      if (lesson.needsConfirming || known.has(keyOf(lesson.rule))) continue;
      known.add(keyOf(lesson.rule));
      learnt.push(lesson);
    }
    return learnt.length > length;
  };
  for (let step = 1; ; step++) {
    const { texts, lists } = new Sites(observations, [...rules, ...learnt.map(({ rule }) => rule)]);
    const mayGoOn = step < MOST_STEPS;
    const order = learnOrder(texts, lists);
    if (mayGoOn && (adopt(order.lessons) || adopt(learnTimes(texts)))) continue;
    const values = learnValues(texts);
    if (mayGoOn && adopt(values.lessons)) continue;
    const toConfirm = values.lessons.filter(({ needsConfirming, rule }) => needsConfirming && !known.has(keyOf(rule)));
    // The items of a list in another order are not each a change of their own.
    const moved = new Set(order.refusals.map(({ place }) => place));
    const refusals = [...order.refusals, ...values.refusals.filter(({ place }) => !moved.has(place))];
    return { lessons: [...learnt, ...toConfirm], refusals };
  }
}
