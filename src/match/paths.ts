import { isUtf8 } from 'node:buffer';
import { LRUCache } from 'lru-cache';
import { disjoint, type Edit, eachMatch, escapePattern, type Span, scanner, startsWord } from '../core/edit.js';
import type { Folders } from '../core/exchange.js';
import { concatenated } from '../core/grouped.js';

export type FolderKind = Exclude<keyof Folders, 'fresh'>;

/** A folder of the recorded run, and the present one that may stand for it. */
export interface FolderPair {
  kind: FolderKind;
  recorded: string;
  present: string;
}

/** A character of a file name. Spaces and punctuation end a path, unless they are part of a known folder. */
const NAME = String.raw`(?:[\w.@+~%\u00c0-\u1fff\u3040-\ufe0f-]|\\u[0-9a-f]{4})`;
/** Web frameworks name folders `[id]` and `(shop)`, and a glob has `**`. */
const SEGMENT = String.raw`(?:${NAME}{1,255}|\[{1,2}[\w.-]{1,64}\]{1,2}${NAME}{0,64}|\([\w-]{1,64}\)|\*\*(?=[\\/]))`;
/** A closing separator is part of the path, since it too differs between systems. */
const tailOf = (separator: string): string => `(?:${separator}${SEGMENT}){0,64}${separator}?`;
const POSIX_TAIL = tailOf(String.raw`(?:\\?/)`);
// One kind of backslash throughout, so that the `\n` after `C:\\a\\b` in JSON text is not taken for a folder.
const WINDOWS_SEPARATOR = String.raw`(?:\1|/)`;
const eachPosix = scanner('/', new RegExp(`/${NAME}{1,255}${POSIX_TAIL}`, 'g'));
const eachWindows = scanner(':', new RegExp(String.raw`:(\\{1,4}|/)${NAME}{1,255}${tailOf(WINDOWS_SEPARATOR)}`, 'g'));
/** What may touch a path from the left: a diff's minus, a command's short flag, a shell's `${X:-`, an ellipsis. */
const LEAD_IN = /(?:(?:^|\n|\\n|\w:)-|(?:^|[\s"'])-[A-Za-z]|\w\.{3})$/;
/** Chinese and Japanese put no space between a path and the rest of the sentence. */
const RUN_ON = /(?<=[\w\u00c0-\u024f])[\u3040-\u9fff]+$/;
const PLAIN_FOLDER = new RegExp(`^(?:[A-Z]:)?(?:/${NAME}+)+$`);

/** An escaped separator stays as it is: Jenkins names a folder `feature%2Fcart`. */
function decoded(codes: string): string {
  const bytes = Buffer.from(codes.replaceAll('%', ''), 'hex');
  return isUtf8(bytes) && !/%(?:2F|5C|25)/.test(codes) ? bytes.toString() : codes;
}

/** One spelling for each path: forward slashes, no escapes, a capital drive letter. */
export function normalPath(path: string): string {
  if (!/[\\%:]/.test(path)) return path;
  // In `C:\users` the `\u` is not an escape; in JSON text, the separators would be doubled.
  const unescaped = /:\\[^\\]/.test(path)
    ? path
    : path.replace(/(?<!\\)\\u([0-9a-f]{4})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
  return unescaped
    .replace(/(?:%[0-9A-F]{2})+/g, decoded)
    .replace(/[\\/]+/g, '/')
    .replace(/^\/?([a-z]):/i, (_, drive) => `${drive.toUpperCase()}:`);
}

export const isWindowsPath = (normal: string): boolean => normal[1] === ':';

export const isUnder = (path: string, folder: string): boolean =>
  path.startsWith(folder) && (path.length === folder.length || path[folder.length] === '/');

/** Folders with a space or the like in them: a path under one can only be found by knowing it. */
export const unusualFolders = (folders: Partial<Record<string, string[]>>): string[] =>
  [...new Set(concatenated(Object.values(folders)))]
    .filter((folder): folder is string => !!folder && !PLAIN_FOLDER.test(folder))
    .sort((a, b) => b.length - a.length);

const unusualPatterns = new LRUCache<string, RegExp>({ max: 100, memoMethod: (folder) => unusualPattern(folder) });

function unusualPattern(folder: string): RegExp {
  const spelled = (name: string): string =>
    name.replace(/[^\w:]/g, (character) => {
      const code = character.charCodeAt(0);
      const escaped = code > 127 ? `|\\\\u${code.toString(16).padStart(4, '0')}` : '';
      return `(?:${escapePattern(character)}${escaped})`;
    });
  const [first = '', ...names] = folder.split('/').map(spelled);
  if (!first) return new RegExp(`/${names.join(String.raw`\\?/`)}(?![\\w-])${POSIX_TAIL}`, 'g');
  const drive = `[${first[0]}${first[0]?.toLowerCase()}]:`;
  return new RegExp(
    String.raw`${drive}(\\{1,4}|/)${names.join(WINDOWS_SEPARATOR)}(?![\w-])${tailOf(WINDOWS_SEPARATOR)}`,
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
  // A closing tag has one segment. With more, it is a shell's input or a link in angle brackets.
  if (before === '<') return /[\\/]/.test(text.slice(start + 2, end));
  if (startsWord(text, start) && !/[_.~\\)\]}%-]/.test(before)) return true;
  return /[-.A-Za-z]/.test(before) && LEAD_IN.test(text.slice(Math.max(0, start - 4), start));
}

/** The absolute paths in a text. */
export function findPaths(text: string, unusual: readonly string[]): Span[] {
  const spans: Span[] = [];
  const add = (start: number, end: number): void => {
    const hasSlashBefore = text[start] === '/' ? text[start - 1] === '\\' : text.startsWith('file:///', start - 8);
    const from = hasSlashBefore ? start - 1 : start;
    let to = end;
    while (text[to - 1] === '.') to--;
    if (text.charCodeAt(to - 1) >= 0x3040) to -= RUN_ON.exec(text.slice(from, to))?.[0].length ?? 0;
    if (to - from > 1 && standsAlone(text, from, to)) spans.push({ start: from, end: to });
  };
  for (const folder of unusual)
    eachMatch(unusualPatterns.memo(folder), text, ({ 0: path, index }) => add(index, index + path.length));
  eachWindows(text, ({ 0: path, index }) => {
    if (/[A-Za-z]/.test(text[index - 1] ?? '')) add(index - 1, index + path.length);
  });
  eachPosix(text, ({ 0: path, index }) => add(index, index + path.length));
  return disjoint(spans);
}

/** Where a path stands, as far as that decides its spelling. `string` is a string literal of JSON or code. */
export type Landing = 'text' | 'url' | 'string';

/**
 * The edits that put `folder` in the place of all but the last `kept` segments of a path. Those keep their spelling,
 * apart from the separators of another system.
 */
export function moveEdits(spelled: string, folder: string, kept: number, landing: Landing): Edit[] {
  const isInUrl = landing === 'url';
  const own = /^\/?[A-Za-z]:(\\+|\/)/.exec(spelled)?.[1];
  const slash = spelled.startsWith('\\/') ? '\\/' : '/';
  const separator = isInUrl || !isWindowsPath(folder) ? slash : (own ?? (landing === 'string' ? '\\\\' : '\\'));
  const all: Edit[] = [];
  eachMatch(new RegExp(own ? `${escapePattern(own)}|/` : String.raw`\\?/`, 'g'), spelled, ({ 0: found, index }) =>
    all.push({ start: index, end: index + found.length, text: separator }),
  );
  const tail = kept ? all.slice(-kept) : [];
  const text = isInUrl ? (isWindowsPath(folder) ? '/' : '') + encodeURI(folder) : folder.replaceAll('/', separator);
  return [{ start: 0, end: tail[0]?.start ?? spelled.length, text }, ...(own || separator !== slash ? tail : [])];
}
