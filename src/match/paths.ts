import { LRUCache } from 'lru-cache';
import { disjoint, eachMatch, escapePattern, type Span, startsWord } from '../core/edit.js';

/** A character of a file name. Spaces and punctuation end a path, unless they are part of a known folder. */
const NAME = String.raw`(?:[\w.@+~%\u00c0-\u1fff\u3040-\ufe0f-]|\\u[0-9a-f]{4})`;
const POSIX_TAIL = String.raw`(?:\\?/${NAME}{1,255}){0,64}`;
const POSIX = new RegExp(`/${NAME}{1,255}${POSIX_TAIL}`, 'g');
// One kind of backslash throughout, so that the `\n` after `C:\\a\\b` in JSON text is not taken for a folder.
const WINDOWS = new RegExp(String.raw`:(\\{1,4}|/)${NAME}{1,255}(?:(?:\1|/)${NAME}{1,255}){0,64}`, 'g');
const PLAIN_FOLDER = new RegExp(`^(?:[A-Z]:)?(?:/${NAME}+)+$`);

/** One spelling for each path: forward slashes, no escapes, a capital drive letter. */
export function normalPath(path: string): string {
  if (!/[\\%:]/.test(path)) return path;
  // In `C:\users` the `\u` is not an escape; in JSON text, the separators would be doubled.
  const unescaped = /:\\[^\\]/.test(path)
    ? path
    : path.replace(/(?<!\\)\\u([0-9a-f]{4})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
  return unescaped
    .replace(/(?:%[0-9A-F]{2})+/g, (codes) => Buffer.from(codes.replaceAll('%', ''), 'hex').toString())
    .replace(/[\\/]+/g, '/')
    .replace(/^\/?([a-z]):/i, (_, drive) => `${drive.toUpperCase()}:`);
}

export const isWindowsPath = (normal: string): boolean => normal[1] === ':';

export const isUnder = (path: string, folder: string): boolean =>
  path.startsWith(folder) && (path.length === folder.length || path[folder.length] === '/');

/** Folders with a space or the like in them: a path under one can only be found by knowing it. */
export const oddFolders = (folders: Partial<Record<string, string[]>>): string[] =>
  [...new Set(Object.values(folders).flat())]
    .filter((folder): folder is string => !!folder && !PLAIN_FOLDER.test(folder))
    .sort((a, b) => b.length - a.length);

const oddPatterns = new LRUCache<string, RegExp>({ max: 100, memoMethod: (folder) => oddPattern(folder) });

function oddPattern(folder: string): RegExp {
  const spelled = (name: string): string =>
    name.replace(/[^\w:]/g, (character) => {
      const code = character.charCodeAt(0);
      const escaped = code > 127 ? `|\\\\u${code.toString(16).padStart(4, '0')}` : '';
      return `(?:${escapePattern(character)}${escaped})`;
    });
  const [first = '', ...names] = folder.split('/').map(spelled);
  if (!first) return new RegExp(`/${names.join(String.raw`\\?/`)}(?![\\w-])${POSIX_TAIL}`, 'g');
  const separator = String.raw`(?:\1|/)`;
  const drive = `[${first[0]}${first[0]?.toLowerCase()}]:`;
  return new RegExp(
    String.raw`${drive}(\\{1,4}|/)${names.join(separator)}(?![\w-])(?:${separator}${NAME}{1,255}){0,64}`,
    'g',
  );
}

/** Not the middle of `src/app`, a web address, a glob, `~/x`, `</tag>`, `${dir}/x` or `a//b`. */
function standsAlone(text: string, start: number, end: number): boolean {
  const before = text[start - 1] ?? '';
  // A URL without a host, such as `file:///x` or `sqlite:////x`.
  if (before === '/') return /\w:\/\/\/?$/.test(text.slice(Math.max(0, start - 5), start));
  // Bold type in Markdown.
  if (before === '*') return text[start - 2] === '*' && text.startsWith('**', end);
  return startsWord(text, start) && !/[_.~\\<)\]}%-]/.test(before);
}

/** The absolute paths in a text. */
export function findPaths(text: string, odd: readonly string[]): Span[] {
  const spans: Span[] = [];
  const add = (start: number, end: number): void => {
    const hasSlashBefore = text[start] === '/' ? text[start - 1] === '\\' : text.startsWith('file:///', start - 8);
    const from = hasSlashBefore ? start - 1 : start;
    let to = end;
    while (text[to - 1] === '.') to--;
    if (to - from > 1 && standsAlone(text, from, to)) spans.push({ start: from, end: to });
  };
  for (const folder of odd)
    eachMatch(oddPatterns.memo(folder), text, ({ 0: path, index }) => add(index, index + path.length));
  eachMatch(WINDOWS, text, ({ 0: path, index }) => {
    if (/[A-Za-z]/.test(text[index - 1] ?? '')) add(index - 1, index + path.length);
  });
  eachMatch(POSIX, text, ({ 0: path, index }) => add(index, index + path.length));
  return disjoint(spans);
}

/** Spells the normal path `path` the way `model` is spelled: as part of a URL, or with its backslashes. */
export function spellLike(path: string, model: string, isInUrl: boolean): string {
  if (isInUrl) return (isWindowsPath(path) ? '/' : '') + encodeURI(path);
  if (!isWindowsPath(path)) return path;
  return path.replaceAll('/', /^[A-Za-z]:(\\+|\/)/.exec(model)?.[1] ?? '\\');
}
