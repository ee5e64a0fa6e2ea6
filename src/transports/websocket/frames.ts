import { isUtf8 } from 'node:buffer';
import type { Recording, Reply } from '../../core/exchange.js';
import { numberAt, textAt, tryParse } from '../../core/json.js';
import { renamedIds } from '../../match/same-reply.js';
import type { SocketEnd, SocketMessage } from '../../wire/socket-end.js';

/** A message of the server as it is stored. `kind` is its letter in `channel.kinds`. */
export interface SocketFrame {
  text: string;
  kind: 't' | 'j' | 'b' | 'c';
}

/** Gemini sends its JSON in binary frames, and that is kept readable. */
export function frameOf({ data, isBinary }: SocketMessage): SocketFrame {
  if (!isBinary) return { kind: 't', text: data.toString() };
  if (data[0] === 0x7b && isUtf8(data) && tryParse(data.toString())) return { kind: 'j', text: data.toString() };
  return { kind: 'b', text: JSON.stringify({ base64: data.toString('base64') }) };
}

export const closeFrame = (code: number, reason: string): SocketFrame => ({
  kind: 'c',
  text: JSON.stringify({ code, reason }),
});

export function sendFrame(end: SocketEnd, text: string, kind = 't'): void {
  const data = kind === 'b' || kind === 'c' ? tryParse(text) : undefined;
  if (kind === 'c') end.close(numberAt(data, 'code') ?? 1000, textAt(data, 'reason') ?? '');
  else if (kind === 'b') end.send({ data: Buffer.from(textAt(data, 'base64') ?? '', 'base64'), isBinary: true });
  else end.send({ data: Buffer.from(text), isBinary: kind === 'j' });
}

const withoutQuota = (reply: Reply): Reply => ({
  ...reply,
  frames: reply.frames.filter((frame) => !frame.includes('"rate_limits.updated"')),
});

/** True if a client that had either reply is in the same conversation. */
export function isAlike(a: Reply, b: Reply): boolean {
  if (!a.frames.length || !b.frames.length) return a.frames.length === b.frames.length;
  return a === b || !!renamedIds(withoutQuota(a), withoutQuota(b), true);
}

export const isHandshake = ({ request }: Pick<Recording, 'request'>): boolean => request.form === 'none';
