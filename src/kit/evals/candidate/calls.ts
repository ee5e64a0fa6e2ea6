import type { Config } from '../../../app/config/resolve.js';
import { RepriseError } from '../../../core/error.js';
import type { Environment, Request } from '../../../core/exchange.js';
import { at, isObject, without } from '../../../core/json.js';
import { MODE_TABLE } from '../../../core/mode-table.js';
import { splitQuery } from '../../../core/query.js';
import { dialectOf, headersToSend } from '../../../dialects/choose.js';
import { CREDENTIAL_FIELDS } from '../../../redact/sources.js';
import type { LiveRequest, Pipeline } from '../../../transports/http/pipeline.js';
import type { Call } from '../../../upstream/client.js';
import { keyHeaders } from '../../../upstream/key-headers.js';
import { withoutHeaders } from '../../../wire/headers.js';
import { stringifyExactly } from '../../../wire/json-number.js';
import { whyNotTwice } from '../answers/eligibility.js';
import { retarget, splitTarget } from '../answers/retarget.js';

/** These belong to the client's own body. With its idempotency key, a provider would repeat the first answer. */
const OF_ONE_CALL = /^(?:content-(?:encoding|md5|digest)|x-amz-content-sha256|.*idempotency.*)$/;

/** The Responses and Interactions APIs keep an answer unless they are told not to. */
export const isStored = (request: Request): boolean =>
  !!(at(request.body, 'store') ?? dialectOf(request).storesAnswers);

function bytesOf(request: Request, isForClient: boolean): Buffer {
  const { body } = request;
  const isUnwanted = !isForClient && isStored(request) && isObject(body);
  return Buffer.from(stringifyExactly(isUnwanted ? { ...body, store: false } : body));
}

/** Makes the calls with which `--shadow` and `--canary` put a client's request to a candidate model. */
export class CandidateCalls {
  readonly #route?: string;
  readonly #ownRoutes: string[];

  constructor(
    /** `MODEL` or `ROUTE:MODEL`. */
    readonly target: string,
    private readonly flag: '--shadow' | '--canary',
    private readonly config: Config,
    private readonly pipeline: Pipeline,
    private readonly env: Environment,
  ) {
    this.#ownRoutes = Object.keys(config.upstream);
    this.#route = splitTarget(target, this.#ownRoutes).route;
    this.checkRoute(this.#route);
  }

  /** Throws if the route cannot go live. */
  checkRoute(route: string | undefined): void {
    const { live } = this.pipeline.settings;
    if (!route || !live) return;
    live.wayTo(route, '', {});
    if (this.config.routeMode[route] === 'replay')
      throw new RepriseError('bad_config', `${this.flag} needs "${route}" live, but --route-mode sets it to replay.`);
  }

  /** The redacted request for the candidate, or why it cannot have this one. */
  requestFor({ take, request }: LiveRequest): Request | string {
    const route = this.#route ?? request.route;
    if (!MODE_TABLE[take.modeOf(route)].goesLive) return `"${route}" is in replay mode`;
    try {
      return whyNotTwice(request, route !== request.route) ?? retarget(request, this.target, this.#ownRoutes);
    } catch {
      return `"${route}" does not take this request in the ${dialectOf(request).name} dialect`;
    }
  }

  /**
   * `mirror` comes from `requestFor`. An answer for the client may be stored, and needs the request as it was written.
   * Otherwise another provider gets the redacted one.
   */
  toCandidate(asked: LiveRequest, mirror: Request): Call {
    const isForClient = this.flag === '--canary';
    const written = this.#asWritten(asked);
    const retargeted = retarget(written, this.target, this.#ownRoutes);
    if (mirror.route === written.route) return this.#besideClient(asked, retargeted, isForClient);
    return this.withOwnKey(isForClient ? { ...mirror, body: retargeted.body } : mirror, isForClient);
  }

  /** The client's call once more, for a second answer of the current model. */
  toCurrent(asked: LiveRequest): Call {
    return this.#besideClient(asked, this.#asWritten(asked), false);
  }

  /** A call whose only key is that of its route. */
  withOwnKey(request: Request, isForClient = false): Call {
    const { route, path, query, body } = request;
    return {
      method: 'POST',
      route,
      rest: path + (query && `?${query}`),
      headers: { ...headersToSend(request), ...keyHeaders(route, this.env) },
      bytes: bytesOf({ ...request, body: isObject(body) ? without(body, ...CREDENTIAL_FIELDS) : body }, isForClient),
    };
  }

  #asWritten({ incoming, request }: LiveRequest): Request {
    const [path] = splitQuery(incoming.rest);
    return { ...request, path, body: this.pipeline.reader.parse(incoming.content.joined()) ?? null };
  }

  /** It goes to the client's own provider, and so keeps the client's key. */
  #besideClient({ incoming, request }: LiveRequest, sent: Request, isForClient: boolean): Call {
    const [, query] = splitQuery(incoming.rest);
    const changed = Object.entries(sent.headers).filter(([name, value]) => value !== request.headers[name]);
    return {
      method: 'POST',
      route: incoming.route,
      rest: sent.path + (query && `?${query}`),
      headers: { ...withoutHeaders(incoming.headers, OF_ONE_CALL), ...Object.fromEntries(changed) },
      bytes: bytesOf(sent, isForClient),
    };
  }
}
