import type { Readable } from 'node:stream';
import split from 'split2';

/** Calls `onLine` for each line that is not blank, and then `onEnd`: with an error if one was longer than `limit`. */
export function eachLine(
  input: Readable,
  limit: number,
  onLine: (line: string) => void,
  onEnd: (error?: Error) => void,
): void {
  const lines = input.pipe(split({ maxLength: limit }));
  lines.on('data', (line: string) => line.trim() && onLine(line));
  lines.on('end', onEnd).on('error', onEnd);
  input.on('error', () => onEnd());
}
