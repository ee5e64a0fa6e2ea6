// HAR as browsers, proxies, Polly.JS and `reprise export` write it.
import { at, isObject, type Json, listAt, textAt, tryParse } from '../../core/json.js';
import {
  fromBase64,
  headersOf,
  type RepriseHarFields,
  required,
  Skip,
  type SourceExchange,
  type SourceFile,
  type SourceHeaders,
  type SourceMessage,
  statusOf,
  timeOf,
} from './source.js';

const pairsOf = (list: Json[]): [string, string][] =>
  list.flatMap((pair) =>
    [at(pair, 'value') ?? ''].flat().map((value): [string, string] => [textAt(pair, 'name') ?? '', String(value)]),
  );

function headersIn(message: Json, content: Json | undefined): SourceHeaders {
  const headers = headersOf(pairsOf(listAt(message, 'headers')));
  const type = textAt(content, 'mimeType');
  if (type && type !== 'x-unknown') headers['content-type'] ??= [type];
  // An export may drop the header and keep this list.
  const cookies = pairsOf(listAt(message, 'cookies')).map((pair) => pair.join('='));
  if (cookies.length) headers.cookie ??= cookies;
  return headers;
}

/** Polly keeps a compressed body as a JSON list of its chunks, and before version 6 used hex. */
function bytesOf(content: Json | undefined, text: string): Buffer {
  const encoding = at(content, '_isBinary') ? 'hex' : (textAt(content, 'encoding') ?? textAt(content, '_encoding'));
  if (!encoding || /^utf-?8$/i.test(encoding)) return Buffer.from(text);
  if (encoding !== 'hex' && encoding !== 'base64') throw new Skip("the body's encoding is neither base64 nor hex");
  const chunks = text.startsWith('[') ? listAt(required(tryParse(text), 'whole list of chunks')).map(String) : [text];
  if (encoding === 'hex' && chunks.some((chunk) => chunk.length % 2 || /[^\da-f]/i.test(chunk)))
    throw new Error('it has hex that is not valid');
  return Buffer.concat(chunks.map((chunk) => (encoding === 'hex' ? Buffer.from(chunk, 'hex') : fromBase64(chunk))));
}

function requestOf(request: Json, inexact: string[]): SourceMessage {
  const posted = at(request, 'postData');
  const headers = headersIn(request, posted);
  const [text, fields] = [textAt(posted, 'text'), pairsOf(listAt(posted, 'params'))];
  if (text) return { headers, bytes: bytesOf(posted, text) };
  if (fields.length && /urlencoded/i.test(String(headers['content-type']))) {
    inexact.push("the source kept a form's fields and not its bytes");
    return { headers, bytes: Buffer.from(String(new URLSearchParams(fields))) };
  }
  if (fields.length || Number(at(request, 'bodySize')) > 0 || Number(headers['content-length']) > 0)
    throw new Skip('the source did not keep the body of the request');
  return { headers, bytes: Buffer.alloc(0) };
}

function replyOf(response: Json, method: string, inexact: string[]): SourceMessage {
  const content = at(response, 'content');
  const headers = headersIn(response, content);
  const text = textAt(content, 'text') ?? '';
  const sizes = [at(content, 'size'), at(response, 'bodySize'), headers['content-length']];
  if (!text && method.toUpperCase() !== 'HEAD' && (at(content, '_file') || sizes.some((size) => Number(size) > 0)))
    throw new Skip('the source did not keep the body of the reply. Save the HAR with its content');
  const bytes = bytesOf(content, text);
  const isText = !at(content, 'encoding') && !at(content, '_isBinary');
  const type = headers['content-type']?.[0] ?? '';
  if (isText && text.includes('\ufffd') && !/text|json|xml/i.test(type))
    throw new Skip('the source kept a binary reply as text, which lost some of its bytes');
  // HAR holds text in UTF-8, whatever it was sent in.
  const utf8 = type.replace(/charset=(?!"?utf-?8)[^;]+/i, 'charset=utf-8');
  if (isText && utf8 !== type && (bytes.length > text.length || /utf-?(?:16|32)/i.test(type))) {
    headers['content-type'] = [utf8];
    inexact.push("the source kept a reply's text and not its bytes, so it is served in UTF-8");
  }
  return { headers, bytes };
}

function exchangeOf(entry: Json): SourceExchange {
  const [request, response] = [required(at(entry, 'request'), '"request"'), at(entry, 'response') ?? null];
  const method = required(textAt(request, 'method'), '"method"');
  const status = response === null ? 0 : statusOf(at(response, 'status'));
  if (status <= 0) throw new Skip('the request got no reply');
  if (at(response, '_error')) throw new Skip('the reply broke off');
  const inexact: string[] = [];
  const extras = at(entry, '_reprise');
  return {
    method,
    url: required(textAt(request, 'url'), '"url"'),
    status,
    request: requestOf(request, inexact),
    reply: replyOf(response, method, inexact),
    startedAt: timeOf(textAt(entry, 'startedDateTime')),
    ms: Number(at(entry, 'time')) || 0,
    inexact,
    // Validated later, as part of the recording.
    extras: isObject(extras) ? (extras as unknown as RepriseHarFields) : undefined,
  };
}

export function readHar(document: Json): SourceFile | undefined {
  const items = at(document, 'log', 'entries');
  if (!Array.isArray(items)) return undefined;
  const entries = items.map((item, index) => ({
    number: index + 1,
    method: textAt(item, 'request', 'method'),
    url: textAt(item, 'request', 'url'),
    read: () => exchangeOf(item),
    // HAR leaves sorting to its reader. Our own exports keep their order, which is the order in which repeats replay.
    time: at(item, '_reprise') ? 0 : (timeOf(textAt(item, 'startedDateTime')) ?? 0),
  }));
  const isPolly = textAt(document, 'log', 'creator', 'name') === 'Polly.JS';
  return { format: isPolly ? 'Polly.JS HAR' : 'HAR', entries: entries.sort((a, b) => a.time - b.time) };
}
