import path from 'node:path';
import { addTo } from '../../core/grouped.js';
import { segmentKey } from '../../store/cassette/short-folder.js';

/** Cassette folders, by each folder above them and by their last name. */
export class KnownFolders {
  readonly #all = new Set<string>();
  readonly #byParent = new Map<string, string[]>();
  readonly #byLastName = new Map<string, string[]>();

  constructor(folders: string[]) {
    for (const folder of folders) this.add(folder);
  }

  add(folder: string): void {
    if (this.#all.has(folder)) return;
    this.#all.add(folder);
    addTo(this.#byLastName, segmentKey(path.posix.basename(folder)), folder);
    for (let end = folder.indexOf('/'); end > 0; end = folder.indexOf('/', end + 1))
      addTo(this.#byParent, folder.slice(0, end), folder);
  }

  below(parent: string): readonly string[] {
    return this.#byParent.get(parent) ?? [];
  }

  endingIn(segment: string): readonly string[] {
    return this.#byLastName.get(segmentKey(segment)) ?? [];
  }
}
