import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { ifReadable } from '../core/files.js';
import { decodeFile, slug } from '../core/text.js';

const TEST_FILE =
  /(?:[._-](?:test|spec)\.[cm]?[jt]sx?|_test\.(?:py|go))$|(?:^|\/)(?:test_[^/]*|conftest)\.py$|(?:^|\/)(?:tests?|__tests__)\/.*\.[cm]?[jt]sx?$|(?:^|\/)test\.[cm]?[jt]s$/;
const NOT_OURS = /^(?:\..*|node_modules|venv|site-packages|__pycache__|target|vendor)$/;
const LEAVES_OUT =
  /\.(?:only|skip|skipIf|runIf|skipif|skipUnless|skipTest|importorskip|Skipf?)\b|\b(?:[xf](?:it|describe)|xtest|skip)\(|\b(?:skip|only)\s*:/;
const MAKES_TITLES = /\.(?:each|for)\b|parametrize|params\s*=|(?<![.\w])(?:test|it|describe)(?:\.\w+)*\((?!\s*['"])/;

interface TestFile {
  text: string;
  changedAt: number;
}

/** A skipped test opens no take, so only the project's test files can show that a run left it out. */
export class TestSources {
  readonly #read = new Map<string, TestFile | undefined>();
  #skipping?: string[];

  /** `known` are test files that runs have named. */
  constructor(
    private readonly cwd: string,
    private readonly known: string[],
  ) {}

  /** The test files with a `.only`, a `.skip` or the like. */
  get skipping(): string[] {
    this.#skipping ??= [...new Set([...this.#walk(''), ...this.known])].filter((file) =>
      LEAVES_OUT.test(this.#source(file)?.text ?? ''),
    );
    return this.#skipping;
  }

  /** A file that skips tests and whose name occurs in the cassette's name. */
  skipperOf(folder: string): string | undefined {
    const stem = (file: string): string => slug(path.posix.basename(file).replace(/\..*/, ''));
    return this.skipping.find((file) => `-${slug(folder)}-`.includes(`-${stem(file)}-`));
  }

  isGone(file: string): boolean {
    return !existsSync(path.resolve(this.cwd, file));
  }

  changedAt(file: string): number | undefined {
    return this.#source(file)?.changedAt;
  }

  /** False only if all the file's test titles are literals and none ends with the last word of `title`. */
  mayHold(file: string, title: string): boolean {
    const text = this.#source(file)?.text;
    if (text === undefined || LEAVES_OUT.test(text) || MAKES_TITLES.test(text)) return true;
    const end = title.match(/[\p{L}\p{N}_]+/gu)?.at(-1) ?? '';
    return new RegExp(`${end}[^\\p{L}\\p{N}_\\n]*?['"\`(]`, 'u').test(text);
  }

  #source(file: string): TestFile | undefined {
    if (!this.#read.has(file)) {
      const location = path.resolve(this.cwd, file);
      const read = (): TestFile => ({
        text: decodeFile(readFileSync(location), false),
        changedAt: statSync(location).mtimeMs,
      });
      this.#read.set(file, ifReadable(read, undefined));
    }
    return this.#read.get(file);
  }

  #walk(folder: string): string[] {
    // A folder that we may not read holds no tests that this user runs.
    const entries = ifReadable(() => readdirSync(path.join(this.cwd, folder), { withFileTypes: true }), []);
    return entries.flatMap((entry) => {
      const name = path.posix.join(folder, entry.name);
      if (entry.isDirectory()) return NOT_OURS.test(entry.name) ? [] : this.#walk(name);
      return TEST_FILE.test(name) ? name : [];
    });
  }
}
