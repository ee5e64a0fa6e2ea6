import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { messageOf, RepriseError } from '../core/error.js';
import { decompress } from '../wire/compression.js';
import { BufferPool, discard } from './buffer-pool.js';

type Done = (error: RepriseError | undefined, bytes: Buffer) => void;
const EMPTY = Buffer.alloc(0);
const pool = new BufferPool();

const tooLarge = (limit: number): RepriseError =>
  new RepriseError(
    'body_too_large',
    `The request body is larger than ${limit / 2 ** 20} MB. Send less, or raise --max-body-mb.`,
  );

/** Callbacks and not promises, because this is on the path of every request. */
function collect(stream: Readable, limit: number, done: Done): void {
  let chunks: Buffer[] | undefined = [];
  let size = 0;
  stream.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size <= limit) chunks?.push(chunk);
    else if (chunks) {
      chunks = undefined;
      done(tooLarge(limit), EMPTY);
    }
  });
  stream.on(
    'end',
    () => chunks && done(undefined, chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks, size)),
  );
}

/**
 * Gives a request's bytes as sent, and after decompression. They are only lent: what needs them after `done` has
 * returned must copy them. If the client leaves first, `done` is never called.
 */
export function receive(
  request: IncomingMessage,
  limit: number,
  done: (error: RepriseError | undefined, bytes: Buffer, content: Buffer) => void,
): void {
  const { 'content-encoding': encoding, 'content-length': length } = request.headers;
  if (Number(length) > limit) {
    done(tooLarge(limit), EMPTY, EMPTY);
    return;
  }
  const lent = encoding ? undefined : pool.take(Number(length));
  if (lent) {
    let size = 0;
    request.on('data', (chunk: Buffer) => {
      size += chunk.copy(lent, size);
      discard(chunk);
    });
    request.on('end', () => {
      const bytes = lent.subarray(0, size);
      done(undefined, bytes, bytes);
      pool.give(lent);
    });
    return;
  }
  collect(request, limit, (error, bytes) => {
    if (error || !encoding || !bytes.length) return done(error, bytes, bytes);
    const refuse = (why: string): void =>
      done(new RepriseError('bad_request', `The request body cannot be decompressed: ${why}.`), EMPTY, EMPTY);
    const stream = decompress(Readable.from([bytes]), encoding);
    if (!stream) return refuse('its content-encoding is none of gzip, deflate, br and zstd');
    stream.on('error', (fault) => refuse(messageOf(fault)));
    collect(stream, limit, (fault, content) => {
      stream.destroy();
      done(fault, bytes, content);
    });
  });
}
