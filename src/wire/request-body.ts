import { isUtf8 } from 'node:buffer';
import type { Request } from '../core/exchange.js';
import type { JsonBodyParser } from './json-body.js';
import { parseMultipart } from './multipart.js';

/** `fetch` and `curl -d` label JSON as plain text and as a form unless told otherwise. */
const mayBeJson = (contentType: string): boolean =>
  /^$|json|^text\/plain|^application\/x-www-form-urlencoded/i.test(contentType);

/** A body by value if it parses, and otherwise as its bytes. */
export function readBody(bytes: Buffer, contentType: string, json: JsonBodyParser): Pick<Request, 'form' | 'body'> {
  if (!bytes.length) return { form: 'none', body: null };
  const isMultipart = /^multipart\//i.test(contentType);
  if (isMultipart || mayBeJson(contentType)) {
    const body = isMultipart ? parseMultipart(bytes, contentType) : json.parse(bytes);
    if (body !== undefined) return { form: isMultipart ? 'multipart' : 'json', body };
  }
  return isUtf8(bytes) ? { form: 'text', body: bytes.toString() } : { form: 'base64', body: bytes.toString('base64') };
}
