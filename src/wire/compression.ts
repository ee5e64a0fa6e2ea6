import { pipeline, type Readable, Transform } from 'node:stream';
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

const DECODERS = new Map<string, () => Transform>([
  ['gzip', () => zlib().createGunzip()],
  ['x-gzip', () => zlib().createGunzip()],
  ['deflate', () => zlib().createInflate()],
  ['br', () => zlib().createBrotliDecompress()],
  ['zstd', unzstd],
]);

/** The body with its `content-encoding` undone, or undefined if that is one we do not know. */
export function decompress(body: Readable, contentEncoding = ''): Readable | undefined {
  const names = contentEncoding.toLowerCase().split(/\s*,\s*/);
  const decoders = names.filter((name) => name && name !== 'identity').map((name) => DECODERS.get(name));
  if (!decoders.every((decoder) => decoder !== undefined)) return undefined;
  // A fault in any stage reaches the reader of the last one.
  return decoders.reduceRight<Readable>((source, decoder) => pipeline(source, decoder(), () => {}), body);
}
