import { clip, plural } from '../../../core/text.js';
import { type Deviation, KINDS, type Kind } from './deviations.js';
import { Evidence, SIDES, type Side } from './evidence.js';
import type { Pair } from './pair.js';

/** With fewer, a fault in one conversation of ten would often not show at all. */
export const LEAST_CONVERSATIONS = 20;
/** The odds at which the candidate fails, for each aspect that is weighed, and for each single request. */
const ODDS = { aspect: 20, request: 100 };
/** From these odds more answers are asked for, and from those the candidate does not pass. */
const [LEANS, DOUBTFUL] = [1.1, 10];
/** A `serve` may run for weeks, and a model can make up any field's name. */
const MOST_ASPECTS = 200;
const MOST_SUSPECTS = 20;
const MOST_PAIRS_OF_SUSPECT = 20;
const MOST_UNCHECKED_SHARE = 0.05;
/** If the current model deviates in one of these ways, the pair says nothing about the candidate's answer. */
const NO_MEASURE: Kind[] = ['error', 'refusal', 'tools'];

/** A request that both models answer. */
export interface Question {
  /** The same object for each request of one conversation. */
  conversation: object;
  /** Its cassette or case. */
  name: string;
  /** The last thing that the model was told. */
  asked: string;
}

type Column = Side | 'both';

/** `by` says which model deviated so. */
type Example = Pick<Question, 'name' | 'asked'> & Omit<Deviation, 'kind' | 'aspect'> & { by: Column };

function exampleOf({ name, asked }: Question, { summary, before, after }: Deviation, by: Column): Example {
  return { name, asked: clip(asked, 200), summary, before, after, by };
}

/** In how many conversations only that model deviated in this way, or both did. */
export interface KindCount extends Record<Column, number> {
  kind: Kind;
  isWorse: boolean;
  example?: Example;
}

export interface ComparisonVerdict {
  status: 'passed' | 'failed' | 'undecided';
  reason: string;
  conversations: number;
  /** Pairs of answers that were asked for to settle a doubt. They are not in the counts of `kinds`. */
  furtherPairs: number;
  /** True if some of those could not be had. */
  isCutShort: boolean;
  kinds: KindCount[];
}

/** One way to deviate: over all requests, and at each of the first few in which only the candidate did so. */
interface Aspect<Q> {
  kind: Kind;
  example?: Example;
  overall: Evidence;
  suspects: Map<Q, Evidence>;
}

/** The verdict on a candidate model: does it deviate from the current model more than that does from itself? */
export class ModelComparison<Q extends Question> {
  /** Those in which the current model gave an answer to measure by. */
  conversations = 0;
  furtherPairs = 0;
  /** True if a pair that `doubtful` asked for could not be had. */
  isCutShort = false;
  /** Pairs that the embeddings or the judge failed on. */
  unchecked = 0;
  #checked = 0;
  readonly #aspects = new Map<string, Aspect<Q>>();
  readonly #kinds = new Map<Kind, Record<Column, number> & { example: Example }>();
  /** What each conversation has been counted for. */
  readonly #counted = new WeakMap<object, Set<string>>();
  readonly #pairs = new WeakMap<Q, number>();

  /** `isFurther` is for a pair that `doubtful` asked for. */
  add(question: Q, pair: Pair, isFurther = false): void {
    this.#pairs.set(question, this.#pairsOf(question) + 1);
    this.#checked++;
    if (isFurther) this.furtherPairs++;
    else this.#count(question, pair);
    for (const side of SIDES) {
      const seen = new Set(pair[side === 'current' ? 'candidate' : 'current'].map(({ aspect }) => aspect));
      for (const deviation of pair[side]) {
        if (!seen.has(deviation.aspect)) this.#weigh(question, side, deviation);
        seen.add(deviation.aspect);
      }
    }
  }

  /** The requests to ask both models again, the most telling first. None once the verdict is clear. */
  doubtful(): Q[] {
    if (this.#worse().length) return [];
    const aspects = [...this.#aspects.values()].sort((a, b) => b.overall.odds - a.overall.odds);
    const isSteady = ([question, { candidate, current }]: [Q, Evidence]): boolean =>
      candidate - current > this.#pairsOf(question) / 2 && this.#pairsOf(question) < MOST_PAIRS_OF_SUSPECT;
    const steady = aspects.flatMap(({ suspects }) => [...suspects].filter(isSteady).map(([question]) => question));
    const [first] = aspects;
    if (steady.length || !first || first.overall.odds < LEANS) return [...new Set(steady)];
    return [...first.suspects.keys()].sort((a, b) => this.#pairsOf(a) - this.#pairsOf(b));
  }

  verdict(leastConversations = LEAST_CONVERSATIONS): ComparisonVerdict {
    const worse = this.#worse();
    const aspects = [...this.#aspects.values()];
    const kinds = (Object.keys(KINDS) as Kind[]).flatMap((kind) => {
      const counts = this.#kinds.get(kind);
      const own = [...worse, ...aspects].filter((each) => each.kind === kind);
      const isWorse = worse.some((each) => each.kind === kind);
      const example = own.find((each) => each.example)?.example ?? counts?.example;
      return counts || isWorse ? { kind, current: 0, candidate: 0, both: 0, ...counts, isWorse, example } : [];
    });
    const { conversations } = this;
    const named = (some: Aspect<Q>[]): string => [...new Set(some.map(({ kind }) => KINDS[kind]))].join('; ');
    const open = aspects.filter(({ overall }) => overall.odds >= DOUBTFUL);
    const result = (status: ComparisonVerdict['status'], reason: string): ComparisonVerdict => ({
      status,
      reason,
      conversations,
      furtherPairs: this.furtherPairs,
      isCutShort: this.isCutShort,
      kinds,
    });
    if (worse.length)
      return result('failed', `it differs more than the current model does from itself: ${named(worse)}`);
    if (conversations < leastConversations)
      return result(
        'undecided',
        `too few samples: ${plural(conversations, 'conversation')} could be compared, and ${leastConversations} are needed`,
      );
    if (this.unchecked > this.#checked * MOST_UNCHECKED_SHARE)
      return result('undecided', `${plural(this.unchecked, 'pair')} of answers could not be compared`);
    if (this.isCutShort && this.doubtful().length)
      return result('undecided', 'too few samples: it stopped before the differences were settled');
    if (open.length) return result('undecided', `too few samples to tell whether this is chance: ${named(open)}`);
    return result(
      'passed',
      `in ${plural(conversations, 'conversation')} it differs no more than the current model does from itself`,
    );
  }

  #pairsOf(question: Q): number {
    return this.#pairs.get(question) ?? 0;
  }

  #count(question: Q, pair: Pair): void {
    const { conversation } = question;
    const counted = this.#counted.get(conversation) ?? new Set();
    this.#counted.set(conversation, counted);
    const isFirst = (mark: string): boolean => !counted.has(mark) && !!counted.add(mark);
    if (!pair.current.some(({ kind }) => NO_MEASURE.includes(kind)) && isFirst('compared')) this.conversations++;
    for (const deviation of [...pair.candidate, ...pair.current]) {
      const { kind, aspect } = deviation;
      const [only, other] = SIDES.filter((side) => pair[side].some((each) => each.aspect === aspect));
      const column = other ? 'both' : (only as Side);
      const counts = this.#kinds.get(kind) ?? {
        current: 0,
        candidate: 0,
        both: 0,
        example: exampleOf(question, deviation, column),
      };
      this.#kinds.set(kind, counts);
      if (isFirst(`${kind} ${column}`)) counts[column]++;
    }
  }

  #weigh(question: Q, side: Side, deviation: Deviation): void {
    const { kind, aspect: name } = deviation;
    const key = this.#aspects.has(name) || this.#aspects.size < MOST_ASPECTS ? name : kind;
    const aspect: Aspect<Q> = this.#aspects.get(key) ?? { kind, overall: new Evidence(), suspects: new Map() };
    this.#aspects.set(key, aspect);
    aspect.overall.add(side);
    const { suspects } = aspect;
    if (side === 'candidate') {
      aspect.example ??= exampleOf(question, deviation, side);
      if (!suspects.has(question) && suspects.size < MOST_SUSPECTS) suspects.set(question, new Evidence());
    }
    suspects.get(question)?.add(side);
  }

  /** The more there is to weigh, the more may stand out by chance, so the odds that it takes grow with that number. */
  #worse(): Aspect<Q>[] {
    const aspects = [...this.#aspects.values()];
    const requests = aspects.reduce((sum, { suspects }) => sum + suspects.size, 0);
    return aspects.filter(
      ({ overall, suspects }) =>
        overall.odds >= ODDS.aspect * aspects.length ||
        [...suspects.values()].some(({ odds }) => odds >= ODDS.request * requests),
    );
  }
}
