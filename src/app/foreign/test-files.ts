// Finds the test that each file of a suite's old cassettes is for, and the name that the pytest plugin gives its cassette.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import { filesIn, ifReadable, pathFrom } from '../../core/files.js';

export interface TestFile {
  file: string;
  cassette: string;
  /** False if no Python file was found for it, so that its name comes from its path alone. */
  hasTest: boolean;
}

const SOURCE_ENDING = /\.(?:ya?ml|json|har|toml)$/i;

/** The twin of `segment_of` in the pytest plugin. */
function segmentOf(title: string): string {
  const plain = title.toLowerCase().replace(/[\s/]+/g, '-');
  return plain === title ? title : `${plain}-${crc32(title).toString(16).padStart(8, '0')}`;
}

function sourcesIn(folder: string): string[] {
  const names = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !name.startsWith('.'));
  return names
    .flatMap((entry) => {
      const place = path.join(folder, entry.name);
      if (entry.isDirectory()) return sourcesIn(place);
      return SOURCE_ENDING.test(place) && statSync(place, { throwIfNoEntry: false })?.isFile() ? [place] : [];
    })
    .sort();
}

const isOutside = (relative: string): boolean => relative.split('/')[0] === '..' || path.isAbsolute(relative);

/** Whether a module has the test function, and its class if it has one. */
function defines(module: string, names: string[]): boolean {
  const source = ifReadable(() => readFileSync(module, 'utf8'), '');
  const defined = new Set(source.match(/(?<=\b(?:def|class) +)[^\s(:[]+/g));
  return names.every((name) => defined.has(name));
}

/**
 * The test module for a file in `folder`, as a path from `root` with no ending. `folder` is from `root` too.
 * pytest-recording and cassetter name a folder after the module, as in `tests/cassettes/test_shop`. pytest-vcr does not.
 */
function moduleOf(root: string, folder: string[], names: string[]): string[] | undefined {
  for (let kept = folder.length - 1; kept >= 0; kept--) {
    for (let resumed = kept; resumed < folder.length; resumed++) {
      const parts = [...folder.slice(0, kept), ...folder.slice(resumed)];
      if (existsSync(`${path.join(root, ...parts)}.py`)) return parts;
    }
  }
  for (let kept = folder.length; kept >= 0; kept--) {
    const parts = folder.slice(0, kept);
    const [module, rival] = filesIn(path.join(root, ...parts), '.py').filter((each) => defines(each, names));
    if (module) return rival ? undefined : [...parts, path.parse(module).name];
  }
  return undefined;
}

/** pytest-vcr keeps a "/" of a test's parameters, so `test_ask[openai/gpt-4o].yaml` is a file in a folder. */
function splitPath(file: string): { folder: string[]; title: string } {
  const parts = file.replace(SOURCE_ENDING, '').split('/');
  const opening = parts.findIndex((part) => /\[[^\]]*$/.test(part));
  return { folder: parts.slice(0, opening), title: parts.slice(opening).join('/') };
}

/** Each file below `given` that may be a cassette. `root` is pytest's root directory. */
export function testFilesIn(given: string, root: string): TestFile[] {
  const base = isOutside(pathFrom(root, given)) ? given : root;
  return sourcesIn(given).map((file) => {
    const { folder, title } = splitPath(pathFrom(base, file));
    // As in `TestCart.test_adds[gpt-4.1]`.
    const [, dotted = '', parameters = ''] = /^([^[]*)(.*)$/s.exec(title) ?? [];
    const names = dotted.split('.').filter(Boolean);
    const module = moduleOf(root, folder, names);
    const parts = module ?? folder.filter((part) => part !== 'cassettes');
    const cassette = [...parts, ...names.slice(0, -1), segmentOf((names.at(-1) ?? '') + parameters)].join('/');
    return { file, cassette, hasTest: !!module };
  });
}
