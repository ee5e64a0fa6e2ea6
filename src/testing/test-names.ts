import { existsSync } from 'node:fs';
import path from 'node:path';
import { cassetteFolder, MOST_SEGMENTS, titleSegment } from '../store/cassette/name.js';
import type { TestFile } from '../take/renames/gone-tests.js';

/** The folder that `npm test` would run in, so that starting the runner in a subfolder finds the same cassettes. */
export function projectOf(cwd: string): string {
  for (let folder = cwd; ; folder = path.dirname(folder)) {
    if (['reprise.config.json', 'package.json'].some((name) => existsSync(path.join(folder, name)))) return folder;
    if (folder === path.dirname(folder)) return cwd;
  }
}

/** Returns a function that makes a file's titles unique, as in `adds #2`. Call it in the order of declaration. */
export function uniqueTitles(): (titles: string[]) => string[] {
  const taken = new Set<string>();
  /** A table of cases may give thousands the same titles. */
  const numbers = new Map<string, number>();
  return (titles) => {
    const key = JSON.stringify(titles);
    for (let number = (numbers.get(key) ?? 0) + 1; ; number++) {
      const own = number > 1 ? titles.with(-1, `${titles.at(-1)} #${number}`) : titles;
      const folder = own.map((title) => cassetteFolder(titleSegment(title))).join('/');
      if (taken.has(folder)) continue;
      taken.add(folder);
      numbers.set(key, number);
      return own;
    }
  };
}

/** `titles` are those of the test's suites, then its own. */
export function namesOf(project: string, file: string, titles: string[]) {
  const parts = path.relative(project, file).split(path.sep);
  const segments = [...parts.with(-1, path.parse(file).name), ...titles].map(titleSegment);
  const last = segments.splice(MOST_SEGMENTS - 1).join(' > ');
  return {
    cassette: (last ? [...segments, last] : segments).join('/'),
    test: { file: parts.join('/'), title: titles.join(' > ') },
  };
}

/** What a runner knows of the tests of one file. */
export interface FileTests {
  /** The runner's project, if it has a name. It is the first of each test's titles. */
  project?: string;
  /** The titles of every test, skipped and filtered ones too, if the runner lists them. */
  all?: string[][];
}

export function testFileOf(project: string, file: string, tests: FileTests): TestFile {
  const { cassette: prefix, test } = namesOf(project, file, tests.project ? [tests.project] : []);
  return { file: test.file, prefix, cassettes: tests.all?.map((titles) => namesOf(project, file, titles).cassette) };
}
