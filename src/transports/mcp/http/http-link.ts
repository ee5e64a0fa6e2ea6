import type { IncomingHttpHeaders } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { messageOf, RepriseError } from '../../../core/error.js';
import type { LiveReply, UpstreamClient } from '../../../upstream/client.js';
import { isEventStream, withoutHeaders } from '../../../wire/headers.js';
import { asLine } from '../../../wire/lines.js';
import type { Link, LinkEvents, Outgoing } from '../link.js';

export interface Destination {
  upstream: UpstreamClient;
  route: string;
  url: URL;
  token?: string;
  maxBodyBytes: number;
}

/** Where a stream has got to, for resuming it. */
interface Cursor {
  lastId?: string;
  retryMs: number;
}

/** These describe the way from the client to us, and not from us to the server. */
const OURS = /^(?:mcp-session-id|last-event-id|origin|sec-fetch-.*|accept|content-(?:type|encoding))$/;
/** What a server of the older HTTP+SSE transport says to a POST. */
const NOT_STREAMABLE = [400, 404, 405];
const MOST_FAILED_TRIES = 3;
/** Some servers send a stream's headers only with its first event. */
const LISTEN_WAIT_MS = 250;
const EMPTY = Buffer.alloc(0);

const opensStream = ({ status, headers }: LiveReply): boolean => status === 200 && isEventStream(headers);
/** A body that breaks off with nobody listening would end the process. */
const discard = ({ body }: LiveReply): void => void body.on('error', () => {}).resume();
const broken = (why: string): RepriseError => new RepriseError('upstream_failed', why);
const tooLarge = (): RepriseError => broken("The MCP server's reply is larger than --max-body-mb.");

async function* untilBroken(body: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  try {
    yield* body;
  } catch {
    // A broken stream is resumed just as one that was closed.
  }
}

/** A client of an HTTP MCP server: Streamable HTTP in both eras, or HTTP+SSE if that is what the server speaks. */
export class HttpLink implements Link {
  readonly #closed = new AbortController();
  #url: URL;
  #session?: string;
  #headers: IncomingHttpHeaders = {};
  /** Where an HTTP+SSE server takes messages. */
  #postUrl?: URL;
  /** Messages that get no response are accepted one by one, so that nothing overtakes them. */
  #turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly destination: Destination,
    private readonly events: LinkEvents,
  ) {
    this.#url = destination.url;
  }

  send(outgoing: Outgoing): void {
    const { method, isRequest } = outgoing;
    const accepted = this.#turn.then(() => this.#post(outgoing));
    if (!isRequest || method === 'initialize') this.#turn = accepted.catch(() => {});
    accepted.then((reply) => this.#read(outgoing, reply)).catch(outgoing.onFailure);
  }

  end(): void {
    this.events.onClose('The client has ended the session.');
  }

  async close(): Promise<void> {
    await Promise.race([this.#turn, sleep(1000, undefined, { ref: false })]);
    this.#closed.abort();
    if (!this.#session) return;
    const ended = this.#call('DELETE', this.#url, this.#headers, AbortSignal.timeout(1000));
    await ended.then(({ body }) => readText(body)).catch(() => {});
  }

  async #post(outgoing: Outgoing): Promise<LiveReply> {
    const { line, method, headers } = outgoing;
    const post = (): Promise<LiveReply> =>
      this.#call('POST', this.#postUrl ?? this.#url, headers, this.#either(outgoing.signal()), { line });
    const reply = await post();
    if (method === 'initialize' && !this.#postUrl) {
      if (NOT_STREAMABLE.includes(reply.status) && (await this.#openOlder(headers))) {
        discard(reply);
        return post();
      }
      this.#session = reply.headers['mcp-session-id'] as string | undefined;
    }
    // The latest, as a client may renew its token.
    this.#headers = headers;
    if (method === 'notifications/initialized' && reply.status < 300 && !this.#postUrl) await this.#listen();
    return reply;
  }

  async #read(outgoing: Outgoing, reply: LiveReply): Promise<void> {
    const { status, headers } = reply;
    if (status >= 300) {
      // A client would take the server's session id for its own.
      const { 'mcp-session-id': _, ...others } = headers;
      outgoing.onRefusal({ status, headers: others, text: await this.#text(reply) });
      if (status === 404 && this.#session && !outgoing.isAnswered()) this.events.onClose('The session has expired.');
      return;
    }
    if (!outgoing.isRequest || this.#postUrl) return discard(reply);
    outgoing.onOpen(headers);
    if (isEventStream(headers)) await this.#follow(reply, outgoing);
    else outgoing.onMessage(asLine(await this.#text(reply)));
    if (!outgoing.isAnswered()) throw broken('The MCP server ended its reply without a response.');
  }

  /** Reads a stream to its end. A server may drop one at any time, and then expects us back. */
  async #follow(first: LiveReply, outgoing?: Outgoing): Promise<void> {
    const signal = this.#either(outgoing?.signal());
    const cursor: Cursor = { retryMs: 250 };
    const pass = (line: string): void => (outgoing ? outgoing.onMessage(line) : this.#passApart(line));
    for (let reply = first; ; reply = await this.#resume(cursor, outgoing?.headers ?? this.#headers, signal)) {
      await this.#events(reply, cursor, ({ event = 'message', data }) => {
        if (event === 'message' && data) pass(asLine(data));
      });
      if (signal.aborted || (outgoing && (outgoing.isAnswered() || !cursor.lastId))) return;
    }
  }

  /** No request can fail in place of such a message, so the connection does. */
  #passApart(line: string): void {
    try {
      this.events.onMessage(line, true);
    } catch (error) {
      this.events.onClose(messageOf(error));
    }
  }

  async #resume({ lastId, retryMs }: Cursor, headers: IncomingHttpHeaders, signal: AbortSignal): Promise<LiveReply> {
    for (let tries = 1; ; tries++) {
      await sleep(retryMs * tries, undefined, { signal });
      const isLast = tries === MOST_FAILED_TRIES;
      const reply = await this.#call('GET', this.#url, headers, signal, { lastId }).catch((error) => {
        if (isLast) throw error;
      });
      if (!reply) continue;
      if (opensStream(reply)) return reply;
      discard(reply);
      // A 409 comes from a server that has yet to notice that the last stream is gone.
      if (isLast || (reply.status < 500 && reply.status !== 409))
        throw broken(`The MCP server dropped its stream, and did not resume it: status ${reply.status}.`);
    }
  }

  /** Opens the stream for what belongs to no request, if the server has one. Until then it would drop such messages. */
  async #listen(): Promise<void> {
    const opened = this.#call('GET', this.#url, this.#headers, this.#closed.signal);
    const followed = opened.then((reply) => (opensStream(reply) ? this.#follow(reply) : discard(reply)));
    followed.catch(() => {});
    await Promise.race([opened.catch(() => {}), sleep(LISTEN_WAIT_MS, undefined, { ref: false })]);
  }

  /** Returns false if the server does not speak HTTP+SSE either. */
  async #openOlder(headers: IncomingHttpHeaders): Promise<boolean> {
    const reply = await this.#call('GET', this.#url, headers, this.#closed.signal);
    if (!opensStream(reply)) {
      discard(reply);
      return false;
    }
    return new Promise((resolve, reject) => {
      const read = this.#events(reply, { retryMs: 0 }, ({ event = 'message', data }) => {
        if (event === 'message' && data) this.events.onMessage(asLine(data));
        if (event !== 'endpoint') return;
        const url = new URL(data, this.#url);
        if (url.origin !== this.#url.origin)
          return reject(broken('The MCP server named an endpoint on another origin.'));
        this.#postUrl = url;
        resolve(true);
      });
      const ended = (why: string): void => (this.#postUrl ? this.events.onClose(why) : resolve(false));
      read.then(
        () => ended('The MCP server closed its stream.'),
        (error) => ended(messageOf(error)),
      );
    });
  }

  /** Settles when the stream ends, cleanly or not. Rejects with what `onEvent` throws. */
  async #events({ body }: LiveReply, cursor: Cursor, onEvent: (event: EventSourceMessage) => void): Promise<void> {
    const decoder = new TextDecoder();
    let size = 0;
    const parser = createParser({
      onRetry: (ms) => Object.assign(cursor, { retryMs: ms }),
      onEvent(event) {
        size = 0;
        cursor.lastId = event.id ?? cursor.lastId;
        onEvent(event);
      },
    });
    for await (const chunk of untilBroken(body)) {
      size += chunk.length;
      if (size > this.destination.maxBodyBytes) throw tooLarge();
      parser.feed(decoder.decode(chunk, { stream: true }));
    }
  }

  async #text({ body }: LiveReply): Promise<string> {
    let text = '';
    try {
      for await (const piece of body.setEncoding('utf8')) {
        text += piece;
        if (text.length > this.destination.maxBodyBytes) break;
      }
    } catch (error) {
      throw broken(`The MCP server's reply broke off: ${messageOf(error)}.`);
    }
    if (text.length > this.destination.maxBodyBytes) throw tooLarge();
    return text;
  }

  async #call(
    method: string,
    url: URL,
    given: IncomingHttpHeaders,
    signal: AbortSignal,
    { line, lastId, isRedirected }: { line?: string; lastId?: string; isRedirected?: boolean } = {},
  ): Promise<LiveReply> {
    const { upstream, route, token } = this.destination;
    const headers: IncomingHttpHeaders = {
      ...withoutHeaders(given, OURS),
      accept: method === 'GET' ? 'text/event-stream' : 'application/json, text/event-stream',
      ...(line && { 'content-type': 'application/json' }),
      ...(token && { authorization: `Bearer ${token}` }),
      ...(this.#session && { 'mcp-session-id': this.#session }),
      ...(lastId && { 'last-event-id': lastId }),
    };
    const [target, bytes] = [url.pathname + url.search, line ? Buffer.from(line) : EMPTY];
    const reply = await upstream.call({ method, route, rest: '', target, headers, bytes }, signal);
    // Python servers send /mcp on to /mcp/.
    const moved = !isRedirected && [307, 308].includes(reply.status) && new URL(String(reply.headers.location), url);
    if (!moved || moved.origin !== url.origin) return reply;
    discard(reply);
    if (url === this.#url) this.#url = moved;
    return this.#call(method, moved, given, signal, { line, lastId, isRedirected: true });
  }

  #either(signal?: AbortSignal): AbortSignal {
    return signal ? AbortSignal.any([signal, this.#closed.signal]) : this.#closed.signal;
  }
}
