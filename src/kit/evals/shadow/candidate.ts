import { RepriseError } from '../../../core/error.js';
import type { Environment, Reply, Request } from '../../../core/exchange.js';
import { at, isObject, type Json, textAt, without } from '../../../core/json.js';
import { type Post, postRequest } from '../../../core/post.js';
import { splitQuery } from '../../../core/query.js';
import { clip } from '../../../core/text.js';
import { dialectOf, headersToSend } from '../../../dialects/choose.js';
import { StreamWatch } from '../../../dialects/stream-watch.js';
import { CREDENTIAL_FIELDS } from '../../../redact/sources.js';
import type { Incoming } from '../../../transports/http/incoming.js';
import type { Pipeline } from '../../../transports/http/pipeline.js';
import { replyFault } from '../../../transports/http/reply-fault.js';
import type { Call } from '../../../upstream/client.js';
import { keyHeaders } from '../../../upstream/key-headers.js';
import { eventsOf } from '../../../wire/event.js';
import { Framer } from '../../../wire/framer.js';
import { withoutHeaders } from '../../../wire/headers.js';
import { stringifyExactly } from '../../../wire/json-number.js';
import { retarget } from '../answers/retarget.js';

/** These belong to the client's own body. With its idempotency key, a provider would repeat the first answer. */
const OF_ONE_CALL = /^(?:content-(?:encoding|md5|digest)|x-amz-content-sha256|.*idempotency.*)$/;
const TIMEOUT_MS = 300_000;

/** Why a reply is not a whole answer; undefined if it is. */
export function answerFault(request: Request, reply: Reply, endedCleanly = true): string | undefined {
  if (reply.status >= 300) {
    const data = eventsOf(reply)[0]?.data;
    return `status ${reply.status}: ${textAt(data, 'error', 'message') ?? reply.frames.join('')}`;
  }
  const fault = replyFault(reply, StreamWatch.of(request, reply), endedCleanly);
  return fault && reply.framing === 'whole' ? `${fault}: ${reply.frames.join('')}` : fault;
}

/** The Responses and Interactions APIs keep an answer unless they are told not to. */
function unstored(request: Request): Buffer {
  const { body } = request;
  const isKept = at(body, 'store') || dialectOf(request).storesAnswers;
  return Buffer.from(stringifyExactly(isKept && isObject(body) ? { ...body, store: false } : body));
}

/** Calls the candidate model. Its calls count as live ones, but belong to no take, so none is recorded. */
export class CandidateModel {
  constructor(
    private readonly pipeline: Pipeline,
    private readonly env: Environment,
    private readonly signal: AbortSignal,
  ) {}

  /** The client's call, with the model replaced. It goes to the same provider, and so keeps its key. */
  besideClient(incoming: Incoming, request: Request, target: string): Call {
    const [path, query] = splitQuery(incoming.rest);
    const mirror = retarget(
      { ...request, path, body: this.pipeline.reader.parse(incoming.content.joined()) ?? null },
      target,
    );
    const changed = Object.entries(mirror.headers).filter(([name, value]) => value !== request.headers[name]);
    return {
      method: 'POST',
      route: incoming.route,
      rest: mirror.path + (query && `?${query}`),
      headers: { ...withoutHeaders(incoming.headers, OF_ONE_CALL), ...Object.fromEntries(changed) },
      bytes: unstored(mirror),
    };
  }

  /** A call to another provider. `request` is redacted, and the only key is that provider's. */
  elsewhere(request: Request): Call {
    const { route, path, query, body } = request;
    return {
      method: 'POST',
      route,
      rest: path + (query && `?${query}`),
      headers: { ...headersToSend(request), ...keyHeaders(route, this.env) },
      bytes: unstored({ ...request, body: isObject(body) ? without(body, ...CREDENTIAL_FIELDS) : body }),
    };
  }

  async send(call: Call): Promise<Reply> {
    const upstream = this.pipeline.policy.admit();
    const start = performance.now();
    const elapsed = (): number => Math.round(performance.now() - start);
    const late = AbortSignal.timeout(TIMEOUT_MS);
    try {
      const { status, headers, body } = await upstream.call(call, AbortSignal.any([this.signal, late]));
      const framer = new Framer(String(headers['content-type'] ?? ''), call.rest);
      for await (const chunk of body) {
        framer.push(chunk, elapsed());
        if (framer.size > this.pipeline.settings.maxBodyBytes)
          throw new RepriseError('body_too_large', 'the reply is larger than --max-body-mb');
      }
      framer.end(elapsed());
      return { status, headers: {}, ...framer.body() };
    } catch (error) {
      if (!late.aborted && !this.signal.aborted) throw error;
      throw new RepriseError('upstream_failed', `no answer ${late.aborted ? 'in 5 minutes' : 'when Reprise stopped'}`);
    }
  }

  /** For embeddings and the judge. */
  readonly post: Post = async (route, path, body): Promise<Json> => {
    const request = postRequest(route, path, body);
    const reply = await this.send(this.elsewhere(request));
    const fault = answerFault(request, reply);
    if (fault) throw new RepriseError('upstream_failed', `${clip(route + path, 80)}: ${fault}`);
    return eventsOf(reply)[0]?.data ?? null;
  };
}
