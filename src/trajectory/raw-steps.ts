// What no dialect reads as a conversation is one step with the whole body. Its `name` says so.
import { MCP, type Reply, type Request } from '../core/exchange.js';
import { at, type Json, tryParse } from '../core/json.js';
import type { Step } from '../core/step.js';
import { sizeOfBase64, withoutBulk } from '../dialects/full-text.js';
import { subjectOf } from '../dialects/mcp.js';
import { stringifyExactly } from '../wire/json-number.js';

function mcpPayload(message: Json): Json | undefined {
  if (subjectOf(message)) return at(message, 'params', 'arguments') ?? {};
  return at(message, 'params') ?? at(message, 'result');
}

export function rawRequest({ method, form, body }: Request): Step[] {
  if (form === 'none') return [];
  if (form === 'base64') return [{ kind: 'user', name: form, text: `[${sizeOfBase64(body as string)}]` }];
  const given = method === MCP ? mcpPayload(body) : withoutBulk(body);
  if (given === undefined) return [];
  const name = method === MCP ? subjectOf(body) : undefined;
  return [{ kind: name ? 'call' : 'user', name: name ?? form, text: stringifyExactly(given) }];
}

/** A frame stays as it came, unless it has a file or a vector in it. It is JSON, or has some on each line. */
function frameText(frame: string): string {
  const data = tryParse(frame);
  if (data === undefined) return frame.replace(/[[{].*/g, (line) => (tryParse(line) ? frameText(line) : line));
  const short = withoutBulk(data);
  return short === data ? frame : JSON.stringify(short) + frame.slice(frame.trimEnd().length);
}

export function rawReply({ framing, headers, frames }: Reply): Step {
  const text =
    framing === 'base64'
      ? `[${headers['content-type'] ?? 'binary'}, ${sizeOfBase64(frames.join(''))}]`
      : frames.map(frameText).join('');
  return { kind: 'assistant', name: 'body', text };
}
