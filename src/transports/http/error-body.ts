/** Far more than an API's error takes. */
const LONGEST_READ = 64 << 10;

interface ErrorBody {
  /** The start of the body, and for any real error all of it. */
  text: string;
  /** The whole body again. It breaks where the upstream's did. */
  body: AsyncIterable<Buffer>;
}

/** Reads an error before it is relayed, as its words decide what the client is told. */
export async function readErrorBody(source: AsyncIterable<Buffer>): Promise<ErrorBody> {
  const iterator = source[Symbol.asyncIterator]();
  const chunks: Buffer[] = [];
  let breakage: { error: unknown } | undefined;
  try {
    for (let size = 0; size < LONGEST_READ; ) {
      const { done, value } = await iterator.next();
      if (done) break;
      chunks.push(value);
      size += value.length;
    }
  } catch (error) {
    breakage = { error };
  }
  async function* body(): AsyncGenerator<Buffer> {
    yield* chunks;
    if (breakage) throw breakage.error;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return { text: Buffer.concat(chunks).toString(), body: body() };
}
