// The cassettes of vcrpy, of pydantic-ai's serializer for it, and of Ruby's VCR.
import type { ScalarTag, SchemaOptions } from 'yaml';
import { at, isObject, type Json, textAt } from '../../core/json.js';
import { EXACT_NUMBER, stringifyExactly } from '../../wire/json-number.js';
import {
  fromBase64,
  headersOf,
  required,
  Skip,
  type SourceExchange,
  type SourceFile,
  type SourceHeaders,
  type SourceMessage,
  statusOf,
  timeOf,
} from './source.js';

const plain = (name: string, test: RegExp, resolve: ScalarTag['resolve']): ScalarTag => ({
  tag: `tag:yaml.org,2002:${name}`,
  default: true,
  test,
  resolve,
});
const spelled = (text: string): Json => (String(Number(text)) === text ? Number(text) : EXACT_NUMBER + text);

/**
 * Plain values as PyYAML and Psych write them, which is neither YAML 1.1 nor 1.2: `y` and `1e3` are text. Numbers keep
 * their spelling. Any other tag, such as `!!python/object`, is ignored and its content read as data.
 */
export const VCR_YAML: SchemaOptions = {
  schema: 'failsafe',
  resolveKnownTags: false,
  customTags: [
    plain('null', /^(?:~|null|Null|NULL|)$/, () => null),
    plain('bool', /^(?:[Tt]rue|TRUE|[Ff]alse|FALSE)$/, (text) => /^t/i.test(text)),
    plain('int', /^-?(?:0|[1-9]\d*)$/, spelled),
    plain('float', /^-?(?:0|[1-9]\d*)\.\d+(?:[eE][+-]\d+)?$/, spelled),
    ...['tag:yaml.org,2002:binary', '!binary'].map((tag) => ({ tag, resolve: fromBase64 })),
  ],
};

const PARSED = "the source kept a JSON body's values and not its bytes, and may have made its punctuation ASCII";
const NO_ANTHROPIC_HEADERS =
  "the source dropped Anthropic's headers: anthropic-version is assumed, with no anthropic-beta";

export const textOf = (value: Json): string => String(value ?? '').replace(EXACT_NUMBER, '');

/** Undefined if the body is some other object. */
function bytesOf(body: Json | undefined): Buffer | undefined {
  if (Buffer.isBuffer(body)) return body;
  if (typeof body !== 'object' || body === null) return Buffer.from(textOf(body ?? ''));
  const base64 = textAt(body, 'base64_string');
  if (base64 !== undefined) return fromBase64(base64);
  // `state` is that of a pickled `BytesIO`, which botocore sends.
  const inner = [at(body, 'string'), at(body, 'state', 0)].find((each) => each !== undefined);
  return inner === undefined ? undefined : bytesOf(inner);
}

/** The body of a stored request or reply. It adds to `inexact` if these are not the bytes that were sent. */
export type BodyReader = (message: Json, inexact: Set<string>) => Buffer;

const bodyOf: BodyReader = (message, inexact) => {
  const parsed = at(message, 'parsed_body');
  // For httpx, vcrpy before 6 wrote `content` and `status_code`.
  const stored = at(message, 'body') ?? at(message, 'content');
  const bytes = parsed === undefined ? bytesOf(stored) : undefined;
  if (bytes) return bytes;
  // For aiohttp, vcrpy writes the value of `json=` as it is.
  if (parsed === undefined && !/\bjson\b/i.test(storedHeaders(message)['content-type']?.[0] ?? ''))
    throw new Skip('the source holds an object in place of a body');
  inexact.add(PARSED);
  return Buffer.from(stringifyExactly(parsed === undefined ? (stored as Json) : parsed));
};

function storedHeaders(message: Json): SourceHeaders {
  const stored = at(message, 'headers');
  return headersOf(
    Object.entries(isObject(stored) ? stored : {}).flatMap(([name, values]) =>
      (Array.isArray(values) ? values : [values]).map((value): [string, string] => [name, textOf(value)]),
    ),
  );
}

/** pydantic-ai drops the Date header, but most replies say when they were made. */
function createdAt({ bytes }: SourceMessage): number | undefined {
  const seconds = /"created(?:_at)?": ?(1\d{9})\b/.exec(bytes.toString('latin1'))?.[1];
  return seconds ? Number(seconds) * 1000 : undefined;
}

function exchangeOf(item: Json, readBody: BodyReader): SourceExchange {
  const [asked, answered] = ['request', 'response'].map((key) =>
    required(isObject(at(item, key)) ? at(item, key) : undefined, `"${key}"`),
  ) as [Json, Json];
  const inexact = new Set<string>();
  const messageOf = (stored: Json): SourceMessage => ({
    headers: storedHeaders(stored),
    bytes: readBody(stored, inexact),
  });
  const [request, reply] = [messageOf(asked), messageOf(answered)];
  const url = required(textAt(asked, 'uri'), '"uri"');
  // Anthropic refuses a request without it, so the recorder took it out. Every SDK sends this one.
  if (url.startsWith('https://api.anthropic.com/') && !request.headers['anthropic-version']) {
    request.headers['anthropic-version'] = ['2023-06-01'];
    inexact.add(NO_ANTHROPIC_HEADERS);
  }
  if (![at(answered, 'body'), at(answered, 'content'), at(answered, 'parsed_body')].some((each) => each !== undefined))
    throw new Skip('the source did not keep the body of the reply');
  return {
    method: required(textAt(asked, 'method'), '"method"'),
    url,
    status: statusOf(at(answered, 'status', 'code') ?? at(answered, 'status_code') ?? at(answered, 'status')),
    request,
    reply,
    startedAt: timeOf(reply.headers.date?.[0]) ?? timeOf(textAt(item, 'recorded_at')) ?? createdAt(reply),
    inexact: [...inexact],
  };
}

export const entriesOf = (items: readonly Json[], readBody: BodyReader): SourceFile['entries'] =>
  items.map((item, index) => ({
    number: index + 1,
    method: textAt(item, 'request', 'method'),
    url: textAt(item, 'request', 'uri'),
    read: () => exchangeOf(item, readBody),
  }));

export function readVcr(document: Json): SourceFile | undefined {
  const items = at(document, 'http_interactions') ?? at(document, 'interactions');
  if (!Array.isArray(items)) return undefined;
  // Recorders of other protocols, such as gRPC, have a list of this name too.
  if (items.length && !items.some((item) => at(item, 'request', 'uri') ?? at(item, 'response', 'status')))
    return undefined;
  const isParsed = items.some((item) => at(item, 'request', 'parsed_body') ?? at(item, 'response', 'parsed_body'));
  const python = isParsed ? 'pydantic-ai' : 'vcrpy';
  return { format: at(document, 'http_interactions') ? 'Ruby VCR' : python, entries: entriesOf(items, bodyOf) };
}
