import path from 'node:path';
import { slug } from '../../core/text.js';
import { parentFolders, possibleFolders, safeSegments } from '../../store/cassette/name.js';
import { isMerged, segmentKey, withoutHash } from '../../store/cassette/short-folder.js';
import { DeclaredTitles } from './declared-titles.js';
import type { KnownFolders } from './known-folders.js';
import { ProjectFiles } from './project-files.js';

/** What a fixture tells of a test file: the body of `POST /_reprise/test-files`. */
export interface TestFile {
  /** Relative to the project, with `/`. */
  file: string;
  /** How the names of its cassettes begin: with the file, and then the runner's project if it has one. */
  prefix: string;
  /** The cassettes of all its tests, skipped and filtered ones too. Absent if the runner does not list them. */
  cassettes?: string[];
  /** By cassette: the `fallback` with which its test opens a take. */
  fallbacks?: Record<string, string>;
}

const TEST_FILE_NAME = /[._-](?:test|spec)$|^test(?:[_-]|$)/;
/** How fixtures spell `..` in the path of a file outside the project. */
const OUTSIDE = /^(?:-|x-[0-9a-f]{6})$/;

const wordsOf = (segments: string[]): string[] => segments.flatMap((each) => slug(withoutHash(each)).split('-'));
const keysOf = (segments: string[]): string => segments.map(segmentKey).join('/');

/** A cassette's folder, ready to be compared with others. */
interface Name {
  segments: string[];
  words: Set<string>;
  /** The `segmentKey` of the test's own title. */
  title: string;
}

const nameOf = (segments: string[]): Name => ({
  segments,
  words: new Set(wordsOf(segments)),
  title: keysOf(segments.slice(-1)),
});

/** An equal title counts most, and then the share of words in common. */
function likeness(one: Name, other: Name): number {
  let common = 0;
  for (const word of one.words) if (other.words.has(word)) common++;
  return Number(one.title === other.title) + common / (one.words.size + other.words.size - common);
}

function notIn(others: string[], segments: string[]): string[] {
  const keys = new Set(others.map(segmentKey));
  return segments.filter((segment) => !keys.has(segmentKey(segment)));
}

/** Finds the cassettes whose tests are gone, and which a new test of one file may therefore have had. */
export class GoneTests {
  /** The file's cassette folders, less those of the tests that the runner has listed. */
  readonly unlisted: string[];
  readonly #prefix: string[];
  readonly #fileDepth: number;
  readonly #files: ProjectFiles;
  readonly #isListed: boolean;
  readonly #fallbacks: Map<string, string>;
  /** The `segmentKey` of the own title of each listed test that has no cassette. */
  readonly #newTitles = new Set<string>();
  readonly #names = new Map<string, Name>();
  readonly #titles?: DeclaredTitles;

  constructor(
    { file, prefix, cassettes, fallbacks = {} }: TestFile,
    project: string,
    private readonly folders: KnownFolders,
  ) {
    this.#prefix = safeSegments(prefix);
    this.#fileDepth = file.split('/').length;
    this.#files = new ProjectFiles(project);
    this.#isListed = !!cassettes;
    this.#fallbacks = new Map(Object.entries(fallbacks));
    // `shop.js`, `shop.ts` and the folder `shop` would keep their cassettes in one place.
    const isOnlyOwner = new Set(this.#files.namedBy(this.#prefix.slice(0, this.#fileDepth))).size === 1;
    const own = new Set(isOnlyOwner ? parentFolders(prefix).flatMap((parent) => folders.below(parent)) : []);
    const isRecorded = (name: string): boolean => possibleFolders(name).some((folder) => own.has(folder));
    const inUse = (name: string): string => this.#spellingsOf(name).find(isRecorded) ?? name;
    const listed = new Set(cassettes?.map(inUse).flatMap(possibleFolders));
    this.unlisted = [...own].filter((folder) => !listed.has(folder));
    if (!this.unlisted.length) return;
    this.#titles = new DeclaredTitles(path.join(project, file), !cassettes);
    if (!cassettes) return;
    this.#titles.forgetListed(new Set(cassettes.flatMap((name) => this.#titlesIn(safeSegments(name)))));
    for (const names of cassettes.map((name) => this.#spellingsOf(name))) {
      if (!names.some(isRecorded)) for (const name of names) this.#newTitles.add(keysOf(safeSegments(name).slice(-1)));
    }
  }

  /** The folders that `cassette` may have had, likeliest first. `unlisted` are the ones of that list to consider. */
  *formerFolders(cassette: string, unlisted: readonly string[]): Generator<string> {
    const spellings = this.#spellingsOf(cassette).map((name) => nameOf(safeSegments(name)));
    const ranked = (folders: readonly string[]): Name[] =>
      folders
        .map((folder) => this.#nameOf(folder))
        .map((name) => ({ name, likeness: Math.max(...spellings.map((own) => likeness(name, own))) }))
        .sort((a, b) => b.likeness - a.likeness)
        .map(({ name }) => name);
    for (const { segments } of ranked(unlisted))
      if (spellings.some((own) => this.#isTitleGone(this.#titlesIn(segments), this.#titlesIn(own.segments))))
        yield segments.join('/');
    const moved = spellings.flatMap(({ segments }) =>
      this.folders.endingIn(segments.at(-1) as string).filter((old) => this.#isFileGone(old.split('/'), segments)),
    );
    for (const { segments } of ranked(moved)) yield segments.join('/');
  }

  /** A cassette's name, and then its fallback if it has one. */
  #spellingsOf(cassette: string): string[] {
    return [cassette, this.#fallbacks.get(cassette) ?? []].flat();
  }

  #nameOf(folder: string): Name {
    const name = this.#names.get(folder) ?? nameOf(folder.split('/'));
    this.#names.set(folder, name);
    return name;
  }

  #titlesIn(segments: string[]): string[] {
    return segments.slice(this.#prefix.length);
  }

  /** For a cassette of this file. `old` and `own` are titles, from the outermost suite's to the test's. */
  #isTitleGone(old: string[], own: string[]): boolean {
    const titles = this.#titles as DeclaredTitles;
    const [lost, gained] = [notIn(own, old), notIn(old, own)];
    const last = old.at(-1) as string;
    // In a renamed suite, the cassette is for the test that still has its title.
    const isLastLost = lost.includes(last);
    if (isLastLost && (this.#isListed ? this.#newTitles.has(segmentKey(last)) : titles.isWritten(last))) return false;
    if (!this.#isListed) {
      const isWritten = gained.length > 0 && gained.every((title) => titles.isWritten(title));
      return isWritten && lost.some((title) => !isMerged(title) && !titles.mayDeclare(title));
    }
    // A parameter from the environment changes the list while the source stays the same.
    const oldWords = new Set(wordsOf(old));
    const newWords = wordsOf(gained).filter((word) => !oldWords.has(word));
    const isEdited = !newWords.length || newWords.some((word) => titles.words.has(word));
    return isEdited && !lost.some((title) => titles.mayDeclare(title));
  }

  /** True if `old` has the same titles as `own`, in a test file that no longer exists. */
  #isFileGone(old: string[], own: string[]): boolean {
    const titles = own.slice(this.#fileDepth);
    const file = old.slice(0, -titles.length);
    if (!file.length || keysOf(old.slice(file.length)) !== keysOf(titles)) return false;
    if (file.some((segment) => OUTSIDE.test(segment))) return false;
    // A cassette that a user has named has no file either.
    const isBeside = file.length > 1 && keysOf(file.slice(0, -1)) === keysOf(own.slice(0, this.#fileDepth - 1));
    return (isBeside || TEST_FILE_NAME.test(file.at(-1) as string)) && !this.#files.namedBy(file).length;
  }
}
