import { isUtf8 } from 'node:buffer';
import { STATUS_CODES } from 'node:http';
import manifest from '../../../package.json' with { type: 'json' };
import { shortHash } from '../../core/digest.js';
import type { Headers, Recording, Redacted, Request } from '../../core/exchange.js';
import { type Json, type JsonObject, textAt } from '../../core/json.js';
import { withoutQuery } from '../../core/query.js';
import type { Redactor } from '../../redact/redactor.js';
import type { Addresses } from '../../upstream/addresses.js';
import { bodyBytes } from '../../wire/framer.js';
import { stringifyExactly } from '../../wire/json-number.js';
import type { RepriseHarFields } from './source.js';

const listed = (pairs: Iterable<[string, string]>): object[] => [...pairs].map(([name, value]) => ({ name, value }));

const message = (headers: Headers, bodySize: number): object => ({
  httpVersion: 'HTTP/1.1',
  cookies: [],
  headers: listed(Object.entries(headers)),
  headersSize: -1,
  bodySize,
});

function partBytes(name: string, part: Json): Buffer[] {
  const [filename, type, base64] = ['filename', 'type', 'base64'].map((key) => textAt(part, key));
  const disposition = `Content-Disposition: form-data; name="${name}"${filename === undefined ? '' : `; filename="${filename}"`}`;
  const text = typeof part === 'string' ? part : (textAt(part, 'fileText') ?? '');
  return [
    Buffer.from(`${disposition}${type ? `\r\nContent-Type: ${type}` : ''}\r\n\r\n`),
    base64 === undefined ? Buffer.from(text) : Buffer.from(base64, 'base64'),
  ];
}

/** A cassette stores a parsed body, so these bytes are equivalent to those that were sent, not identical. */
function posted({ form, body }: Request): { type: string; bytes: Buffer } | undefined {
  if (form === 'none') return undefined;
  if (form === 'json') return { type: 'application/json', bytes: Buffer.from(stringifyExactly(body)) };
  if (form !== 'multipart')
    return { type: 'application/octet-stream', bytes: Buffer.from(body as string, form === 'text' ? 'utf8' : form) };
  const boundary = shortHash(JSON.stringify(body), 32);
  const parts = Object.entries(body as JsonObject).flatMap(([name, value]) =>
    [value].flat().flatMap((part) => [Buffer.from(`--${boundary}\r\n`), ...partBytes(name, part), Buffer.from('\r\n')]),
  );
  const bytes = Buffer.concat([...parts, Buffer.from(`--${boundary}--\r\n`)]);
  return { type: `multipart/form-data; boundary=${boundary}`, bytes };
}

/**
 * HAR defines `encoding` only for a reply. A request gets `_encoding`, as custom fields must begin with an underscore.
 */
const content = (bytes: Buffer, field: 'encoding' | '_encoding'): object =>
  isUtf8(bytes) ? { text: bytes.toString() } : { text: bytes.toString('base64'), [field]: 'base64' };

/**
 * The route's base URL, without credentials. A route from `--hosts` is named after its host. A route with no known
 * upstream gets `https://ROUTE.invalid`.
 */
function baseOf({ route, path }: Request, addresses: Addresses): string {
  const url = addresses.url(route);
  if (/[.:]/.test(route)) return route.endsWith(':80') ? `http://${route.slice(0, -3)}` : `https://${route}`;
  if (!url) return `https://${route.replaceAll('_', '-')}.invalid`;
  const whole = withoutQuery(addresses.path(route, path));
  return url.origin + (whole.endsWith(path) ? whole.slice(0, whole.length - path.length) : '');
}

function entryOf(recording: Redacted<Recording>, base: string): object {
  const { request, reply, world, aliases, origin, acceptedAt, imported } = recording;
  const query = request.query.replace(/[^%&=]+/g, (run) => encodeURIComponent(run));
  const [sent, bytes] = [posted(request), bodyBytes(reply)];
  const [wait = 0, time = 0] = [reply.times[0], reply.times.at(-1)];
  const extras: RepriseHarFields = {
    route: request.route,
    base,
    takeAgeMs: world.now - world.takeStart,
    utcOffset: world.utcOffset,
    folders: world.folders,
    times: reply.times,
    aliases,
    origin,
    acceptedAt,
    imported,
  };
  return {
    startedDateTime: new Date(world.now).toISOString(),
    time,
    request: {
      method: request.method,
      url: `${base}${request.path}${query && `?${query}`}`,
      ...message({ ...request.headers, ...(sent && { 'content-type': sent.type }) }, sent?.bytes.length ?? 0),
      queryString: listed(new URLSearchParams(query)),
      postData: sent && { mimeType: sent.type, ...content(sent.bytes, '_encoding') },
    },
    response: {
      status: reply.status,
      statusText: STATUS_CODES[reply.status] ?? '',
      ...message(reply.headers, bytes.length),
      content: { size: bytes.length, mimeType: reply.headers['content-type'] ?? '', ...content(bytes, 'encoding') },
      redirectURL: reply.headers.location ?? '',
    },
    cache: {},
    timings: { send: 0, wait, receive: time - wait },
    _reprise: extras,
  };
}

/**
 * Yields a HAR 1.2 one entry at a time: each entry repeats its conversation's history, so the whole may not fit in a
 * string. Everything is redacted again, as a secret may have been unknown when it was recorded.
 */
export function* harOf(recordings: readonly Recording[], addresses: Addresses, redactor: Redactor): Generator<string> {
  const creator = JSON.stringify({ name: 'Reprise', version: manifest.version });
  yield `{"log": {"version": "1.2", "creator": ${creator}, "entries": [`;
  for (const [index, recording] of recordings.entries()) {
    const entry = entryOf(redactor.recording(recording), redactor.text(baseOf(recording.request, addresses)));
    yield JSON.stringify(entry, null, 2) + (index < recordings.length - 1 ? ',' : '');
  }
  yield ']}}';
}
