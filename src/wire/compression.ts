import { pipeline, Readable, Transform } from 'node:stream';
import { lazy } from '../core/lazy.js';

const zlib = lazy<typeof import('node:zlib')>('node:zlib');
const fzstd = lazy<typeof import('fzstd')>('fzstd');

function unzstd(): Transform {
  const decoder = new (fzstd().Decompress)((bytes) => stream.push(Buffer.from(bytes)));
  const feed = (bytes: Uint8Array, isLast: boolean, done: (error?: Error) => void): void => {
    try {
      decoder.push(bytes, isLast);
      done();
    } catch (error) {
      done(error as Error);
    }
  };
  const stream: Transform = new Transform({
    // Small slices, with a turn of the event loop between them, let a reader stop a body that expands without end.
    transform(chunk: Buffer, _, done) {
      const next = (start: number): void =>
        feed(chunk.subarray(start, start + 1024), false, (error) => {
          if (error || stream.destroyed || start + 1024 >= chunk.length) done(error);
          else setImmediate(next, start + 1024);
        });
      next(0);
    },
    flush: (done) => feed(new Uint8Array(), true, done),
  });
  return stream;
}

type Decoder = (head: Buffer) => Transform;

const DECODERS = new Map<string, Decoder>([
  ['gzip', () => zlib().createGunzip()],
  ['x-gzip', () => zlib().createGunzip()],
  // Some senders leave out the zlib wrapper, whose first byte names method 8.
  ['deflate', (head) => ((head.readUInt8() & 0x0f) === 8 ? zlib().createInflate() : zlib().createInflateRaw())],
  ['br', () => zlib().createBrotliDecompress()],
  ['zstd', unzstd],
]);

/** Waits for the first bytes, because a body that is empty may still name an encoding. */
async function* decode(source: Readable, decoder: Decoder): AsyncGenerator<Buffer> {
  const chunks: AsyncIterableIterator<Buffer> = source[Symbol.asyncIterator]();
  const { value: head } = await chunks.next();
  if (!head) return;
  const stream = decoder(head);
  stream.write(head);
  // `pipeline` passes an error of the source on to the decoder's reader.
  yield* pipeline(Readable.from(chunks), stream, () => {});
}

/** The body with its `content-encoding` undone, or undefined if that is one we do not know. */
export function decompress(body: Readable, contentEncoding = ''): Readable | undefined {
  const names = contentEncoding.toLowerCase().split(/\s*,\s*/);
  const decoders = names.filter((name) => name && name !== 'identity').map((name) => DECODERS.get(name));
  if (!decoders.every((decoder) => decoder !== undefined)) return undefined;
  return decoders.reduceRight<Readable>((source, decoder) => Readable.from(decode(source, decoder)), body);
}
