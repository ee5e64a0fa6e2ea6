import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { LRUCache } from 'lru-cache';
import { RepriseError } from '../../../core/error.js';
import { MCP } from '../../../core/exchange.js';
import { at, type Json, textAt } from '../../../core/json.js';
import { splitQuery } from '../../../core/query.js';
import { isRequest, isStateless, methodOf, RPC_ERRORS } from '../../../dialects/mcp.js';
import { closedTake, type Take } from '../../../take/take.js';
import type { UpstreamClient } from '../../../upstream/client.js';
import { asLine } from '../../../wire/lines.js';
import type { ReplySink } from '../../../wire/reply-sink.js';
import type { Address } from '../../address.js';
import { receive } from '../../http/body.js';
import { refuse } from '../../http/refuse.js';
import type { Services } from '../../services.js';
import { keyOf, lineOutlet, rpcError } from '../client-message.js';
import { Connection } from '../connection.js';
import type { Link, LinkEvents } from '../link.js';
import { serverOf } from '../order/mcp-server.js';
import type { Pass, Scripting, SignIn } from '../scripting.js';
import { HttpLink } from './http-link.js';
import { RecordedTools } from './recorded-tools.js';
import { serveStandIn } from './serve-stand-in.js';
import { EventStream, PostOutlet } from './streams.js';

/** The token of a protected server. It throws if there should be one and is none. */
type TokenOf = (route: string) => string | undefined;

interface Session {
  id: string;
  connection: Connection;
  /** For what belongs to no request; under HTTP+SSE, for everything. */
  apart: EventStream;
  /** The latest streams, for resuming. A session has none if it is not of Streamable HTTP. */
  streams?: LRUCache<string, EventStream>;
}

interface GatewayRequest {
  take: Take;
  route: string;
  query: string;
  request: IncomingMessage;
  response: ReplySink;
  pass?: Pass;
}

/** `older` is HTTP+SSE, and `shared` serves all requests that come without a session. */
type SessionKind = 'streamable' | 'older' | 'shared';

const SESSION_PARAMETER = 'reprise-session';
/** The first revision whose clients take an event with no data. */
const PRIMED_SINCE = '2025-11-25';
const MOST_SESSIONS = 10_000;

/** A session stays with the take that opened it, though a hook leads its requests to whichever test is running. */
const sessionKey = ({ route }: GatewayRequest, id: string): string => `${route} ${id}`;

function reject(response: ReplySink, status: number, message: string): void {
  const headers = {
    'content-type': 'application/json',
    'x-reprise': 'failed',
    ...(status === 405 && { allow: 'POST' }),
  };
  response.writeHead(status, headers).end(rpcError('null', RPC_ERRORS.invalid, `Reprise: ${message}`));
}

/** Serves `/mcp/NAME`. Sessions and event ids are our own, so that a recording does not depend on its transport. */
export class McpGateway {
  readonly #sessions = new LRUCache<string, Session>({
    max: MOST_SESSIONS,
    disposeAfter: ({ connection }) => connection.abort(),
  });
  readonly #tools = new Map<string, RecordedTools>();
  #posts = 0;

  constructor(
    private readonly services: Services,
    private readonly scripting: Scripting,
    private readonly tokenOf: TokenOf,
  ) {}

  handle(take: Take, address: Address, request: IncomingMessage, response: ReplySink): void {
    const { route, rest, prefix } = address;
    const gate = this.scripting.signIn(serverOf(take, route));
    if (gate?.serves(address, request, response)) return;
    if (address.wellKnown) reject(response, 404, `No script gives the MCP server ${route} an OAuth flow here.`);
    else if (rest === '/stdio' && request.method === 'POST')
      serveStandIn(this.services, this.scripting, take, route, request, response);
    else if (rest === '/function' && request.method === 'POST') this.#postTool(take, route, request, response);
    // Some clients choose their transport by how the URL ends.
    else if (/^(?:\/(?:mcp|sse))?\/?(?:\?|$)/.test(rest)) this.#serveEndpoint(take, address, request, response, gate);
    else reject(response, 404, `The MCP endpoint is ${prefix}.`);
  }

  #postTool(take: Take, route: string, request: IncomingMessage, response: ReplySink): void {
    const { services } = this;
    const key = `${take.id} ${route}`;
    const answer = (text: string): void => {
      response.writeHead(200, { 'content-type': 'application/json', 'x-reprise': 'ok' }).end(text);
    };
    receive(request, services.settings.maxBodyBytes, (fault, _, content) => {
      try {
        if (fault) throw fault;
        if (take.isClosed) throw closedTake();
        const tools =
          this.#tools.get(key) ??
          new RecordedTools(services, this.scripting, take, route, () => this.#tools.delete(key));
        this.#tools.set(key, tools);
        tools.receive(services.reader.parse(content.joined()), answer);
      } catch (error) {
        refuse(services.outcomes, take, { method: MCP, route, rest: '' }, response, error);
      }
    });
  }

  #serveEndpoint(take: Take, address: Address, request: IncomingMessage, response: ReplySink, gate?: SignIn): void {
    const { route, rest, prefix } = address;
    const pass = gate?.admit(address, request, response);
    if (gate && !pass) return;
    const [, search] = splitQuery(rest);
    const older = search.startsWith(`${SESSION_PARAMETER}=`) && search.slice(SESSION_PARAMETER.length + 1);
    const incoming: GatewayRequest = {
      take,
      route,
      query: search && !older ? `?${search}` : '',
      request,
      response,
      pass,
    };
    const id = older || request.headers['mcp-session-id'];
    const session = id ? this.#sessions.get(sessionKey(incoming, String(id))) : undefined;
    if (id && !session) reject(response, 404, 'This session has ended.');
    else if (request.method === 'POST') this.#post(incoming, session);
    else if (request.method === 'GET' && session?.streams) this.#get(incoming, session);
    else if (request.method === 'GET' && !session && !request.headers['mcp-protocol-version'])
      this.#openOlder(incoming, prefix);
    else if (request.method === 'DELETE' && session) {
      session.connection.abort();
      response.writeHead(200, { 'content-length': 0, 'x-reprise': 'ok' }).end();
    } else reject(response, 405, 'Without a session, this endpoint takes only POST.');
  }

  #post(incoming: GatewayRequest, known?: Session): void {
    const { take, route, request, response } = incoming;
    const { services } = this;
    receive(request, services.settings.maxBodyBytes, (fault, _, content) => {
      try {
        if (fault) throw fault;
        const message = services.reader.parse(content.joined());
        if (incoming.pass?.(message) === false) return;
        const line = asLine(content.joined().toString());
        if (known && !known.streams) this.#acceptOlder(incoming, known, message, line);
        else this.#accept(incoming, known, message, line);
      } catch (error) {
        refuse(services.outcomes, take, { method: MCP, route, rest: '' }, response, error);
      }
    });
  }

  #accept(incoming: GatewayRequest, known: Session | undefined, message: Json | undefined, line: string): void {
    const { request, response } = incoming;
    const isOpening = methodOf(message) === 'initialize' && isRequest(message);
    const version = isOpening ? textAt(message, 'params', 'protocolVersion') : request.headers['mcp-protocol-version'];
    const session = isOpening ? this.#open(incoming, randomUUID(), 'streamable') : (known ?? this.#shared(incoming));
    const { connection } = session;
    const outlet = new PostOutlet(
      response,
      () => newStream(session, (version ?? '') >= PRIMED_SINCE),
      session.streams ? { 'mcp-session-id': session.id } : {},
      isOpening ? () => connection.abort() : undefined,
    );
    // Clients with no session may use the same ids at the same time, under HTTP/2 even on one socket.
    const scope = session.streams ? '' : `${++this.#posts} `;
    connection.receive(message, line, outlet, request.headers, scope);
    if (response.writableEnded || !message || !isStateless(message)) return;
    response.on('close', () => response.writableEnded || connection.cancel(scope + keyOf(at(message, 'id'))));
  }

  /** Under HTTP+SSE, the response goes down the session's one stream. */
  #acceptOlder(
    { request, response }: GatewayRequest,
    { connection, apart }: Session,
    message: Json | undefined,
    line: string,
  ): void {
    const outlet = lineOutlet((each) => apart.push(each));
    connection.receive(message, line, outlet, request.headers);
    response.writeHead(202, { 'content-length': 0 }).end();
  }

  #get({ request, response }: GatewayRequest, { id, apart, streams }: Session): void {
    const [, name, after] = /^(\w+)-(\d+)$/.exec(String(request.headers['last-event-id'])) ?? [];
    const stream = !name || name === 'apart' ? apart : streams?.get(name);
    if (!name && apart.isAttached) reject(response, 409, 'This session has a stream open already.');
    // A 405 is the one refusal that SDKs take without a word.
    else if (!stream?.goesOn(Number(after ?? 0))) reject(response, 405, 'That stream has ended.');
    else stream.attach(response, { 'mcp-session-id': id, 'x-reprise': 'ok' }, after ? Number(after) : undefined);
  }

  #openOlder(incoming: GatewayRequest, prefix: string): void {
    const { id, apart, connection } = this.#open(incoming, randomUUID(), 'older');
    apart.attach(
      incoming.response,
      { 'x-reprise': 'ok' },
      0,
      `event: endpoint\ndata: ${prefix}?${SESSION_PARAMETER}=${id}\n\n`,
    );
    incoming.response.on('close', () => connection.abort());
  }

  /** Requests without a session reach one and the same server, so they share one order of calls. */
  #shared(incoming: GatewayRequest): Session {
    const id = `shared ${incoming.take.id} ${incoming.query}`;
    return this.#sessions.get(sessionKey(incoming, id)) ?? this.#open(incoming, id, 'shared');
  }

  #open(incoming: GatewayRequest, id: string, kind: SessionKind): Session {
    const { take, route, query } = incoming;
    const key = sessionKey(incoming, id);
    const [isResumable, isShared] = [kind === 'streamable', kind === 'shared'];
    const apart = new EventStream(isResumable ? 'apart' : undefined);
    const connection = new Connection(this.services, this.scripting, take, {
      route,
      query,
      isShared,
      sendApart: (line) => isShared || apart.push(line),
      connect: (events, upstream) => this.#connect(route, query, events, upstream),
      onClose: () => {
        apart.end();
        this.#sessions.delete(key);
      },
    });
    const session: Session = {
      id,
      connection,
      apart,
      streams: isResumable ? new LRUCache({ max: 200 }) : undefined,
    };
    this.#sessions.set(key, session);
    return session;
  }

  #connect(route: string, query: string, events: LinkEvents, upstream: UpstreamClient): Link {
    const given = upstream.addresses.url(route);
    if (!given) {
      throw new RepriseError(
        'unknown_route',
        `The MCP server "${route}" has no upstream to go live with. Give it one with --upstream ${route}=URL.`,
      );
    }
    const url = new URL(given);
    url.search = [given.search.slice(1), query.slice(1)].filter(Boolean).join('&');
    const { maxBodyBytes } = this.services.settings;
    return new HttpLink({ upstream, route, url, token: this.tokenOf(route), maxBodyBytes }, events);
  }
}

function newStream({ streams }: Session, mayPrime: boolean): EventStream {
  const name = streams && randomUUID().slice(0, 8);
  const stream = new EventStream(name, !!name && mayPrime);
  if (name) streams.set(name, stream);
  return stream;
}
