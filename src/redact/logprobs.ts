import type { Edit } from '../core/edit.js';
import type { Reply } from '../core/exchange.js';
import { isObject, type Json, type JsonObject } from '../core/json.js';
import { readEvent } from '../wire/event.js';

function collect(value: Json | undefined, isInside: boolean, entries: JsonObject[]): void {
  if (isInside && isObject(value) && typeof value.token === 'string') entries.push(value);
  else if (typeof value === 'object' && value !== null) {
    for (const [key, child] of Object.entries(value)) {
      if (key === 'topCandidates' && Array.isArray(child)) child.length = 0;
      collect(child, isInside || /^logprobs/.test(key), entries);
    }
  }
}

/**
 * Log probabilities spell the reply a second time, token by token and byte by byte. The tokens that spell a secret
 * are changed to spell its placeholder; frames without one keep their bytes.
 */
export function redactLogprobs({ framing }: Reply, frames: string[], find: (text: string) => Edit[]): string[] {
  const parsed = frames.map((frame) => {
    const event = readEvent(framing, frame);
    const entries: JsonObject[] = [];
    if (frame.includes('logprobs')) collect(event.data, false, entries);
    return { event, entries };
  });
  const edits = find(parsed.flatMap(({ entries }) => entries.map((entry) => entry.token)).join(''));
  let offset = 0;
  return parsed.map(({ event, entries }, index) => {
    let isChanged = false;
    for (const entry of entries) {
      const [start, token] = [offset, entry.token as string];
      offset += token.length;
      const edit = edits.find((each) => each.start < offset && each.end > start);
      if (!edit) continue;
      const middle = edit.start >= start ? token.slice(0, edit.start - start) + edit.text : '';
      entry.token = middle + token.slice(edit.end - start);
      if (entry.bytes) entry.bytes = [...Buffer.from(entry.token)];
      if (entry.top_logprobs) entry.top_logprobs = [];
      delete entry.tokenId;
      isChanged = true;
    }
    const frame = frames[index] as string;
    return isChanged ? frame.slice(0, event.start) + JSON.stringify(event.data) + frame.slice(event.end) : frame;
  });
}
