import { isDeepStrictEqual } from 'node:util';
import { PLACEHOLDER, type Reply } from '../core/exchange.js';
import type { Json } from '../core/json.js';
import { eventsOf } from '../wire/event.js';
import type { Path } from '../wire/json-literals.js';
import { laneName } from '../wire/reply-text.js';

/** Values that a provider makes up anew for each reply, and that a client may quote. */
const ID_KEY = /^(?:id|\w+_id|[a-z]+(?:Use)?Id|signature|thought_?[sS]ignature|encrypted_content)$/;
/** Clocks, counters and padding. */
const NOISE_KEY =
  /^(?:created|\w+_at|createTime|updateTime|\w+_duration|\w+_time|latencyMs|timings|system_fingerprint|obfuscation|p|sequence_number)$/;
/** Below these keys is the model's own data, where an `id` is content. */
const CONTENT_KEY = /^(?:input|args|arguments|data|results?|structuredContent)$/;

interface Essence {
  facts: Set<string>;
  /** Joined deltas, and counts of which only the last is final. */
  totals: Map<string, string>;
  ids: Set<string>;
}

function essenceOf(reply: Reply, isGeneration: boolean): Essence {
  const essence: Essence = { facts: new Set([`${reply.status} ${reply.framing}`]), totals: new Map(), ids: new Set() };
  const isDeltas = reply.framing !== 'whole' && (isGeneration || reply.framing === 'sse');
  const append = (name: string, text: string): void => {
    if (text) essence.totals.set(name, (essence.totals.get(name) ?? '') + text);
  };
  for (const [frame, event] of eventsOf(reply).entries()) {
    const walk = (value: Json, path: Path, isContent: boolean): void => {
      const key = String(path.at(-1));
      if (!isContent && NOISE_KEY.test(key)) return;
      if (typeof value === 'object' && value !== null) {
        const entries = Array.isArray(value) ? value.entries() : Object.entries(value);
        for (const [child, item] of entries)
          walk(item, [...path, child], isContent || (CONTENT_KEY.test(key) && !!path.length));
        return;
      }
      const lane = isDeltas && !isContent && typeof value === 'string' ? laneName(event, path) : undefined;
      if (lane) append(lane, value as string);
      else if (!isContent && ID_KEY.test(key) && typeof value === 'string' && (isGeneration || path.length === 1))
        essence.ids.add(value);
      else if (isDeltas && /usage/i.test(path.join())) essence.totals.set(path.join(), String(value));
      // Tool arguments may repeat, so they are counted; the envelope around a delta repeats with the chunking.
      else if (isContent || !isDeltas) append('content', `${isDeltas ? '' : frame} ${path} ${JSON.stringify(value)}\n`);
      else if (value !== null) essence.facts.add(`${path} ${JSON.stringify(value)}`);
    };
    if (event.data === undefined) append('raw', event.payload);
    else walk(event.data, [], false);
  }
  for (const [name, text] of essence.totals) essence.totals.set(name, text.replace(PLACEHOLDER, 'REDACTED'));
  return essence;
}

/** If two replies differ only in ids, timestamps and chunking: each new id, with the old one. Otherwise undefined. */
export function renamedIds(old: Reply, fresh: Reply, isGeneration: boolean): Map<string, string> | undefined {
  const [a, b] = [essenceOf(old, isGeneration), essenceOf(fresh, isGeneration)];
  if (a.ids.size !== b.ids.size || !isDeepStrictEqual([a.facts, a.totals], [b.facts, b.totals])) return undefined;
  const oldIds = [...a.ids];
  return new Map(
    [...b.ids].map((id, index): [string, string] => [id, oldIds[index] as string]).filter(([id, was]) => id !== was),
  );
}
