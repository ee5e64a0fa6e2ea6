import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import { type AddressInfo, createServer as createListener, type Server, type Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { asRepriseError, RepriseError, systemCode } from '../../core/error.js';
import type { Environment, Mode } from '../../core/exchange.js';
import { isSameSecret } from '../../core/same-secret.js';
import type { Take } from '../../take/take.js';
import { authorityOf, type Endpoint, endpointOf, isLocal } from '../../upstream/endpoint.js';
import type { Signer } from '../../upstream/signer.js';
import type { Capture } from '../capture.js';
import { NO_TAKE } from '../capture-path.js';
import { admitOtherHost, type HostNotices } from '../host-policy.js';
import { bridgeTo } from '../http2-bridge.js';
import { asRequest, UpgradeAwareRequest, wantsSocket } from '../websocket-upgrade.js';
import { type Authority, createAuthority } from './authority.js';
import { ChildSetup, proxyVariables } from './child-setup.js';
import { OtherHosts } from './other-hosts.js';
import { RedirectedSockets } from './redirected-sockets.js';
import { ESTABLISHED, endWith, splice } from './tunnel-sockets.js';

/** In a CONNECT from preload.cjs: the local port of the redirected socket that the CONNECT is for. */
const CLAIM_HEADER = 'x-reprise-socket';
/** `pooled`: a pool may hand the socket to another take, and preload.cjs will then claim it again with `moved`. */
const REUSE_HEADER = 'x-reprise-reuse';

export interface InterceptSettings {
  capture: Capture;
  allowHost: string[];
  /** The user's own variables. */
  env: Environment;
  signer: Signer;
  /** For calls that belong to no test's take. */
  run: InterceptScope;
  findTake(id: string): Take;
  /** The proxy's own server. */
  serve: RequestListener;
}

interface InterceptScope {
  options: { mode: Mode };
  tally: HostNotices;
}

/** What a connection's CONNECT said. */
interface ConnectClaim {
  /** A take's id, or RUN. */
  user: string;
  origin?: string;
  /**
   * True closes the connection after one call, as a pool could otherwise reuse it for another take without telling us.
   */
  isForOneCall?: boolean;
}

const RUN = 'run';
const LOOPBACK = '127.0.0.1';
const STATUS: Record<string, number> = { upstream_failed: 502, internal: 500, bad_request: 400 };
const CHALLENGE = { 'proxy-authenticate': 'Basic realm="Reprise"' };

const portOf = (server: Server): number => (server.address() as AddressInfo).port;

function urlOf(text: string): URL {
  if (/^https?:/.test(text) && URL.canParse(text)) return new URL(text);
  throw new RepriseError('bad_request', 'A request to the HTTP proxy must name a valid host.');
}

/** The HTTP proxy of `--intercept`. Calls to a route's host go to Reprise's own server, as if sent to its base URL. */
export class Interceptor {
  readonly #secret = randomBytes(18).toString('hex');
  readonly #httpProxy = createServer({
    IncomingMessage: UpgradeAwareRequest,
    requestTimeout: 0,
    keepAliveTimeout: 120_000,
    maxHeaderSize: 64 << 10,
  });
  readonly #redirected = new RedirectedSockets();
  readonly #connections = new WeakMap<Socket, ConnectClaim>();
  /** The claims of redirected sockets that may pass to another take, by the socket's own port. */
  readonly #pooled = new Map<string, ConnectClaim>();
  readonly #sockets = new Set<Socket>();
  readonly #otherHosts: OtherHosts;
  readonly #setup: ChildSetup;
  #ports: number[] = [];

  static async start(settings: InterceptSettings): Promise<Interceptor> {
    const interceptor = new Interceptor(settings, await createAuthority(settings.capture.sites.domains));
    for (const server of interceptor.#servers)
      await once(server.listen({ host: LOOPBACK, port: 0, backlog: 4096 }), 'listening');
    interceptor.#ports = interceptor.#servers.map(portOf);
    return interceptor;
  }

  private constructor(
    private readonly settings: InterceptSettings,
    private readonly authority: Authority,
  ) {
    this.#otherHosts = new OtherHosts(settings.env, settings.signer);
    this.#setup = new ChildSetup(authority.certificate, settings.env);
    for (const server of this.#servers) server.on('connection', (socket) => this.#track(socket));
    this.#httpProxy.on('request', (request, response) => {
      const connection = this.#claimOf(request);
      if (connection?.isForOneCall) response.shouldKeepAlive = false;
      if (connection) this.#serve(connection, request, response);
      else response.writeHead(407, CHALLENGE).end();
    });
    this.#httpProxy.on('upgrade', asRequest(this.#httpProxy));
    this.#httpProxy.on('connect', (request: IncomingMessage, socket: Socket, head: Buffer) => {
      const connection = this.#claimOf(request);
      if (!connection) return endWith(socket, 407, '', CHALLENGE);
      this.#connect(connection, request, socket, head).catch((error) =>
        endWith(socket, ...this.#refusal(connection, error)),
      );
    });
  }

  /** For the command. */
  get variables(): Record<string, string> {
    return { ...this.#setup.variables, ...this.variablesOf(RUN) };
  }

  /** The variables for one test. The user name in the proxy's URL is the id of its take. */
  variablesOf(take: string): Record<string, string> {
    const url = `http://${take}:${this.#secret}@${LOOPBACK}:${this.#ports[0]}`;
    return proxyVariables(url, this.#ports[1] as number);
  }

  async close(): Promise<void> {
    for (const server of this.#servers) server.close();
    for (const socket of this.#sockets) socket.destroy();
    this.#setup.remove();
    await this.#otherHosts.close();
  }

  get #servers(): Server[] {
    return [this.#httpProxy, this.#redirected.server];
  }

  #track(socket: Socket): Socket {
    if (this.#sockets.has(socket)) return socket;
    this.#sockets.add(socket);
    return socket.on('error', () => socket.destroy()).on('close', () => this.#sockets.delete(socket));
  }

  #claimOf({ socket, headers }: IncomingMessage): ConnectClaim | undefined {
    const known = this.#connections.get(socket);
    if (known) return known;
    const credentials = Buffer.from(headers['proxy-authorization']?.replace(/^Basic +/i, '') ?? '', 'base64');
    const [user = '', secret = ''] = credentials.toString().split(':');
    return isSameSecret(secret, this.#secret) ? { user } : undefined;
  }

  #scopeOf({ user }: ConnectClaim): InterceptScope {
    return user === RUN ? this.settings.run : this.settings.findTake(user);
  }

  #admit(connection: ConnectClaim, endpoint: Endpoint): void {
    const { options, tally } = this.#scopeOf(connection);
    admitOtherHost(endpoint, this.settings.allowHost, options.mode === 'replay', tally);
  }

  /** Agents swallow errors, so our own refusal also fails the take. An unreachable host does not. */
  #refusal(connection: ConnectClaim, error: unknown): [status: number, body: string] {
    const { code, message } = asRepriseError(error);
    if (code !== 'upstream_failed' && code !== 'internal') this.#fail(connection, message);
    return [STATUS[code] ?? 403, `Reprise: ${message}`];
  }

  #fail(connection: ConnectClaim, message: string): void {
    try {
      this.#scopeOf(connection).tally.error(message);
    } catch {
      this.settings.run.tally.error(message);
    }
  }

  async #connect(
    { user }: ConnectClaim,
    { url, headers }: IncomingMessage,
    control: Socket,
    head: Buffer,
  ): Promise<void> {
    const endpoint = endpointOf(urlOf(`https://${url}`));
    const claim = headers[CLAIM_HEADER]?.toString();
    const reuse = headers[REUSE_HEADER];
    if (claim && reuse === 'moved') return this.#move(claim, user, control);
    const protocol = isLocal(endpoint.host) ? undefined : this.settings.capture.sites.protocolAt(endpoint);
    const connection = { user, origin: `${protocol}//${authorityOf(endpoint)}`, isForOneCall: !!claim && !reuse };
    if (!protocol) this.#admit(connection, endpoint);
    const secureContext = protocol === 'https:' && (await this.authority.contextFor(endpoint.host));
    // A redirected socket may be a database's, which a web proxy would not carry.
    const mayUseProxy = !claim || [80, 443].includes(endpoint.port);
    const upstream = !protocol && this.#track(await this.#otherHosts.dial(endpoint, mayUseProxy));
    const socket = claim ? await this.#redirected.claim(control.remoteAddress, claim) : control;
    if (claim && reuse) this.#pool(claim, connection, socket);
    if (claim) control.end(ESTABLISHED).resume();
    else control.write(ESTABLISHED);
    if (head.length) socket.unshift(head);
    if (upstream) splice(socket, upstream);
    else if (secureContext) {
      // HTTP/2 only for a client that speaks nothing else.
      this.#decrypt(
        connection,
        new TLSSocket(socket, { isServer: true, secureContext, ALPNProtocols: ['http/1.1', 'h2'] }),
      );
    } else this.#adopt(connection, socket);
  }

  #pool(port: string, connection: ConnectClaim, socket: Socket): void {
    this.#pooled.set(port, connection);
    socket.once('close', () => this.#pooled.get(port) === connection && this.#pooled.delete(port));
  }

  #move(port: string, user: string, control: Socket): void {
    const connection = this.#pooled.get(port);
    if (!connection) throw new RepriseError('upstream_failed', 'This connection has been closed.');
    connection.user = user;
    control.end(ESTABLISHED).resume();
  }

  #decrypt(connection: ConnectClaim, socket: TLSSocket): void {
    const onError = (error: Error): void => {
      if (!/^ERR_SSL_.*ALERT/.test(systemCode(error) ?? '')) return;
      const advice = 'Make it trust the file in SSL_CERT_FILE, or give it a base URL.';
      this.#fail(
        connection,
        `A client of ${new URL(connection.origin as string).host} did not accept this run's certificate. ${advice}`,
      );
    };
    this.#track(socket.on('error', onError)).once('secure', () => {
      if (socket.alpnProtocol !== 'h2') return this.#adopt(connection, socket);
      const streams = createListener((stream) => this.#adopt(connection, stream));
      const accept = bridgeTo(Object.assign(streams, { keepAliveTimeout: this.#httpProxy.keepAliveTimeout }));
      // Only a tls.Server clears this, and HTTP/2 waits for it.
      accept(Object.assign(socket, { secureConnecting: false }));
    });
  }

  #adopt(connection: ConnectClaim, socket: Socket): void {
    this.#connections.set(socket, connection);
    this.#httpProxy.emit('connection', socket);
  }

  /**
   * Rewrites a request for a route to its `/_capture/` path. Returns the URL of any other request, which is left as it
   * is.
   */
  #rewriteUrl(connection: ConnectClaim, request: IncomingMessage): URL | undefined {
    const { capture } = this.settings;
    const { headers, method = 'GET', url: target = '' } = request;
    const url = urlOf(target.startsWith('/') ? `${connection.origin}${target}` : target.replace(/^ws/, 'http'));
    if (isLocal(endpointOf(url).host) || !capture.sites.find(url, method, headers)) {
      this.#admit(connection, endpointOf(url));
      return url;
    }
    request.url = capture.pathOf(connection.user === RUN ? NO_TAKE : this.settings.findTake(connection.user).id, url);
    return undefined;
  }

  async #serve(connection: ConnectClaim, request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      const other = this.#rewriteUrl(connection, request);
      if (other && wantsSocket(request))
        throw new RepriseError('bad_request', `A WebSocket to ${other.host} needs a route, or a CONNECT tunnel.`);
      if (other) await this.#otherHosts.forward(other, request, response);
      else this.settings.serve(request, response);
    } catch (error) {
      if (response.headersSent) return void response.destroy();
      const [status, body] = this.#refusal(connection, error);
      response.writeHead(status, { 'content-type': 'text/plain', 'x-reprise': 'failed' }).end(body);
    }
  }
}
