import type { Framing, Headers, Reply } from '../../core/exchange.js';

const CONTENT_TYPES: Partial<Record<Framing, string>> = {
  sse: 'text/event-stream; charset=utf-8',
  lines: 'application/x-ndjson',
  aws: 'application/vnd.amazon.eventstream',
};

export const framed = (framing: Framing, frames: string[], status = 200, headers?: Headers): Reply => ({
  status,
  headers: { 'content-type': CONTENT_TYPES[framing] ?? 'application/json', ...headers },
  framing,
  frames,
  times: frames.map(() => 0),
});

export const whole = (body: object, status?: number, headers?: Headers): Reply =>
  framed('whole', [JSON.stringify(body)], status, headers);

export type TypedEvent = { type: string; [field: string]: unknown };

export const sseData = (data: object): string => `data: ${JSON.stringify(data)}\n\n`;
export const sseEvent = (event: TypedEvent): string => `event: ${event.type}\n${sseData(event)}`;
export const SSE_DONE = 'data: [DONE]\n\n';
export const jsonLine = (data: object): string => `${JSON.stringify(data)}\n`;

const awsHead = (type: string): string => `:event-type: ${type}\n:content-type: application/json\n:message-type: event`;
export const awsEvent = (type: string, data: object): string => `${awsHead(type)}\n\n${JSON.stringify(data)}`;
/** InvokeModel's wrapping of a model's own event. */
export const awsChunk = (data: object): string =>
  `${awsHead('chunk')}\n(wrapper): {"bytes":""}\n\n${JSON.stringify(data)}`;
export const awsException = (type: string, message: string): string =>
  `:exception-type: ${type}\n:content-type: application/json\n:message-type: exception\n\n${JSON.stringify({ message })}`;

const LONGEST_DELTA = 20;
const FEWEST_DELTAS = 3;

/** Cuts a text into deltas. Even a short one comes in several, so that a client that does not join them is found out. */
export function deltasOf(text: string): string[] {
  const size = Math.min(LONGEST_DELTA, Math.ceil(text.length / FEWEST_DELTAS));
  const deltas: string[] = [];
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = start + size;
    // Half a surrogate pair is not text to clients in other languages.
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    deltas.push(text.slice(start, end));
  }
  return deltas;
}

const MOST_CHOICES = 128;

/** The index of each choice that a request asks for. */
export const choicesOf = (count: number | undefined): number[] =>
  Array.from({ length: Math.min(MOST_CHOICES, Math.max(1, count ?? 1)) }, (_, index) => index);

export const uuidOf = (hex: string): string => hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
