import { applyEdits } from '../core/edit.js';
import type { Request } from '../core/exchange.js';
import { type Json, mapChildren } from '../core/json.js';
import { Words } from '../core/words.js';
import type { Bindings } from './bindings.js';
import { type Fingerprint, slotsOf } from './fingerprint.js';
import { SHORTEST_QUOTED } from './slots.js';

/** The request with the recorded values for those that rules bound in earlier requests; undefined if it has none. */
export function withRecordedQuotes(print: Fingerprint, bindings: Bindings): Request | undefined {
  const recorded = new Map<string, string>();
  for (const value of bindings.quotable()) {
    const present = bindings.presentOf(value) ?? '';
    if (present.length >= SHORTEST_QUOTED) recorded.set(present, value);
  }
  if (!recorded.size) return undefined;
  for (const { kind, value } of slotsOf(print)) if (kind === 'bound') recorded.delete(value);
  const words = new Words(recorded.keys());
  let hasQuotes = false;
  const inText = (text: string): string => {
    const spans = words.find(text);
    hasQuotes ||= spans.length > 0;
    return applyEdits(
      text,
      spans.map((span) => ({ ...span, text: recorded.get(text.slice(span.start, span.end)) as string })),
    );
  };
  const inValue = (value: Json): Json => (typeof value === 'string' ? inText(value) : mapChildren(value, inValue));
  const { request } = print;
  const quoted = { ...request, path: inText(request.path), query: inText(request.query), body: inValue(request.body) };
  return hasQuotes ? quoted : undefined;
}
