import type { IncomingHttpHeaders } from 'node:http';

export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
export const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;

const HOP_BY_HOP =
  /^(?:connection|proxy-.*|keep-alive|transfer-encoding|upgrade|te|trailer|expect|host|content-length|http2-settings|x-reprise(?:-.*)?)$/;
/** Not `etag`, which a client sends back as it is and does not check against the body. */
const CHECKSUM =
  /^(?:(?:.*-)?content-(?:md5|digest|sha\d+|crc\d+)|(?:repr-)?digest|x-goog-hash|x-amz-crc32|(?:.*-)?checksum(?:-.*)?)$/;

export const withoutHeaders = <T extends IncomingHttpHeaders>(headers: T, names: RegExp): T =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !names.test(name))) as T;

export const isHopByHop = (name: string): boolean => HOP_BY_HOP.test(name);

export const endToEnd = (headers: IncomingHttpHeaders): IncomingHttpHeaders => withoutHeaders(headers, HOP_BY_HOP);

/**
 * For a body that has been edited or decompressed, whose checksum would no longer fit. Returns the same object if it
 * has no checksum.
 */
export const withoutChecksums = <T extends IncomingHttpHeaders>(headers: T): T =>
  Object.keys(headers).some((name) => CHECKSUM.test(name)) ? withoutHeaders(headers, CHECKSUM) : headers;

export const isEventStream = (headers: IncomingHttpHeaders): boolean =>
  /event-stream/.test(String(headers['content-type']));
