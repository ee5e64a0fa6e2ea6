import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { ifReadable, stampOf } from '../../core/files.js';

/** Folders that tools write on every run, and no test reads. */
const SKIPPED = /^(?:\.git|\.reprise|\.journal|node_modules|\.?venv|\.tox|__pycache__|\.\w+_cache|coverage)$/;
const MOST_FILES = 50_000;
const LARGEST_READ = 1 << 20;

/** A change stamp for each file of the project, breadth first. */
export function snapshot(root: string): Map<string, string> {
  const stamps = new Map<string, string>();
  const folders = [root];
  for (const folder of folders) {
    if (stamps.size > MOST_FILES) break;
    for (const entry of ifReadable(() => readdirSync(folder, { withFileTypes: true }), [])) {
      const place = path.join(folder, entry.name);
      if (entry.isDirectory() && !SKIPPED.test(entry.name)) folders.push(place);
      else if (entry.isFile()) stamps.set(place, stampOf(ifReadable(() => statSync(place), undefined)));
    }
  }
  return stamps;
}

/** The files that were made, changed or deleted, with the text of those that are small. */
export function leftovers(before: Map<string, string>, after: Map<string, string>): Map<string, string> {
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
    (file) => before.get(file) !== after.get(file),
  );
  const textOf = (file: string): string => (statSync(file).size < LARGEST_READ ? readFileSync(file, 'utf8') : '');
  return new Map(changed.map((file, index) => [file, index < 100 ? ifReadable(() => textOf(file), '') : '']));
}
