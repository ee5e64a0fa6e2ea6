import { createServer, type IncomingMessage, type RequestListener, type Server, type ServerResponse } from 'node:http';
import { LRUCache } from 'lru-cache';
import { asRepriseError } from '../core/error.js';
import type { Log } from '../core/log.js';
import { bedrock } from '../dialects/bedrock/dialect.js';
import { generic } from '../dialects/generic.js';
import type { Take } from '../take/take.js';
import type { Address } from '../transports/address.js';
import { receive } from '../transports/http/body.js';
import { Capacity } from '../transports/http/capacity.js';
import type { Pipeline } from '../transports/http/pipeline.js';
import { refuse, sendRefusal } from '../transports/http/refuse.js';
import { sendError } from '../transports/http/respond.js';
import type { McpGateway } from '../transports/mcp/http/gateway.js';
import type { ReplySink } from '../wire/reply-sink.js';
import { parseAddress } from './address.js';
import type { Capture } from './capture.js';
import { CAPTURE_PATH } from './capture-path.js';
import { answerPreflight, shareWith } from './cors.js';
import { sendGoogleToken } from './google-token.js';
import type { Guard } from './guard.js';
import { acceptHttp2 } from './http2-preface.js';
import { listen } from './listen.js';
import { asRequest, UpgradeAwareRequest, wantsSocket } from './websocket-upgrade.js';

interface ServerSettings {
  pipeline: Pipeline;
  guard: Guard;
  /** With a shared store it may have to wait. */
  takeAt(address: Address, isSocket: boolean): Take | Promise<Take>;
  isReady(): boolean;
  /** Loads what answers under /_reprise/. */
  control(): Promise<RequestListener>;
  metrics(request: IncomingMessage, response: ServerResponse): Promise<void>;
  /** Loads the viewer, which has a guard of its own. */
  viewer(): Promise<{ handle(request: IncomingMessage, response: ServerResponse): Promise<void> }>;
  /** Loads what reads the URLs under /_capture/. */
  capture(): Promise<Capture>;
  /** Loads what answers under /mcp/. */
  mcp(): Promise<McpGateway>;
  /** Puts back what a client left out because it was given our base URL. */
  restore(address: Address, request: IncomingMessage): Address;
  /** True for a route that we add a credential to. */
  hasOwnCredentials(route: string, headers: IncomingMessage['headers']): boolean;
  /** Called for a request that is refused before it reaches a take. That must fail the run, as a miss does. */
  onBadRequest(message: string): void;
  maxConcurrent: number;
  log?: Log;
}

const PROBE = /^\/(?:livez|readyz)(?:\?|$)/;
const VIEWER = /^\/_reprise(?:\/api\/|\/?(?:index\.html|app\.js|app\.css)?(?:\?|$))/;
const CONTROL = /^\/_reprise(?:[/?]|$)/;
const METRICS = /^\/metrics(?:[/?]|$)/;

/** Listens, and hands each request to the pipeline or the control API. */
export class HttpServer {
  readonly #server: Server;
  readonly #capacity: Capacity;
  readonly #closeHttp2: () => void;
  readonly #addresses = new LRUCache<string, Address>({ max: 2000 });
  #control?: Promise<RequestListener>;
  #mcp?: Promise<McpGateway>;

  constructor(private readonly settings: ServerSettings) {
    this.#capacity = new Capacity(settings.maxConcurrent);
    // Longer than clients' idle timeouts, so that we never close a connection just as a client reuses it.
    const options = { requestTimeout: 0, keepAliveTimeout: 120_000, maxHeaderSize: 64 << 10 };
    this.#server = createServer({ ...options, IncomingMessage: UpgradeAwareRequest }, (request, response) => {
      try {
        this.#handle(request, response);
      } catch (error) {
        this.#refuse(response, error);
      }
    });
    this.#server.on('upgrade', asRequest(this.#server));
    this.#closeHttp2 = acceptHttp2(this.#server);
  }

  /** Returns the URL at which this machine reaches it. */
  listen(host: string, port: number): Promise<string> {
    return listen(this.#server, host, port);
  }

  /** Takes a request that came in on another socket. */
  serve(request: IncomingMessage, response: ServerResponse): void {
    this.#server.emit('request', request, response);
  }

  stopListening(): void {
    if (this.#server.listening) this.#server.close();
  }

  closeConnections(): void {
    this.#server.closeAllConnections();
    this.#closeHttp2();
  }

  #handle(request: IncomingMessage, response: ServerResponse): void {
    const { guard } = this.settings;
    const { headers, url = '' } = request;
    const known = this.#addresses.get(url);
    if (!known && this.#answersUnguarded(request, response)) return;
    if (!known && this.#answersItself(request, response)) return;
    const pageOrigin = guard.admitToRoute(headers);
    if (pageOrigin && answerPreflight(request, response)) return;
    if (pageOrigin) shareWith(pageOrigin, response);
    const given = known ?? parseAddress(url, headers);
    if (!known && given.isFixed) this.#addresses.set(url, given);
    const address = this.settings.restore(given, request);
    if (this.settings.hasOwnCredentials(address.route, headers)) guard.authorise(headers);
    this.#serveAt(address, request, response);
  }

  async #serveCaptured(capture: Capture, request: IncomingMessage, response: ServerResponse): Promise<void> {
    this.#serveAt(await capture.addressOf(request), request, response);
  }

  #serveAt(address: Address, request: IncomingMessage, response: ServerResponse): void {
    const take = this.settings.takeAt(address, wantsSocket(request));
    if (take instanceof Promise)
      this.#whenLoaded(take, response, (ready) => this.#serve(ready, address, request, response));
    else this.#serve(take, address, request, response);
  }

  /**
   * Serves what skips the guard. Health probes come from kubelets and load balancers under any Host, and reveal
   * nothing. The viewer has its own guard, and a captured request carries the run's secret.
   */
  #answersUnguarded(request: IncomingMessage, response: ServerResponse): boolean {
    const { url = '' } = request;
    if (PROBE.test(url)) {
      const isHealthy = url.startsWith('/livez') || this.settings.isReady();
      const [status, word, text] = isHealthy ? [200, 'ok', 'ok\n'] : [503, 'failed', 'the store is unavailable\n'];
      response.writeHead(status, { 'content-type': 'text/plain', 'x-reprise': word }).end(text);
    } else if (VIEWER.test(url))
      this.#whenLoaded(this.settings.viewer(), response, (viewer) => viewer.handle(request, response));
    else if (url.startsWith(CAPTURE_PATH))
      this.#whenLoaded(this.settings.capture(), response, (capture) => this.#serveCaptured(capture, request, response));
    else return false;
    return true;
  }

  /** Returns false for a request that is to be proxied. */
  #answersItself(request: IncomingMessage, response: ServerResponse): boolean {
    const { headers, url = '' } = request;
    if (!METRICS.test(url) && !CONTROL.test(url) && headers['metadata-flavor'] !== 'Google') return false;
    this.settings.guard.admit(headers);
    if (METRICS.test(url)) {
      this.settings.guard.authorise(headers);
      this.settings.metrics(request, response).catch((error) => this.#refuse(response, error));
    } else if (CONTROL.test(url)) {
      this.settings.guard.authorise(headers);
      this.#control ??= this.settings.control();
      this.#whenLoaded(this.#control, response, (control) => control(request, response));
    } else sendGoogleToken(url, response);
    return true;
  }

  /** Calls `answer` once `loading` has settled. If either fails, the request is refused. */
  #whenLoaded<T>(loading: Promise<T>, response: ReplySink, answer: (loaded: T) => unknown): void {
    loading.then(answer).catch((error) => this.#refuse(response, error));
  }

  #serve(take: Take, address: Address, request: IncomingMessage, response: ServerResponse): void {
    const { pipeline } = this.settings;
    const { headers, method = 'GET' } = request;
    const { route, rest, prefix } = address;
    const target = { method, route, rest, headers };
    const isSocket = wantsSocket(request);
    const sink =
      (!isSocket && take.keeper?.hold(response, (error) => sendRefusal(response, target, error))) || response;
    const refusal = this.#capacity.admit(response);
    if (refusal) refuse(pipeline.outcomes, take, target, sink, refusal);
    else if (isSocket) {
      this.#whenLoaded(import('../transports/websocket/serve-socket.js'), sink, ({ serveSocket }) =>
        serveSocket(pipeline, take, address, request, response),
      );
    } else if (address.isMcp) {
      this.#mcp ??= this.settings.mcp();
      this.#whenLoaded(this.#mcp, sink, (mcp) => mcp.handle(take, address, request, sink));
    } else {
      receive(request, pipeline.settings.maxBodyBytes, (error, bytes, content) => {
        if (error) refuse(pipeline.outcomes, take, target, sink, error);
        else pipeline.handle(take, { method, route, rest, prefix, headers, bytes, content }, sink);
      });
    }
  }

  #refuse(response: ReplySink, error: unknown): void {
    const { code, message } = asRepriseError(error);
    if (['bad_request', 'store_unavailable', 'overloaded'].includes(code)) this.settings.onBadRequest(message);
    this.settings.log?.warn({ code }, `refused   ${message}`);
    // AWS's SDKs show the message only of an error in their own shape.
    const dialect = response.req.headers['x-amz-date'] ? bedrock : generic;
    if (response.headersSent) response.destroy();
    else sendError(response, dialect, 'failed', code, `Reprise: ${message}`);
  }
}
