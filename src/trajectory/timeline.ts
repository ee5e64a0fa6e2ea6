import path from 'node:path';
import { MCP, type Recording } from '../core/exchange.js';

interface Trajectory {
  location: string;
  recordings: readonly Recording[];
}

/**
 * One item for each recording, a cassette at a time. Where a cassette holds MCP calls, they come between the model's
 * turns, as they happened; otherwise each conversation stays together.
 */
export function inOrder<F extends Trajectory, T>(files: readonly F[], itemsOf: (file: F) => T[]): T[] {
  const cassettes = new Map<string, { item: T; recording: Recording }[]>();
  for (const file of files) {
    const folder = path.dirname(file.location);
    const rows = cassettes.get(folder) ?? [];
    for (const [index, item] of itemsOf(file).entries())
      rows.push({ item, recording: file.recordings[index] as Recording });
    cassettes.set(folder, rows);
  }
  return [...cassettes.values()].flatMap((rows) => {
    if (rows.some(({ recording }) => recording.request.method === MCP))
      rows.sort((a, b) => a.recording.world.now - b.recording.world.now);
    return rows.map(({ item }) => item);
  });
}
