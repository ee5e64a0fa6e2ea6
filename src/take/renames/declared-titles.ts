import { readFileSync } from 'node:fs';
import path from 'node:path';
import { ifReadable } from '../../core/files.js';
import { slug } from '../../core/text.js';
import { safeSegments, titleSegment } from '../../store/cassette/name.js';
import { segmentKey, withoutHash } from '../../store/cassette/short-folder.js';

/** A first argument that is a string, as in `test('adds', …)`. Any function counts, as it may wrap `test`. */
const FIRST_STRING = /\(\s*(['"`])((?:\\.|(?!\1)[^\\\n])*)\1\s*([,+])/g;
/** Where a title's fixed start ends, as in `adds ${n}`, `adds %s` or `adds $n`. */
const PLACEHOLDER = /\$[{\w]|%[sdifjop#]/;
/** A title that is a variable, as in `test(name, …)`. */
const VARIABLE_TITLE =
  /(?:(?<![.\w])|(?<=\b(?:t|ctx|context)\.))(?:test|it|describe|suite)(?:\.(?:only|skip|todo|describe|serial|parallel))*\(\s*(?!async\b|function\b)[\w$]/;
const DECLARES_TEST = /\b(?:test|it|describe|suite)(?:\.\w+)*$/;
const PYTHON_NAME = /^\s*(?:class (\w+)|(?:async )?def (test\w*))/gm;
const LOCAL_IMPORT = /\b(?:from|import|require)\s*\(?\s*['"](\.[^'"]*)['"]/g;
const ENDINGS = ['', '.ts', '.js', '.mjs', '.cjs'];

const textOf = (file: string): string => ifReadable(() => readFileSync(file, 'utf8'), '');

/** The text of the project's modules that a file imports, as they may declare tests for it. */
function importedText(file: string, text: string): string {
  const modules = [...text.matchAll(LOCAL_IMPORT)].map(([, name = '']) => path.resolve(path.dirname(file), name));
  // TypeScript imports `x.ts` as `x.js`.
  const files = modules.flatMap((name) => [...ENDINGS.map((ending) => name + ending), name.replace(/js$/, 'ts')]);
  return [...new Set(files)].map(textOf).join('\n');
}

/** A folder's name with a hash may be cut before `start` ends. */
function beginsWith(segment: string, start: string): boolean {
  const words = withoutHash(segment);
  return slug(words).startsWith(start) || (words !== segment && start.startsWith(slug(words)));
}

/** The titles that a test file's source declares. They are compared with names of cassette folders. */
export class DeclaredTitles {
  readonly words: Set<string>;
  /** The `segmentKey` of each title that is written out. */
  readonly #whole = new Set<string>();
  /** The slug of the fixed start of each title that is computed. It is empty if all of it is. */
  readonly #starts = new Set<string>();
  readonly #counts = new Map<string, number>();

  constructor(file: string, withImports: boolean) {
    const own = textOf(file);
    const text = withImports ? `${own}\n${importedText(file, own)}` : own;
    this.words = new Set(slug(text).split('-'));
    if (VARIABLE_TITLE.test(text)) this.#starts.add('');
    for (const { 2: written = '', 3: next, index } of text.matchAll(FIRST_STRING)) {
      const title = written.replace(/\\(.)/g, '$1');
      const start = slug(title.split(PLACEHOLDER)[0] as string);
      const isComputed = next === '+' || PLACEHOLDER.test(title);
      if (next === ',') this.#addWhole(title);
      if (isComputed && (start || DECLARES_TEST.test(text.slice(Math.max(0, index - 40), index))))
        this.#starts.add(start);
    }
    for (const [, suite, test] of file.endsWith('.py') ? text.matchAll(PYTHON_NAME) : []) {
      if (suite) this.#addWhole(suite);
      else this.#starts.add(slug(test as string));
    }
  }

  isWritten(segment: string): boolean {
    return this.#whole.has(segmentKey(segment));
  }

  mayDeclare(segment: string): boolean {
    return this.isWritten(segment) || [...this.#starts].some((start) => beginsWith(segment, start));
  }

  /** Leaves only the titles that the runner has not listed, such as those under an `if`. */
  forgetListed(segments: ReadonlySet<string>): void {
    for (const segment of segments) this.#whole.delete(segmentKey(segment));
    const listed = [...segments].map((segment) => `\n${slug(segment)}`).join('');
    for (const start of this.#starts) if (listed.includes(`\n${start}`)) this.#starts.delete(start);
  }

  /** Equal titles are numbered, as in `adds #2`. */
  #addWhole(title: string): void {
    const count = (this.#counts.get(title) ?? 0) + 1;
    this.#counts.set(title, count);
    const [segment] = safeSegments(titleSegment(count > 1 ? `${title} #${count}` : title));
    this.#whole.add(segmentKey(segment as string));
  }
}
