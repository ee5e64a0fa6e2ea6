import type { Edit } from '../core/edit.js';
import type { Reply } from '../core/exchange.js';
import { addTo } from '../core/grouped.js';
import { isObject, type Json, type JsonObject } from '../core/json.js';
import { readEvent } from '../wire/event.js';
import type { Path } from '../wire/json-literals.js';
import { placeName } from '../wire/reply-text.js';

interface Token {
  text: string;
  /** Changes the token, and drops whatever else would tell what it was. */
  respell(text: string): void;
}

function entryToken(entry: JsonObject, logprobs: JsonObject): Token {
  return {
    text: entry.token as string,
    respell(text) {
      entry.token = text;
      if (entry.bytes) entry.bytes = [...Buffer.from(text)];
      if (entry.top_logprobs) entry.top_logprobs = [];
      if (logprobs.topCandidates) logprobs.topCandidates = [];
      delete entry.tokenId;
      delete entry.id;
    },
  };
}

/** Text completions list the tokens as strings, and their rivals in a second list. */
function listedToken(tokens: Json[], index: number, { top_logprobs: rivals }: JsonObject): Token {
  return {
    text: tokens[index] as string,
    respell(text) {
      tokens[index] = text;
      if (Array.isArray(rivals)) rivals[index] = {};
    },
  };
}

/** Calls `found` for each chosen token, with the path of its list. */
function eachToken(value: Json | undefined, path: Path, found: (token: Token, list: Path) => void): void {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    const here = [...path, key];
    if (key === 'topCandidates' || key === 'top_logprobs') continue;
    if (!Array.isArray(child) || !here.some((each) => /^logprobs/.test(String(each)))) eachToken(child, here, found);
    else {
      for (const [index, item] of child.entries()) {
        if (typeof item === 'string') found(listedToken(child, index, value as JsonObject), here);
        else if (isObject(item) && typeof item.token === 'string') found(entryToken(item, value as JsonObject), here);
      }
    }
  }
}

/**
 * Log probabilities spell the reply a second time, token by token and byte by byte. The tokens that spell a secret
 * are changed to spell its placeholder; frames without one keep their bytes.
 */
export function redactLogprobs({ framing }: Reply, frames: string[], find: (text: string) => Edit[]): string[] {
  const events = frames.map((frame) => (frame.includes('logprobs') ? readEvent(framing, frame) : undefined));
  const lanes = new Map<string, (Token & { frame: number })[]>();
  for (const [frame, event] of events.entries()) {
    if (!event) continue;
    eachToken(event.data, [], (token, list) => {
      addTo(lanes, placeName(event, list), { ...token, frame });
    });
  }
  const changed = new Set<number>();
  for (const tokens of lanes.values()) {
    const edits = find(tokens.map(({ text }) => text).join(''));
    let end = 0;
    let next = 0;
    for (const { text, respell, frame } of tokens) {
      const start = end;
      end += text.length;
      while (next < edits.length && (edits[next] as Edit).end <= start) next++;
      const edit = edits[next];
      if (!edit || edit.start >= end) continue;
      respell(
        (edit.start >= start ? text.slice(0, edit.start - start) + edit.text : '') + text.slice(edit.end - start),
      );
      changed.add(frame);
    }
  }
  return frames.map((frame, index) => {
    const event = changed.has(index) && events[index];
    return event ? frame.slice(0, event.start) + JSON.stringify(event.data) + frame.slice(event.end) : frame;
  });
}
