import { type Folders, MCP, type Recording, type Request, SOCKET } from '../core/exchange.js';
import { Words } from '../core/words.js';
import { isGeneration } from '../dialects/choose.js';
import { conversationOf, previousAnswerOf } from '../dialects/kept-state.js';
import { pathsOf, type Scan } from './fingerprint.js';
import type { Pairing } from './pairing.js';
import { isUnder, normalPath } from './paths.js';

/** Each recorded project or home folder, with the present one. */
export function movedFolders(recorded: Folders, present: Folders): Map<string, string> {
  const moved = new Map<string, string>();
  for (const kind of ['home', 'root', 'cwd'] as const) {
    for (const folder of recorded[kind] ?? []) {
      const now = present[kind]?.includes(folder) ? folder : present[kind]?.[0];
      // A server may well mean `/app` or `/root` literally.
      if (now && folder.lastIndexOf('/') > 0) moved.set(folder, now);
    }
  }
  return moved;
}

/** An MCP server may run on this machine, and so knows its folders without being told. */
export const knowsMachine = ({ method }: Request): boolean => method === MCP;

/** Which values of this machine the author of a recorded reply had been shown. The reply means no other. */
export class Shown {
  /** False for a model that sees nothing but this request. */
  readonly #remembers: boolean;

  constructor(
    private readonly recording: Pick<Recording, 'request' | 'world'>,
    { dialect }: Scan,
  ) {
    const { request } = recording;
    const continues = request.method === SOCKET || !!(conversationOf(request) ?? previousAnswerOf(request));
    this.#remembers = continues || !isGeneration(dialect);
  }

  /** Those that count here, of the recorded values that earlier requests of the take have bound. */
  among(values: string[]): string[] {
    if (this.#remembers || !values.length) return values;
    const text = JSON.stringify(this.recording.request);
    return [...new Set(new Words(values).find(text).map(({ start, end }) => text.slice(start, end)))];
  }

  /** Gives the present folder for a recorded one; undefined if nothing says that it has moved or stayed. */
  folders(pairing: Pairing): (recorded: string) => string | undefined {
    const { request, world } = this.recording;
    const moved = movedFolders(world.folders, pairing.present.world.folders);
    const pinned = [...pairing.pinned].map(normalPath);
    const named = [...new Set(pathsOf(pairing.recorded.print))].map(normalPath);
    const holdsAny = (folder: string, paths: string[]): boolean => paths.some((path) => isUnder(path, folder));
    // A project's path also shows the home folder that it lies in.
    const isShown = (folder: string): boolean => knowsMachine(request) || holdsAny(folder, named);
    // The temp folder that an earlier request bound says nothing about a `/tmp/x` that the model thought of itself.
    const isRemembered = (folder: string): boolean => this.#remembers && !world.folders.temp?.includes(folder);
    return (folder) =>
      pairing.folders.get(folder) ??
      (pinned.includes(folder) || (moved.has(folder) && holdsAny(folder, pinned)) ? folder : undefined) ??
      (isRemembered(folder) ? pairing.bindings.folderOf(folder) : undefined) ??
      (moved.has(folder) && isShown(folder) ? moved.get(folder) : undefined);
  }
}
