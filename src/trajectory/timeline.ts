import path from 'node:path';
import { MCP, type Recording } from '../core/exchange.js';
import { grouped } from '../core/grouped.js';

interface RecordedFile {
  location: string;
  recordings: readonly Recording[];
}

/**
 * One item for each recording, a cassette at a time. Where a cassette holds MCP calls, they come between the model's
 * turns, as they happened; otherwise each conversation stays together.
 */
export function inOrder<F extends RecordedFile, T>(files: readonly F[], itemsOf: (file: F) => T[]): T[] {
  return [...grouped(files, ({ location }) => path.dirname(location)).values()].flatMap((cassette) => {
    const rows = cassette.flatMap((file) =>
      itemsOf(file).map((item, index) => ({ item, recording: file.recordings[index] as Recording })),
    );
    if (rows.some(({ recording }) => recording.request.method === MCP))
      rows.sort((a, b) => a.recording.world.now - b.recording.world.now);
    return rows.map(({ item }) => item);
  });
}
