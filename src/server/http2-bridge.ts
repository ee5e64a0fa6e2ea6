import type { EventEmitter } from 'node:events';
import { type IncomingMessage, request, type Server } from 'node:http';
import { createServer, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { withoutHeaders } from '../wire/headers.js';

/** Pseudo-headers, and those that HTTP/2 forbids. */
const VERSION_SPECIFIC_HEADERS =
  /^(?::|(?:connection|keep-alive|proxy-connection|transfer-encoding|upgrade|te|expect)$)/;

/** One end of a connection in memory. Unlike Node's `duplexPair`, it tells the other end when it is destroyed. */
class MemorySocket extends Duplex {
  other!: MemorySocket;
  #written?: () => void;

  override _read(): void {
    const written = this.#written;
    this.#written = undefined;
    written?.();
  }

  override _write(chunk: Buffer, _: string, done: () => void): void {
    // The writer may use its buffer again.
    if (this.other.destroyed || this.other.push(Buffer.from(chunk))) done();
    else this.other.#written = done;
  }

  override _final(done: () => void): void {
    this.other.push(null);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.other.push(null);
    this._read();
    done(error);
  }

  destroySoon(): void {
    this.end(() => this.destroy());
  }
}

function connect(server: EventEmitter): MemorySocket {
  const [near, far] = [new MemorySocket(), new MemorySocket()];
  [near.other, far.other] = [far, near];
  server.emit('connection', far);
  return near;
}

/** Resets the stream after flushing what has been written, so that the client gets all bytes up to the break. */
function breakOff(stream: ServerHttp2Stream): void {
  const reset = (): void => void stream.destroy(new Error('The reply broke off.'));
  if (stream.headersSent && stream.writable) stream.write('', () => setImmediate(reset));
  else reset();
}

function relayReply(reply: IncomingMessage, stream: ServerHttp2Stream): void {
  reply.on('error', () => breakOff(stream));
  try {
    stream.respond({ ...withoutHeaders(reply.headers, VERSION_SPECIFIC_HEADERS), ':status': reply.statusCode });
  } catch {
    stream.destroy(new Error('HTTP/2 cannot carry this reply.'));
    return;
  }
  // A status with no body, such as 204, has ended the stream.
  if (stream.writable) reply.pipe(stream);
  else reply.resume();
}

function relay(server: EventEmitter, stream: ServerHttp2Stream, given: IncomingHttpHeaders): void {
  const headers = { ...withoutHeaders(given, VERSION_SPECIFIC_HEADERS), host: given[':authority'] ?? given.host ?? '' };
  if (!stream.endAfterHeaders && !given['content-length']) Object.assign(headers, { 'transfer-encoding': 'chunked' });
  const options = { method: given[':method'], path: given[':path'], headers, maxHeaderSize: 64 << 10 };
  const call = request({ ...options, createConnection: () => connect(server) as unknown as Socket });
  let isAnswered = false;
  call.on('response', (reply) => {
    isAnswered = true;
    relayReply(reply, stream);
  });
  call.on('error', () => isAnswered || breakOff(stream));
  stream.on('close', () => call.destroy());
  stream.pipe(call);
}

/** Hands each HTTP/2 stream to `server` as an HTTP/1 request, so that guards, faults and recording exist once. */
export function bridgeTo(server: EventEmitter & Pick<Server, 'keepAliveTimeout'>): (socket: Socket) => void {
  const http2 = createServer({ maxSessionMemory: 256 }).on('stream', (stream: ServerHttp2Stream, headers) => {
    // A client's reset ends in `close`, which is handled.
    stream.on('error', () => {});
    try {
      if (headers[':method'] === 'CONNECT') stream.respond({ ':status': 405 }, { endStream: true });
      else relay(server, stream, headers);
    } catch {
      breakOff(stream);
    }
  });
  // After a malformed frame Node stops reading, and so never sees the client leave.
  http2.on('session', (session) => {
    let open = 0;
    session.on('stream', (stream) => {
      open++;
      stream.once('close', () => open--);
    });
    session.on('timeout', () => open || session.destroy()).setTimeout(server.keepAliveTimeout);
  });
  return (socket) => {
    // HTTP/1 servers leave a connection half open, which HTTP/2 would never close.
    socket.allowHalfOpen = false;
    http2.emit('connection', socket);
  };
}
