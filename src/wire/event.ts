import type { Span } from '../core/edit.js';
import type { Framing, Reply } from '../core/exchange.js';
import { type Json, textAt, tryParse } from '../core/json.js';

/** A parsed frame. The span is where its payload lies in the frame. */
export interface Event extends Span {
  /** The SSE event name, or the AWS event type; `error` for an AWS exception. */
  name?: string;
  payload: string;
  /** Undefined if the payload is not JSON. */
  data?: Json;
}

function sseEvent(frame: string): Event {
  const event: Event = { start: 0, end: 0, payload: '' };
  for (let start = frame[0] === '\ufeff' ? 1 : 0; start < frame.length; ) {
    const next = frame.indexOf('\n', start) + 1 || frame.length + 1;
    const end = frame[next - 2] === '\r' ? next - 2 : next - 1;
    if (frame.startsWith('data:', start)) {
      const from = start + (frame[start + 5] === ' ' ? 6 : 5);
      event.payload += (event.end ? '\n' : '') + frame.slice(from, end);
      event.start ||= from;
      event.end = end;
    } else if (frame.startsWith('event:', start)) event.name = frame.slice(start + 6, end).trim();
    else if (frame.startsWith('error:', start)) event.name = 'error';
    start = next;
  }
  return event;
}

function locate(framing: Framing, frame: string): Event {
  if (framing === 'sse') return sseEvent(frame);
  let start = 0;
  let name: string | undefined;
  if (framing === 'array') start = Math.max(0, frame.indexOf('{'));
  if (framing === 'aws') {
    start = frame.indexOf('\n\n') + 2;
    const head = frame.slice(0, start);
    name = /^:message-type: (?:exception|error)$/m.test(head) ? 'error' : /^:event-type: (.*)$/m.exec(head)?.[1];
  }
  return { name, start, end: frame.length, payload: frame.slice(start) };
}

export function readEvent(framing: Framing, frame: string): Event {
  const event = locate(framing, frame);
  if (framing !== 'base64' && /^\s*[{["]/.test(event.payload) && event.payload !== '[DONE]') {
    event.data = tryParse(event.payload);
  }
  return event;
}

export const isKeepAlive = ({ name, data }: Event): boolean =>
  /^(?:ping|keep-?alive|heartbeat)$/.test(textAt(data, 'type') ?? name ?? '');

const parsed = new WeakMap<string[], Event[]>();

export function eventsOf({ framing, frames }: Pick<Reply, 'framing' | 'frames'>): Event[] {
  let events = parsed.get(frames);
  if (!events) {
    events = frames.map((frame) => readEvent(framing, frame));
    parsed.set(frames, events);
  }
  return events;
}
