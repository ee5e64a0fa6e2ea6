import { isUtf8 } from 'node:buffer';
import { addTo } from '../core/grouped.js';
import type { Json, JsonObject } from '../core/json.js';

/** Browsers leave a backslash as it is, and other senders escape a quote with one. */
const PARAMETER = /;\s*([\w-]+)\*?=(?:"((?:[^"\\]|\\.)*|[^"]*)"(?=\s*(?:;|$))|([^;]*))/gs;

function readPart(bytes: Buffer): [string, Json] | undefined {
  const headEnd = bytes.indexOf('\r\n\r\n');
  if (headEnd < 0) return undefined;
  const head = bytes.toString('utf8', 0, headEnd);
  const content = bytes.subarray(headEnd + 4);
  const disposition = /(?:^|\n)content-disposition:([^\r]*(?:\r\n[ \t][^\r]*)*)/i.exec(head)?.[1] ?? '';
  const parameters = [...disposition.matchAll(PARAMETER)];
  const [name = 'parts', filename] = ['name', 'filename'].map((wanted) => {
    const match = parameters.find(([, key]) => key?.toLowerCase() === wanted);
    return match?.[2] ?? match?.[3];
  });
  const type = /\ncontent-type:[ \t]*([^\r]*)/i.exec(head)?.[1];
  if (filename === undefined && isUtf8(content) && (!type || /^text\/plain/i.test(type))) {
    return [name, content.toString()];
  }
  const data: JsonObject = isUtf8(content) ? { fileText: content.toString() } : { base64: content.toString('base64') };
  return [name, { ...(filename !== undefined && { filename }), ...(type && { type }), ...data }];
}

/** A multipart body as its parts by name, or undefined if it is malformed. The boundary is not kept. */
export function parseMultipart(bytes: Buffer, contentType: string): JsonObject | undefined {
  const match = /boundary=(?:"([^"]+)"|([^;\s]+))/i.exec(contentType);
  if (!match) return undefined;
  const delimiter = `\r\n--${match[1] ?? match[2]}`;
  const fields = new Map<string, Json[]>();
  const first = bytes.indexOf(delimiter.slice(2));
  if (first < 0) return undefined;
  for (let start = first + delimiter.length - 2; bytes.toString('latin1', start, start + 2) !== '--'; ) {
    const end = bytes.indexOf(delimiter, start);
    const part = end < 0 ? undefined : readPart(bytes.subarray(start, end));
    if (!part) return undefined;
    addTo(fields, ...part);
    start = end + delimiter.length;
  }
  return Object.fromEntries([...fields].map(([name, parts]) => [name, parts.length > 1 ? parts : (parts[0] as Json)]));
}
