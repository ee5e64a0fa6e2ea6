// Content as a person reads it. Matching and file names use `textOf`, which only names a block that is not text.
import { isObject, type Json, type JsonObject, labelOf, mapChildren, textAt } from '../core/json.js';
import { isOpaqueKey } from '../core/opaque-keys.js';
import { isEncoded, plural } from '../core/text.js';

const DATA_URL = /^data:([^,;]{0,100})[^,]{0,100};base64,/;
/** Under these keys even a short text in base64's alphabet is a file. */
const DATA_KEY = /^(?:data|bytes|blob|base64|b64_json|images|file_data|audio_data|bytesBase64Encoded)$/;
const ATTACHMENT = /image|audio|video|file|upload|inline|document/i;
/** Fields that say nothing to a reader. */
const UNSAID = /^(?:type|cache_control|providerOptions|providerMetadata)$/;
/** Shorter lists of numbers are shown, as they may be a point or a box. */
const SHORTEST_VECTOR = 32;

export const sizeOfBase64 = (base64: string): string => plural(Buffer.byteLength(base64, 'base64'), 'byte');

/** The type and size of a file that is given in base64. Undefined for any other text. */
function fileIn(text: string, key: string): string | undefined {
  const [head, type] = DATA_URL.exec(text) ?? [];
  if (head) return `${type}, ${sizeOfBase64(text.slice(head.length))}`;
  const isFile = isEncoded(text) || (DATA_KEY.test(key) && text.length > 64 && /^[\w+/-]+={0,2}$/.test(text));
  return isFile ? sizeOfBase64(text) : undefined;
}

const vectorMark = (size: number): string => `[vector of ${plural(size, 'number')}]`;

/** JSON with the size of each file and vector in its place. */
export function withoutBulk(value: Json, key = ''): Json {
  if (Array.isArray(value) && value.length >= SHORTEST_VECTOR && value.every((item) => typeof item === 'number'))
    return vectorMark(value.length);
  if (typeof value !== 'string') return mapChildren(value, (child, own) => withoutBulk(child, own || key));
  // With `encoding_format: "base64"`, a vector is packed as 32-bit floats.
  if (key === 'embedding' && /^[\w+/]{64,}={0,2}$/.test(value))
    return vectorMark(Buffer.byteLength(value, 'base64') / 4);
  const file = fileIn(value, key);
  return file ? `[${file}]` : value;
}

/** Each value in a block that says something, with its nearest key. */
function fieldsOf(value: Json, key: string): [key: string, value: string][] {
  if (value === null || value === '' || UNSAID.test(key) || isOpaqueKey(key)) return [];
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, key));
  if (isObject(value)) return Object.entries(value).flatMap(([name, child]) => fieldsOf(child, name));
  const file = typeof value === 'string' && fileIn(value, key);
  return [file ? ['file', file] : [key, String(value).trimEnd()]];
}

/** An attachment as `[image: image/png, 68 bytes]`. Any other block has a line for each field. */
function blockText(block: JsonObject): string {
  const label = labelOf(block.type ?? Object.keys(block).find((key) => !isOpaqueKey(key)));
  const fields = fieldsOf(block, '');
  if (ATTACHMENT.test(label) && !fields.some(([key]) => /^(?:text|content|data)$/.test(key)))
    return `[${label}: ${fields.map(([, value]) => value).join(', ')}]`;
  return fields.map(([key, value]) => `${key}: ${value}`).join('\n');
}

export function fullTextOf(content: Json | undefined): string {
  if (content === undefined || content === null) return '';
  if (Array.isArray(content)) return content.map(fullTextOf).filter(Boolean).join('\n');
  if (!isObject(content)) return String(content);
  if (content.json !== undefined) return JSON.stringify(content.json);
  // Bedrock wraps a sentence that has citations.
  const inner = content.parts ?? (isObject(content.citationsContent) ? content.citationsContent.content : undefined);
  if (inner) return fullTextOf(inner);
  return textAt(content, 'text') ?? textAt(content, 'refusal') ?? textAt(content, 'transcript') ?? blockText(content);
}
