import type { Readable } from 'node:stream';

/** JSON text on one line. A line break in it can only be white space. */
export const asLine = (json: string): string => json.replace(/[\r\n]+/g, ' ').trim();

/**
 * Calls `onLine` for each line that is not blank, and then `onEnd`: with an error if one was longer than `limit`.
 * Only the new chunk is searched, as a line may have many megabytes; and only `\n` ends one, as JSON may hold U+2028.
 */
export function eachLine(
  input: Readable,
  limit: number,
  onLine: (line: string) => void,
  onEnd: (error?: Error) => void,
): void {
  let rest = '';
  let isOver = false;
  const end = (error?: Error): void => {
    if (!isOver) onEnd(error);
    isOver = true;
  };
  const take = (text: string): void => {
    for (let start = 0; !isOver; ) {
      const lineEnd = text.indexOf('\n', start);
      rest += text.slice(start, lineEnd < 0 ? undefined : lineEnd);
      if (rest.length > limit) end(new Error('The line is too long.'));
      if (isOver || lineEnd < 0) return;
      const line = rest.trim();
      rest = '';
      start = lineEnd + 1;
      if (line) onLine(line);
    }
  };
  input.setEncoding('utf8').on('data', take);
  input.on('error', () => end());
  input.on('end', () => {
    take('\n');
    end();
  });
}
