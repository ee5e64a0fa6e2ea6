import { RepriseError } from '../../../core/error.js';
import type { Reply, Request } from '../../../core/exchange.js';
import type { Json } from '../../../core/json.js';
import { type Post, postRequest } from '../../../core/post.js';
import { totalOf } from '../../../core/step.js';
import { clip } from '../../../core/text.js';
import { answerOf } from '../../../dialects/conversation.js';
import type { Run } from '../../../take/run.js';
import type { Pipeline } from '../../../transports/http/pipeline.js';
import type { Call } from '../../../upstream/client.js';
import { eventsOf } from '../../../wire/event.js';
import type { CandidateCalls } from '../candidate/calls.js';
import { ReplyReader, TIMEOUT_MS } from '../candidate/reply-reader.js';
import { answerFault } from '../verdict/sample.js';

/** Sends the calls that no client waits for. They count as live ones, but belong to no take, so none is recorded. */
export class OwnCalls {
  constructor(
    private readonly calls: CandidateCalls,
    private readonly pipeline: Pipeline,
    private readonly run: Run,
    private readonly signal: AbortSignal,
  ) {}

  /** `request` is the redacted form of `call`. */
  async send(call: Call, request: Request): Promise<Reply> {
    const { policy, settings } = this.pipeline;
    const upstream = policy.admit();
    const start = performance.now();
    const late = AbortSignal.timeout(TIMEOUT_MS);
    try {
      const live = await upstream.call(call, AbortSignal.any([this.signal, late]));
      const reader = new ReplyReader(request, live, start);
      for await (const chunk of live.body) {
        reader.push(chunk);
        if (reader.size > settings.maxBodyBytes)
          throw new RepriseError('body_too_large', 'the reply is larger than --max-body-mb');
      }
      const reply = reader.end();
      const { usage } = answerOf({ request, reply });
      settings.meter.series(request, 'forwarded', this.run.redactor).spend(usage);
      this.run.noteTokens(totalOf(usage));
      return reply;
    } catch (error) {
      if (!late.aborted && !this.signal.aborted) throw error;
      throw new RepriseError('upstream_failed', `no answer ${late.aborted ? 'in 5 minutes' : 'when Reprise stopped'}`);
    }
  }

  /** For embeddings and the judge. */
  readonly post: Post = async (route, path, body): Promise<Json> => {
    const request = postRequest(route, path, body);
    const reply = await this.send(this.calls.withOwnKey(request), request);
    const fault = answerFault(request, reply);
    if (fault) throw new RepriseError('upstream_failed', `${clip(route + path, 80)}: ${fault}`);
    return eventsOf(reply)[0]?.data ?? null;
  };
}
