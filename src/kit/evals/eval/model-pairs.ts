import type { Request } from '../../../core/exchange.js';
import { answerOf, modelOf, stepsOf } from '../../../dialects/conversation.js';
import type { Trial } from '../../../history/evals.js';
import { meaningComparer } from '../answers/meaning.js';
import { type ComparisonVerdict, ModelComparison, type Question } from '../verdict/comparison.js';
import { deviationFinder, type FindDeviations } from '../verdict/deviations.js';
import { type Pair, pairOf } from '../verdict/pair.js';
import type { Sample, WholeAnswer } from '../verdict/sample.js';
import { settle } from '../verdict/settle.js';
import type { LiveRunner, TrialRun } from './live.js';
import type { EvalCase, EvalPlan } from './plan.js';
import type { CallFailure } from './trouble.js';

/** A rate limit is the eval's own doing, and a refused key says nothing about a model. */
export const isCandidatesFault = ({ isFatal, status }: CallFailure): boolean => !isFatal && status !== 429;

function sampleIn({ exchanges: [exchange], trouble }: TrialRun): Sample {
  if (trouble || !exchange?.reply)
    return { failure: trouble?.isRefusal ? 'refusal' : 'error', message: trouble?.message ?? 'no reply' };
  const { steps, finish, isRefusal } = answerOf({ request: exchange.request, reply: exchange.reply });
  return { steps, finish, isRefusal };
}

/** Asks the recorded model and the candidate the same requests, and holds both against the recording. */
export class ModelPairs {
  /** The recorded models that cannot be asked, as when one is retired or its key is missing, and why. */
  readonly unavailable = new Map<string, string>();
  readonly #find: FindDeviations;

  constructor(
    private readonly plan: EvalPlan,
    private readonly live: LiveRunner,
  ) {
    this.#find = deviationFinder(meaningComparer(live.post, plan));
  }

  async ask({ subject, current, reference }: EvalCase): Promise<Pair> {
    const recorded = reference as WholeAnswer;
    const { request } = subject as { request: Request };
    const candidate = sampleIn(await this.live.send(request, isCandidatesFault));
    return pairOf(this.#find, recorded, {
      candidate,
      current: (await this.#askCurrent(current as Request)) ?? recorded,
    });
  }

  /** Undefined if no case compares two models. It may ask both some more, if all trials are done. */
  async verdict(results: Trial[], atOnce: number): Promise<ComparisonVerdict | undefined> {
    const { cases, trials, minConversations } = this.plan;
    const conversations = new Map(cases.map(({ conversation }) => [conversation, {}]));
    const questions = new Map(
      cases.flatMap((of): [string, Question & { of: EvalCase }][] => {
        const asked = of.current && (stepsOf(of.current).at(-1)?.text ?? '');
        const conversation = conversations.get(of.conversation) as object;
        return asked === undefined ? [] : [[of.key, { of, name: of.name, asked, conversation }]];
      }),
    );
    if (!questions.size) return undefined;
    const comparison = new ModelComparison<Question & { of: EvalCase }>();
    const added = new Set<string>();
    for (const result of results) {
      const question = questions.get(result.key);
      if (!question || added.has(`${result.key} ${result.number}`)) continue;
      added.add(`${result.key} ${result.number}`);
      comparison.add(question, result.pair as Pair);
    }
    if (added.size === questions.size * trials)
      await settle(comparison, atOnce, ({ of }) => this.ask(of).catch(() => undefined));
    return comparison.verdict(minConversations);
  }

  /** Undefined if the model cannot be asked. Its recording then stands in, so any difference is the candidate's. */
  async #askCurrent(request: Request): Promise<Sample | undefined> {
    const model = `${request.route}:${modelOf(request)}`;
    if (this.unavailable.has(model)) return undefined;
    const run = await this.live.send(request, ({ status, isBudget }) => status !== 429 && !isBudget);
    const { trouble } = run;
    if (!trouble || trouble.mayPass || trouble.isRefusal) return sampleIn(run);
    if (trouble.isFatal || [403, 404].includes(trouble.status ?? 0)) this.unavailable.set(model, trouble.message);
    return undefined;
  }
}
