import { readdirSync } from 'node:fs';
import path from 'node:path';
import { ifReadable } from '../../core/files.js';
import { grouped } from '../../core/grouped.js';
import { safeSegments, titleSegment } from '../../store/cassette/name.js';
import { segmentKey } from '../../store/cassette/short-folder.js';

interface ProjectEntry {
  location: string;
  isFile: boolean;
}

/** Finds the files that cassette folders are named after. Each folder of the project is listed once. */
export class ProjectFiles {
  readonly #listings = new Map<string, Map<string, ProjectEntry[]>>();

  constructor(private readonly project: string) {}

  /** The files and folders that `segments` name, as `test/shop.test` does `test/shop.test.ts`, or pass through. */
  namedBy(segments: string[], folder = this.project): string[] {
    const [first, ...rest] = segments;
    if (first === undefined) return [folder];
    const entries = this.#listing(folder).get(segmentKey(first)) ?? [];
    return entries.flatMap(({ location, isFile }) => (isFile ? location : this.namedBy(rest, location)));
  }

  #listing(folder: string): Map<string, ProjectEntry[]> {
    const known = this.#listings.get(folder);
    if (known) return known;
    const entries = ifReadable(() => readdirSync(folder, { withFileTypes: true }), []).flatMap((entry) => {
      const location = path.join(folder, entry.name);
      // A link may lead to either.
      return (entry.isSymbolicLink() ? [true, false] : [entry.isFile()]).map((isFile) => ({ location, isFile }));
    });
    const listing = grouped(entries, ({ location, isFile }) => {
      const { name, base } = path.parse(location);
      return segmentKey(safeSegments(titleSegment(isFile ? name : base))[0] as string);
    });
    this.#listings.set(folder, listing);
    return listing;
  }
}
