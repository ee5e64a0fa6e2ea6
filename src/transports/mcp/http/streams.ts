import type { OutgoingHttpHeaders } from 'node:http';
import type { Outcome } from '../../../core/exchange.js';
import type { ReplySink } from '../../../wire/reply-sink.js';
import type { Outlet } from '../client-message.js';
import type { Refusal } from '../link.js';

const STREAM_HEADERS = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache', 'x-accel-buffering': 'no' };
/** How many events a stream keeps for a client that is not there, or comes back. */
const MOST_KEPT = 1000;
const RETRY_MS = 100;
/** Clients give up on a silent stream, and the comments by which a server prevents that do not reach them. */
const KEEP_ALIVE_MS = 15_000;

/** A stream of server-sent events that outlives the responses that carry it, so that a client can resume it. */
export class EventStream {
  #response?: ReplySink;
  readonly #kept: string[] = [];
  #count = 0;
  #sent = 0;
  #isOver = false;

  /** Without a `name`, its events have no ids. A client that `isPrimed` understands an event with no data. */
  constructor(
    private readonly name?: string,
    private readonly isPrimed = false,
  ) {}

  get isAttached(): boolean {
    return !!this.#response && !this.#response.destroyed;
  }

  /** Whether anything is left to say after the event with this number. */
  goesOn(after: number): boolean {
    return !this.#isOver || after < this.#count;
  }

  /** `after` is the number of the last event that the client has. */
  attach(response: ReplySink, headers: OutgoingHttpHeaders, after = this.#sent, preamble = ''): void {
    this.#response?.end();
    this.#response = response.writeHead(200, { ...STREAM_HEADERS, ...headers });
    this.#sent = Math.min(after, this.#count);
    const opening = this.isPrimed ? `id: ${this.name}-${this.#sent}\nretry: ${RETRY_MS}\ndata: \n\n` : preamble;
    if (opening) response.write(opening);
    else response.flushHeaders();
    this.#flush();
    if (!this.isAttached) return;
    const timer = setInterval(() => response.writableEnded || response.write(':\n\n'), KEEP_ALIVE_MS).unref();
    response.on('close', () => clearInterval(timer));
  }

  push(line: string): void {
    this.#count++;
    const event = `event: message\n${this.name ? `id: ${this.name}-${this.#count}\n` : ''}data: ${line}\n\n`;
    if (this.#kept.push(event) > MOST_KEPT) this.#kept.shift();
    this.#flush();
  }

  end(): void {
    this.#isOver = true;
    this.#flush();
  }

  #flush(): void {
    if (!this.isAttached) return;
    if (this.#sent < this.#count) this.#response?.write(this.#kept.slice(this.#sent - this.#count).join(''));
    this.#sent = this.#count;
    if (!this.name) this.#kept.length = 0;
    if (!this.#isOver) return;
    this.#response?.end();
    this.#response = undefined;
  }
}

/** Answers one POST: with JSON if there is only a response and the server did the same, and otherwise with a stream. */
export class PostOutlet implements Outlet {
  #status = 200;
  #outcome: Outcome = 'forwarded';
  #stream?: EventStream;
  #isRefused = false;

  constructor(
    private readonly response: ReplySink,
    private readonly openStream: () => EventStream,
    /** Sent with any reply but a refusal. */
    private readonly headers: OutgoingHttpHeaders,
    private readonly onRefusal?: () => void,
  ) {}

  begin(outcome: Outcome, status: number, isStream?: boolean): void {
    [this.#outcome, this.#status] = [outcome, status];
    if (isStream && status === 200) this.#open();
  }

  send(line: string): void {
    this.#open().push(line);
  }

  end(line?: string): void {
    if (this.#isRefused) return;
    if (this.#stream || (!line && this.#status !== 202)) {
      if (line) this.send(line);
      this.#open().end();
      return;
    }
    const body = {
      'content-length': Buffer.byteLength(line ?? ''),
      ...(line && { 'content-type': 'application/json' }),
    };
    this.response.writeHead(this.#status, { ...this.headers, ...body, 'x-reprise': this.#outcome }).end(line);
  }

  refuse({ status, headers, text }: Refusal): void {
    this.#isRefused = true;
    this.response.writeHead(status, { ...headers, 'x-reprise': 'forwarded' }).end(text);
    this.onRefusal?.();
  }

  drop(): void {
    this.#isRefused = true;
    this.response.destroy();
    this.onRefusal?.();
  }

  #open(): EventStream {
    if (!this.#stream) {
      this.#stream = this.openStream();
      this.#stream.attach(this.response, { ...this.headers, 'x-reprise': this.#outcome });
    }
    return this.#stream;
  }
}
