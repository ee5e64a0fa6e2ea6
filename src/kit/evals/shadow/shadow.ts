import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Config } from '../../../app/config/resolve.js';
import { asRepriseError } from '../../../core/error.js';
import type { Environment, Reply, Request } from '../../../core/exchange.js';
import { sumOf } from '../../../core/sum.js';
import { plural } from '../../../core/text.js';
import { answerOf, stepsOf } from '../../../dialects/conversation.js';
import { StreamWatch } from '../../../dialects/stream-watch.js';
import { chance } from '../../../script/chance.js';
import type { Run } from '../../../take/run.js';
import type { LiveExchange, LiveRequest, Pipeline } from '../../../transports/http/pipeline.js';
import { asksForAnswer } from '../answers/eligibility.js';
import { meaningComparer } from '../answers/meaning.js';
import { routedModel } from '../answers/routed-model.js';
import { CandidateCalls } from '../candidate/calls.js';
import { Conversations } from '../candidate/conversations.js';
import { LEAST_CONVERSATIONS, type Question } from '../verdict/comparison.js';
import { deviationFinder, type FindDeviations } from '../verdict/deviations.js';
import type { Side } from '../verdict/evidence.js';
import { livePair, type Pair, pairOf } from '../verdict/pair.js';
import { isFailed, type Sample, sampleOf, type WholeAnswer } from '../verdict/sample.js';
import { settle } from '../verdict/settle.js';
import { OwnCalls } from './own-calls.js';
import { Score, type ShadowReport } from './score.js';

const AT_ONCE = 4;
const MOST_WAITING = 256;
const MOST_WAITING_BYTES = 64 << 20;

interface MirrorJob extends LiveRequest, Question {
  /** What the client got, redacted. */
  reply: Reply;
  /** The redacted request for the candidate. */
  mirror: Request;
  /** The answer of the current model that further pairs are held against. */
  third?: WholeAnswer;
}

/** Sends a sample of the live conversations to a candidate model too, once the client has its answer, and compares. */
export class Shadow {
  readonly #score = new Score<MirrorJob>();
  readonly #conversations = new Conversations<{ isSampled: boolean }>();
  readonly #stopping = new AbortController();
  readonly #waiting: MirrorJob[] = [];
  readonly #workers = new Set<Promise<void>>();
  readonly #calls: CandidateCalls;
  readonly #own: OwnCalls;
  readonly #find: FindDeviations;

  constructor(
    target: string,
    private readonly config: Config,
    private readonly pipeline: Pipeline,
    run: Run,
    env: Environment,
  ) {
    this.#calls = new CandidateCalls(target, '--shadow', config, pipeline, env);
    this.#own = new OwnCalls(this.#calls, pipeline, run, this.#stopping.signal);
    this.#find = deviationFinder(meaningComparer(this.#own.post, config));
    for (const model of [config.embeddings, config.judge]) this.#calls.checkRoute(model && routedModel(model)?.route);
    pipeline.onLive = (exchange) => this.#offer(exchange);
  }

  /** Waits for the candidate's remaining answers and settles what is in doubt, for at most `graceMs`. */
  async finish(graceMs = 30_000): Promise<void> {
    const { comparison } = this.#score;
    const say = (what: string): void => this.pipeline.settings.log?.info({}, `${what}; Ctrl-C gives up`);
    const left = this.#waiting.length + this.#workers.size;
    if (left) say(`waiting for ${plural(left, 'shadow call')}`);
    const timer = setTimeout(() => this.abort(), graceMs);
    await Promise.all(this.#workers);
    const mayPass = comparison.conversations >= this.#gate.conversations;
    if (this.#gate.share === undefined && mayPass && comparison.doubtful().length) {
      say('asking both models again where only the candidate differed');
      await settle(comparison, AT_ONCE, (job) => this.#furtherPair(job));
    }
    clearTimeout(timer);
  }

  abort(): void {
    for (const _ of this.#waiting.splice(0)) this.#score.skip('Reprise stopped first');
    this.#stopping.abort();
  }

  report(): ShadowReport {
    return this.#score.report(this.#calls.target, this.#gate);
  }

  get #gate(): ShadowReport['gate'] {
    return { share: this.config.shadowGate, conversations: this.config.shadowMin ?? LEAST_CONVERSATIONS };
  }

  #offer(exchange: LiveExchange): void {
    const { take, request } = exchange;
    if (!asksForAnswer(request)) return;
    const { shadowRate = 1, shadowSeed = 0 } = this.config;
    const conversation = this.#conversations.of(request, (n) => ({ isSampled: chance(shadowSeed, n) < shadowRate }));
    const reply = exchange.reply && take.redactor.reply(exchange.reply, request);
    if (reply) this.#conversations.noteAnswer(conversation, request, reply);
    this.#score.seen++;
    if (!conversation.isSampled) return;
    const job = this.#jobFor({ ...exchange, reply }, conversation);
    if (typeof job === 'string') {
      this.#score.skip(job);
      return;
    }
    this.#waiting.push(job);
    if (this.#workers.size >= AT_ONCE) return;
    const worker = this.#work(() => this.#workers.delete(worker));
    this.#workers.add(worker);
  }

  /** A job, or why there is none. The current model's errors are mirrored too, to weigh the candidate's against. */
  #jobFor(exchange: LiveExchange, conversation: object): MirrorJob | string {
    const { take, request, incoming, reply, outcome } = exchange;
    if (this.#stopping.signal.aborted) return 'Reprise stopped first';
    const mirror = this.#calls.requestFor(exchange);
    if (typeof mirror === 'string') return mirror;
    if (!reply || (outcome === 'failed' && !StreamWatch.of(request, reply).isComplete))
      return 'the client got no whole answer to compare with';
    const bytes = sumOf(this.#waiting, (job) => job.incoming.content.length);
    if (this.#waiting.length >= MOST_WAITING || bytes > MOST_WAITING_BYTES)
      return 'the queue was full; lower --shadow-rate';
    const asked = stepsOf(request).at(-1)?.text ?? '';
    return { take, request, incoming, reply, mirror, conversation, asked, name: take.redactor.text(take.cassette) };
  }

  /** `leave` is called in the same turn as the queue is found empty, so that no job is left without a worker. */
  async #work(leave: () => void): Promise<void> {
    await nextTurn();
    for (let job = this.#waiting.shift(); job; job = this.#waiting.shift()) await this.#mirror(job);
    leave();
  }

  async #mirror(job: MirrorJob): Promise<void> {
    const score = this.#score;
    const answered = await this.#ask(job, 'candidate');
    if (!answered) return score.skip('--max-live was used up');
    const samples = { current: sampleOf(job.request, job.reply), candidate: answered.sample };
    if (answered.reply && !isFailed(samples.current) && !isFailed(samples.candidate)) {
      this.#noteCost('current', job.request, job.reply);
      this.#noteCost('candidate', job.mirror, answered.reply);
    }
    try {
      const askAgain = async (): Promise<Sample | undefined> =>
        this.#gate.share === undefined ? (await this.#ask(job, 'current'))?.sample : undefined;
      const { pair, third, differences } = await livePair(this.#find, samples, askAgain);
      score.comparison.add(Object.assign(job, { third }), pair);
      if (isFailed(samples.current)) score.skip('the current model gave no answer to compare with');
      else if (isFailed(samples.candidate)) score.fail(job, samples.candidate.message);
      else score.compared(job, differences);
    } catch (error) {
      score.comparison.unchecked++;
      score.fail(job, job.take.redactor.text(asRepriseError(error).message));
    }
  }

  #noteCost(side: Side, request: Request, reply: Reply): void {
    this.#score[side].add(reply.times.at(-1) ?? 0, answerOf({ request, reply }).usage);
  }

  async #furtherPair(job: MirrorJob): Promise<Pair | undefined> {
    const [current, candidate] = await Promise.all([this.#ask(job, 'current'), this.#ask(job, 'candidate')]);
    if (!current || !candidate || this.#stopping.signal.aborted) return undefined;
    const samples = { current: current.sample, candidate: candidate.sample };
    return pairOf(this.#find, job.third as WholeAnswer, samples).catch(() => undefined);
  }

  /** One more answer, redacted. Undefined if `--max-live` is used up. */
  async #ask(job: MirrorJob, side: Side): Promise<{ sample: Sample; reply?: Reply } | undefined> {
    const { redactor } = job.take;
    const request = side === 'current' ? job.request : job.mirror;
    try {
      const call = side === 'current' ? this.#calls.toCurrent(job) : this.#calls.toCandidate(job, request);
      const reply = redactor.reply(await this.#own.send(call, request), request);
      return { sample: sampleOf(request, reply), reply };
    } catch (error) {
      const { code, message } = asRepriseError(error);
      return code === 'max_live' ? undefined : { sample: { failure: 'error', message: redactor.text(message) } };
    }
  }
}
