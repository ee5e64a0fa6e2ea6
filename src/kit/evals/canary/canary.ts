import { randomInt } from 'node:crypto';
import type { Config } from '../../../app/config/resolve.js';
import { asRepriseError, RepriseError } from '../../../core/error.js';
import type { Environment, Reply, Request } from '../../../core/exchange.js';
import { answerOf } from '../../../dialects/conversation.js';
import type { LiveRequest, Pipeline } from '../../../transports/http/pipeline.js';
import type { Call, LiveReply, Upstream } from '../../../upstream/client.js';
import { asksForAnswer } from '../answers/eligibility.js';
import { CandidateCalls, isStored } from '../candidate/calls.js';
import { Conversations } from '../candidate/conversations.js';
import { countReason } from '../candidate/costs.js';
import { ReplyReader, TIMEOUT_MS } from '../candidate/reply-reader.js';
import type { Side } from '../verdict/evidence.js';
import { isFailed, type Sample, sampleOf } from '../verdict/sample.js';
import { faultOf } from './faults.js';
import { type Assignment, Rollout, type RolloutReport } from './rollout.js';
import { WatchedReply } from './watched-reply.js';

const DEFAULT_RATE = 0.05;
const SIDE_HEADER = 'x-reprise-canary';

export interface CanaryReport extends RolloutReport {
  model: string;
  /** The candidate's calls that the current model answered in its place. */
  fallbacks: number;
  /** Requests that the candidate could not have had, by reason. */
  skipped: Record<string, number>;
}

interface Conversation {
  /** Absent if it takes no part in the rollout. */
  assignment?: Assignment;
}

/** One request of a client, on its way to a model. */
interface PendingRequest extends LiveRequest {
  conversation: Conversation;
  upstream: Upstream;
  /** Aborts when the client leaves. */
  signal: AbortSignal;
}

/** Gives a share of the live conversations to a candidate model, until it does significantly worse. */
export class Canary {
  readonly #conversations = new Conversations<Conversation>();
  readonly #skipped = new Map<string, number>();
  readonly #rollout: Rollout;
  readonly #calls: CandidateCalls;
  #fallbacks = 0;

  constructor(
    target: string,
    config: Config,
    private readonly pipeline: Pipeline,
    env: Environment,
  ) {
    if (config.mode !== 'passthrough')
      throw new RepriseError(
        'bad_config',
        "--canary needs --mode passthrough: no cassette may hold a candidate's answer.",
      );
    if (config.shadow)
      throw new RepriseError('bad_config', 'Give --shadow or --canary, not both. The shadow comes first.');
    this.#calls = new CandidateCalls(target, '--canary', config, pipeline, env);
    this.#rollout = new Rollout(config.canaryRate ?? DEFAULT_RATE, (why) =>
      pipeline.settings.log?.error({ canary: target }, `canary ${target} ${why}. The current model has all traffic.`),
    );
    pipeline.divert = (asked, upstream) =>
      asksForAnswer(asked.request) ? { call: (call, signal) => this.#answer(asked, upstream, call, signal) } : upstream;
  }

  report(): CanaryReport {
    const skipped = Object.fromEntries(this.#skipped);
    return { model: this.#calls.target, ...this.#rollout.report(), fallbacks: this.#fallbacks, skipped };
  }

  setRate(rate: number): void {
    const { halt } = this.#rollout;
    if (halt && rate) throw new RepriseError('bad_request', `The canary has ${halt}. To try again, restart the proxy.`);
    this.#rollout.setRate(rate);
  }

  async #answer(asked: LiveRequest, upstream: Upstream, call: Call, signal: AbortSignal): Promise<LiveReply> {
    const mirror = this.#requestFor(asked);
    const conversation = this.#conversations.of(asked.request, () => ({
      assignment: typeof mirror === 'string' ? undefined : this.#rollout.assign(randomInt(2 ** 32) / 2 ** 32),
    }));
    const pending = { ...asked, conversation, upstream, signal };
    const { assignment } = conversation;
    if (typeof mirror === 'string') countReason(this.#skipped, mirror);
    else if (assignment?.side === 'candidate' && this.#rollout.isRunning(assignment)) {
      const reply = await this.#tryCandidate(pending, mirror);
      if (reply) return reply;
      this.pipeline.policy.admit();
      this.#fallbacks++;
    }
    const { watched } = await this.#send(pending, 'current', call, asked.request, signal);
    return watched.relayed({ [SIDE_HEADER]: 'current' });
  }

  #requestFor(asked: LiveRequest): Request | string {
    const mirror = this.#calls.requestFor(asked);
    const isElsewhere = typeof mirror !== 'string' && mirror.route !== asked.request.route;
    // The client could go on from the id of that answer, which the current model's provider does not know.
    return isElsewhere && isStored(asked.request) ? 'another provider would store its answer' : mirror;
  }

  /** Undefined if it has failed while the client has had nothing of it. */
  async #tryCandidate(pending: PendingRequest, mirror: Request): Promise<LiveReply | undefined> {
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), TIMEOUT_MS);
    try {
      const call = this.#calls.toCandidate(pending, mirror);
      const sent = await this.#send(pending, 'candidate', call, mirror, AbortSignal.any([pending.signal, late.signal]));
      await sent.watched.readStart();
      if (!sent.hasFailed()) return sent.watched.relayed({ [SIDE_HEADER]: 'candidate' });
      sent.watched.discard();
    } catch (error) {
      if (pending.signal.aborted) throw error;
    } finally {
      clearTimeout(timer);
    }
    if (pending.signal.aborted)
      throw new RepriseError('upstream_failed', 'The call was given up before it had an answer.');
    return undefined;
  }

  /** Sends the call, and counts what comes of it if it went to the conversation's own model. */
  async #send(
    pending: PendingRequest,
    side: Side,
    call: Call,
    request: Request,
    signal: AbortSignal,
  ): Promise<{ watched: WatchedReply; hasFailed(): boolean }> {
    const { conversation, take } = pending;
    const start = performance.now();
    let hasFailed = false;
    const note = (sample: Sample, reply?: Reply): void => {
      hasFailed = isFailed(sample);
      if (reply && !hasFailed) this.#conversations.noteAnswer(conversation, pending.request, reply);
      const { assignment } = conversation;
      if (assignment?.side !== side) return;
      // A call that the client gave up is no error of the model's, though it may have been slow.
      const fault = hasFailed && pending.signal.aborted ? undefined : faultOf(request, sample);
      const usage = reply && !hasFailed ? answerOf({ request, reply }).usage : undefined;
      this.#rollout.note(assignment, Math.round(performance.now() - start), usage, fault);
    };
    const live = await pending.upstream.call(call, signal).catch((error) => {
      note({ failure: 'error', message: take.redactor.text(asRepriseError(error).message) });
      throw error;
    });
    const reader = new ReplyReader(request, live, start);
    const watched = new WatchedReply(live, reader, this.pipeline.settings.maxBodyBytes, (own, endedCleanly) => {
      const reply = take.redactor.reply(own, request);
      note(sampleOf(request, reply, endedCleanly), reply);
    });
    return { watched, hasFailed: () => hasFailed };
  }
}
