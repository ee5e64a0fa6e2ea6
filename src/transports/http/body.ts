import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { messageOf, RepriseError } from '../../core/error.js';
import { Chunks } from '../../wire/chunks.js';
import { decompress } from '../../wire/compression.js';
import { tooHeavy, tooLong } from './body-weight.js';
import { noRoom, Reservation } from './capacity.js';

type Done = (error: RepriseError | undefined, bytes: Chunks, content: Chunks) => void;

const EMPTY = new Chunks([]);
/** Each has a decoder with a window of its own. Clients use one. */
const MOST_ENCODINGS = 3;

const tooLarge = (size: number, limit: number): RepriseError | undefined =>
  size > limit
    ? new RepriseError(
        'body_too_large',
        `The request body is larger than ${limit / 2 ** 20} MB. Send less, or raise --max-body-mb.`,
      )
    : tooLong(size);

/** Reads one body within the limits. Callbacks and not promises, because this is on the path of every request. */
class Receiver {
  #isOver = false;

  constructor(
    private readonly limit: number,
    private readonly reservation: Reservation | undefined,
    private readonly done: Done,
  ) {}

  collect(stream: Readable, then: (bytes: Chunks) => void, stop?: () => void): void {
    const chunks: Buffer[] = [];
    let size = 0;
    stream.on('data', (chunk: Buffer) => {
      if (this.#isOver) return;
      chunks.push(chunk);
      size += chunk.length;
      const error =
        tooLarge(size, this.limit) ?? (this.reservation?.add(chunk.length) === false ? noRoom() : undefined);
      if (!error) return;
      chunks.length = 0;
      stop?.();
      this.refuse(error);
    });
    stream.on('end', () => {
      if (this.#isOver) return;
      then(new Chunks(chunks.splice(0)));
    });
  }

  unpack(bytes: Chunks, encoding: string): void {
    const refuse = (why: string): void =>
      this.refuse(new RepriseError('bad_request', `The request body cannot be decompressed: ${why}.`));
    const isShallow = encoding.split(',').length <= MOST_ENCODINGS;
    const stream = isShallow && decompress(Readable.from([bytes.joined()]), encoding);
    if (!isShallow) refuse(`it has more than ${MOST_ENCODINGS} encodings`);
    else if (!stream) refuse('its content-encoding is none of gzip, deflate, br and zstd');
    else {
      // The client may leave while its body is still growing.
      this.reservation?.hold();
      stream.on('close', () => this.reservation?.release()).on('error', (fault) => refuse(messageOf(fault)));
      this.collect(
        stream,
        (content) => this.finish(bytes, content),
        () => stream.destroy(),
      );
    }
  }

  finish(bytes: Chunks, content: Chunks): void {
    const error = tooHeavy(content);
    if (error) this.refuse(error);
    else this.done(undefined, bytes, content);
  }

  refuse(error: RepriseError): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.reservation?.empty();
    this.done(error, EMPTY, EMPTY);
  }
}

/** Gives a request's bytes as sent, and after decompression. If the client leaves first, `done` is never called. */
export function receive(request: IncomingMessage, limit: number, done: Done): void {
  const { 'content-encoding': encoding, 'content-length': length = 0 } = request.headers;
  const receiver = new Receiver(limit, Reservation.of(request), done);
  const error = tooLarge(Number(length), limit);
  if (error) receiver.refuse(error);
  else {
    receiver.collect(request, (bytes) =>
      encoding && bytes.length ? receiver.unpack(bytes, encoding) : receiver.finish(bytes, bytes),
    );
  }
}
