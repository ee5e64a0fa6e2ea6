import { randomBytes } from 'node:crypto';

let lastId: bigint | undefined;

/** Ids count up from a random start, so that they give the order of requests that came in one millisecond. */
export function newRecordingId(): string {
  lastId = (lastId ?? randomBytes(8).readBigUInt64BE() >> 1n) + 1n;
  return lastId.toString(16).padStart(16, '0');
}

/** False for the ids of two processes, which say nothing of their order. */
export const isLaterId = (id: string, other: string): boolean => id > other && id.startsWith(other.slice(0, 8));
