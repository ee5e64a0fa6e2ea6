import { isUtf8 } from 'node:buffer';
import type { IncomingHttpHeaders } from 'node:http';
import { Readable } from 'node:stream';
import { messageOf } from '../../core/error.js';
import { decompress } from '../../wire/compression.js';
import { withoutChecksums } from '../../wire/headers.js';
import { Skip, type SourceMessage } from './source.js';

/** The values of `--fill`: a placeholder that the other recorder wrote, such as `<API_KEY>`, and its real value. */
export type Fills = [placeholder: string, value: string][];

export const filled = (text: string, fills: Fills): string =>
  fills.reduce((rest, [placeholder, value]) => rest.replaceAll(placeholder, () => value), text);

/** A short Brotli body can be valid UTF-8, but then has a control character in it. */
const isText = (bytes: Buffer): boolean => isUtf8(bytes) && !bytes.some((byte) => byte < 9);

async function inflated(bytes: Buffer, encoding: string, limit: number): Promise<Buffer | undefined> {
  const stream = decompress(Readable.from([bytes]), encoding);
  if (!stream) return undefined;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    chunks.push(chunk);
    if (size > limit) break;
  }
  return Buffer.concat(chunks);
}

/**
 * Decompresses a message and fills in placeholders. Recorders keep `content-encoding` even if they decompressed the
 * body.
 */
export async function decoded(
  message: SourceMessage,
  limit: number,
  fills: Fills,
): Promise<{ headers: IncomingHttpHeaders; bytes: Buffer }> {
  const headers: IncomingHttpHeaders = {};
  for (const [name, values] of Object.entries(message.headers)) {
    const all = values.map((value) => filled(value, fills));
    headers[name] = name === 'set-cookie' ? all : all.join(name === 'cookie' ? '; ' : ', ');
  }
  let { bytes } = message;
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  const isTextType = /json|^text\//i.test(headers['content-type'] ?? '');
  const encoding = headers['content-encoding'] ?? (isGzip && isTextType ? 'gzip' : '');
  const isUndone = isText(bytes) || (/^(?:x-)?gzip$/i.test(encoding) && !isGzip && !isTextType);
  const plain =
    !encoding || isUndone
      ? bytes
      : await inflated(bytes, encoding, limit).catch((error) => {
          if (!isTextType && !isGzip) return bytes;
          throw new Skip(`a body cannot be decompressed (${messageOf(error)})`);
        });
  if (plain) delete headers['content-encoding'];
  bytes = plain ?? bytes;
  if (bytes.length > limit) throw new Skip('a body is larger than --max-body-mb');
  if (fills.length) {
    const asBytes = fills.map((pair) => pair.map((text) => Buffer.from(text).toString('latin1'))) as Fills;
    bytes = Buffer.from(filled(bytes.toString('latin1'), asBytes), 'latin1');
  }
  const isEdited = (plain && encoding) || !bytes.equals(message.bytes);
  return { headers: isEdited ? withoutChecksums(headers) : headers, bytes };
}
