import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Config } from '../../../app/config/resolve.js';
import { asRepriseError, RepriseError } from '../../../core/error.js';
import type { Environment, Reply, Request } from '../../../core/exchange.js';
import { MODE_TABLE } from '../../../core/mode-table.js';
import { sumOf } from '../../../core/sum.js';
import { plural } from '../../../core/text.js';
import { dialectOf } from '../../../dialects/choose.js';
import { answerOf, stepsOf } from '../../../dialects/conversation.js';
import { chance } from '../../../script/chance.js';
import type { LiveExchange, Pipeline } from '../../../transports/http/pipeline.js';
import type { Call } from '../../../upstream/client.js';
import { compareAnswers } from '../answers/compare.js';
import { asksForAnswer, whyNotTwice } from '../answers/eligibility.js';
import { type CompareMeaning, meaningComparer } from '../answers/meaning.js';
import { retarget, splitTarget } from '../answers/retarget.js';
import { routedModel } from '../answers/routed-model.js';
import { answerFault, CandidateModel } from './candidate.js';
import { type Cost, Score, type ShadowReport } from './score.js';

const AT_ONCE = 4;
const MOST_WAITING = 256;
const MOST_WAITING_BYTES = 64 << 20;

interface MirrorJob extends LiveExchange {
  reply: Reply;
  /** The redacted request for the candidate. */
  mirror: Request;
}

const costOf = (request: Request, reply: Reply): Cost => ({
  ...answerOf({ request, reply }).usage,
  ms: reply.times.at(-1) ?? 0,
});

/** Sends a sample of the live generations to a candidate model too, once the client has its answer, and compares. */
export class Shadow {
  readonly #score = new Score();
  readonly #stopping = new AbortController();
  readonly #waiting: MirrorJob[] = [];
  readonly #workers = new Set<Promise<void>>();
  readonly #candidate: CandidateModel;
  readonly #route?: string;
  readonly #meaning?: CompareMeaning;

  constructor(
    private readonly target: string,
    private readonly config: Config,
    private readonly pipeline: Pipeline,
    env: Environment,
  ) {
    this.#route = splitTarget(target, Object.keys(config.upstream)).route;
    this.#candidate = new CandidateModel(pipeline, env, this.#stopping.signal);
    this.#meaning = meaningComparer(this.#candidate.post, config);
    const helpers = this.#meaning ? [config.embeddings, config.judge] : [];
    for (const route of [this.#route, ...helpers.map((model) => model && routedModel(model)?.route)]) {
      if (!route || !pipeline.settings.live) continue;
      pipeline.settings.live.wayTo(route, '', {});
      if (config.routeMode[route] === 'replay')
        throw new RepriseError('bad_config', `--shadow needs "${route}" live, but --route-mode sets it to replay.`);
    }
    pipeline.onLive = (exchange) => this.#offer(exchange);
  }

  /** Waits for the candidate's remaining answers, for at most `graceMs`. */
  async finish(graceMs = 30_000): Promise<void> {
    const left = this.#waiting.length + this.#workers.size;
    if (left) this.pipeline.settings.log?.info({}, `waiting for ${plural(left, 'shadow call')}; Ctrl-C gives them up`);
    const timer = setTimeout(() => this.abort(), graceMs);
    await Promise.all(this.#workers);
    clearTimeout(timer);
  }

  abort(): void {
    for (const _ of this.#waiting.splice(0)) this.#score.skip('Reprise stopped first');
    this.#stopping.abort();
  }

  report(): ShadowReport {
    const { shadowGate = 0.95, shadowMin = 10 } = this.config;
    return this.#score.report(this.target, { share: shadowGate, requests: shadowMin });
  }

  #offer(exchange: LiveExchange): void {
    const { shadowRate = 1, shadowSeed = 0 } = this.config;
    if (!asksForAnswer(exchange.request) || chance(shadowSeed, this.#score.seen++) >= shadowRate) return;
    const job = this.#jobFor(exchange);
    if (typeof job === 'string') {
      this.#score.skip(job);
      return;
    }
    this.#waiting.push(job);
    if (this.#workers.size >= AT_ONCE) return;
    const worker = this.#work(() => this.#workers.delete(worker));
    this.#workers.add(worker);
  }

  /** A job, or why there is none. */
  #jobFor(exchange: LiveExchange): MirrorJob | string {
    const { take, request, reply, outcome } = exchange;
    const route = this.#route ?? request.route;
    if (this.#stopping.signal.aborted) return 'Reprise stopped first';
    if (!MODE_TABLE[take.modeOf(route)].goesLive) return `"${route}" is in replay mode`;
    const hazard = whyNotTwice(request, route !== request.route);
    if (hazard) return hazard;
    if (!reply || answerFault(request, reply, outcome !== 'failed') || !answerOf({ request, reply }).steps.length)
      return 'the client got no whole answer to compare with';
    const bytes = sumOf(this.#waiting, ({ incoming }) => incoming.content.length);
    if (this.#waiting.length >= MOST_WAITING || bytes > MOST_WAITING_BYTES)
      return 'the queue was full; lower --shadow-rate';
    try {
      return { ...exchange, reply, mirror: retarget(request, this.target, Object.keys(this.config.upstream)) };
    } catch {
      return `"${route}" does not take this request in the ${dialectOf(request).name} dialect`;
    }
  }

  /** `leave` is called in the same turn as the queue is found empty, so that no job is left without a worker. */
  async #work(leave: () => void): Promise<void> {
    await nextTurn();
    for (let job = this.#waiting.shift(); job; job = this.#waiting.shift()) await this.#mirror(job);
    leave();
  }

  async #mirror(job: MirrorJob): Promise<void> {
    let reply: Reply | undefined;
    try {
      reply = await this.#candidate.send(this.#callFor(job));
      await this.#compare(job, reply);
    } catch (error) {
      const { code, message } = asRepriseError(error);
      // Only answers in other words need embeddings, so leaving those out would raise the share of equal ones.
      if (code === 'max_live' && !reply) this.#score.skip('--max-live was used up');
      else this.#score.fail(job.take.redactor.text(message));
    }
  }

  #callFor({ incoming, request, mirror }: MirrorJob): Call {
    return mirror.route === request.route
      ? this.#candidate.besideClient(incoming, request, this.target)
      : this.#candidate.elsewhere(mirror);
  }

  async #compare({ take, request, reply, mirror }: MirrorJob, fresh: Reply): Promise<void> {
    const fault = answerFault(mirror, fresh);
    if (fault) throw new RepriseError('upstream_failed', fault);
    const before = answerOf({ request, reply: take.redactor.reply(reply, request) });
    const after = answerOf({ request: mirror, reply: take.redactor.reply(fresh, mirror) });
    // A gateway's login page, or its error under status 200, is not an answer that happens to be empty.
    if (!after.steps.length && !after.finish)
      throw new RepriseError('upstream_failed', `the reply holds no answer: ${fresh.frames.join('')}`);
    this.#score.current.add(costOf(request, reply));
    this.#score.candidate.add(costOf(mirror, fresh));
    const { differences } = await compareAnswers(before.steps, after.steps, {
      meaning: this.#meaning,
      finish: [before.finish, after.finish],
    });
    const cassette = take.redactor.text(take.cassette);
    this.#score.compared({ cassette, asked: stepsOf(request).at(-1)?.text ?? '', differences });
  }
}
