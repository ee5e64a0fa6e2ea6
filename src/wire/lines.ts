import type { Readable } from 'node:stream';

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
    for (const [index, piece] of isOver ? [] : text.split('\n').entries()) {
      const line = index ? rest.trim() : '';
      rest = index ? piece : rest + piece;
      if (line) onLine(line);
      if (rest.length <= limit) continue;
      end(new Error('The line is too long.'));
      return;
    }
  };
  input.setEncoding('utf8').on('data', take);
  input.on('error', () => end());
  input.on('end', () => {
    take('\n');
    end();
  });
}
