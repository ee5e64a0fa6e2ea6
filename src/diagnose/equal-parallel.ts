// Equal requests get their recorded answers in the order in which they arrive. Sent in parallel, they may swap them.
import { grouped } from '../core/grouped.js';
import { isSame, type Json, mapChildren } from '../core/json.js';
import { WeakCache } from '../core/weak-cache.js';
import { answerOf } from '../dialects/conversation.js';
import type { Side } from '../match/comparison.js';
import { overlapped } from '../take/end-order.js';
import type { Entry } from '../take/entry.js';
import type { Take } from '../take/take.js';

export const EQUAL_AND_PARALLEL =
  'Equal requests that are sent in parallel cannot be told apart. ' +
  'Make them differ, send them one by one, or give each a cassette of its own';

/** `equal` are recordings of one request, in the order in which they were sent. */
export const wereParallel = (equal: Entry[]): boolean =>
  equal.some((entry, at) => at > 0 && overlapped(equal[at - 1] as Entry, entry));

const sets = new WeakCache<readonly Entry[], Entry[][]>();

/** Each set of recordings of one request that was sent several times at once. */
const equalParallelSets = (entries: readonly Entry[]): Entry[][] =>
  sets.get(entries, () => [...grouped(entries, ({ print }) => print.exact).values()].filter(wereParallel));

/** Gives a function that blanks the answers of `equal` wherever a body quotes them. */
function withoutAnswers(equal: Entry[]): (value: Json) => Json {
  const answers = equal
    .flatMap(({ recording }) => answerOf(recording).steps.map(({ text }) => text.trim()))
    .filter(Boolean)
    .sort((a, b) => b.length - a.length);
  const blank = (value: Json): Json =>
    typeof value === 'string'
      ? answers.reduce((text, answer) => text.replaceAll(answer, '\0'), value)
      : mapChildren(value, blank);
  return blank;
}

/** Explains a request that differs from `nearest` only in which answers to equal parallel requests it quotes where. */
export function swappedAnswers(take: Take, asked: Side, nearest: Entry): { entry: Entry; detail: string } | undefined {
  const { index, cursors } = take;
  const swapped = equalParallelSets(index.entries()).find((equal) => {
    if (!equal.some((entry) => cursors.usesOf(entry))) return false;
    const blank = withoutAnswers(equal);
    const [then, now] = [nearest, asked].map(({ print }) => blank(print.request.body)) as [Json, Json];
    return isSame(then, now) && !isSame(nearest.print.request.body, asked.print.request.body);
  });
  if (!swapped) return undefined;
  const detail = `it quotes the answers to ${swapped.length} equal requests, which went to other callers this time`;
  return { entry: nearest, detail: `${detail}. ${EQUAL_AND_PARALLEL}` };
}
