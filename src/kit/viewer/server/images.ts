import { digest } from '../../../core/digest.js';
import { RepriseError } from '../../../core/error.js';
import type { Reply } from '../../../core/exchange.js';
import { isObject, type Json, type JsonObject, textAt } from '../../../core/json.js';
import { Memo } from '../../../core/memo.js';
import type { Said } from '../../../trajectory/turns.js';
import { eventsOf } from '../../../wire/event.js';
import { bodyBytes } from '../../../wire/framer.js';
import type { Image } from '../api.js';
import { partsOf } from './parts.js';
import type { ViewerReply } from './reply.js';

export interface Picture {
  /** The same for the same image. */
  key: string;
  base64?: string;
  /** As its sender named it. */
  type?: string;
  link?: string;
}

/** The types that cannot hold a script, by their first bytes. What a sender calls an image is not trusted. */
const SAFE_TYPES: [string, RegExp][] = [
  ['image/png', /^89504e470d0a1a0a/],
  ['image/jpeg', /^ffd8ff/],
  ['image/gif', /^474946383[79]61/],
  ['image/webp', /^52494646.{8}57454250/],
];
/** Where providers put base64 with no type beside it: Bedrock, Ollama, OpenAI's images, Imagen and uploads. */
const BARE_KEYS = new Set(['bytes', 'images', 'b64_json', 'result', 'bytesBase64Encoded', 'base64']);

function safeTypeOf(base64: string): string | undefined {
  const start = Buffer.from(base64.slice(0, 16), 'base64').toString('hex');
  return SAFE_TYPES.find(([, pattern]) => pattern.test(start))?.[0];
}

const inline = (base64: string, type?: string): Picture[] => [{ key: digest(base64), base64, type }];
const linked = (link: string): Picture[] => [{ key: link, link }];

function inText(text: string, key: string): Picture[] {
  const [head, type] = /^data:(image\/[\w.+-]+)[^,]{0,100};base64,/.exec(text) ?? [];
  if (head) return inline(text.slice(head.length), type);
  if (key === 'image_url') return linked(text);
  return BARE_KEYS.has(key) && safeTypeOf(text) ? inline(text) : [];
}

function inBlock(block: JsonObject, key: string): Picture[] | undefined {
  const first = (...keys: string[]): string | undefined => keys.map((each) => textAt(block, each)).find(Boolean);
  const url = key === 'image_url' ? first('url') : block.type === 'image' && textAt(block, 'source', 'url');
  if (url) return inText(url, 'image_url');
  const type = first('media_type', 'mimeType', 'mime_type');
  if (!type?.startsWith('image/')) return undefined;
  const [data, link] = [first('data', 'blob'), first('fileUri', 'file_uri', 'uri')];
  if (data) return inline(data, type);
  return link ? linked(link) : undefined;
}

function picturesIn(value: Json | undefined, key = ''): Picture[] {
  if (typeof value === 'string') return inText(value, key);
  if (Array.isArray(value)) return value.flatMap((item) => picturesIn(item, key));
  if (!isObject(value)) return [];
  return inBlock(value, key) ?? Object.entries(value).flatMap(([name, child]) => picturesIn(child, name));
}

function inReply(reply: Reply): Picture[] {
  if (reply.framing === 'base64') {
    const type = reply.headers['content-type'];
    return type?.startsWith('image/') ? inline(bodyBytes(reply).toString('base64'), type) : [];
  }
  // A stream's last event repeats what came before it.
  const all = eventsOf(reply).flatMap(({ data }) => picturesIn(data));
  return [...new Map(all.map((picture) => [picture.key, picture])).values()];
}

const known = new Memo<Picture[]>();

export function picturesOf({ request, reply }: Said, parts = partsOf(request)): { sent: Picture[]; answer: Picture[] } {
  const sent: Picture[] = [];
  for (const part of parts) for (const picture of known.get(part, () => picturesIn(part))) sent.push(picture);
  return { sent, answer: inReply(reply) };
}

/** `address` is the query that names the exchange. */
export function imageOf({ key, base64, type, link }: Picture, address: Record<string, string>): Image {
  if (base64 === undefined) return { link };
  const safe = safeTypeOf(base64);
  const url = safe && `api/image?${new URLSearchParams({ ...address, key })}`;
  return { url, type: safe ?? type, bytes: Buffer.byteLength(base64, 'base64') };
}

export function imageAnswer(exchange: Said, key: string): ViewerReply {
  const { sent, answer } = picturesOf(exchange);
  const base64 = [...sent, ...answer].find((picture) => picture.key === key)?.base64 ?? '';
  const type = safeTypeOf(base64);
  if (!type) throw new RepriseError('not_found', 'This exchange has no such PNG, JPEG, GIF or WebP image.');
  // A copy, as a small buffer is a view of a pool that must not pass to another thread.
  return { status: 200, type, body: new Uint8Array(Buffer.from(base64, 'base64')) };
}
