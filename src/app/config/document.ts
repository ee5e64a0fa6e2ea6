import { readFileSync } from 'node:fs';
import type { SchemaOptions } from 'yaml';
import { type ErrorCode, messageOf, RepriseError, systemCode } from '../../core/error.js';
import { checkContent, strayMarkupIn } from '../../core/file-faults.js';
import { shown } from '../../core/files.js';
import { lazy } from '../../core/lazy.js';
import { decodeFile } from '../../core/text.js';

const yaml = lazy<typeof import('yaml')>('yaml');

const TOO_LARGE = 'it is larger than 512 MB. Split it';
const READ_FAULTS: Record<string, string> = {
  ENOENT: 'there is no such file',
  ERR_STRING_TOO_LONG: TOO_LARGE,
  ERR_FS_FILE_TOO_LARGE: TOO_LARGE,
  EISDIR: 'it is a folder',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8. Save it as UTF-8',
};
const ALIAS_FAULT = 'its aliases expand to far more than the file holds';

/** V8's message may quote the file, which may hold a token, so the quote is cut out. */
function syntaxFault(text: string, message: string): string {
  const position = /at position (\d+)/.exec(message)?.[1];
  const line = position ? ` at line ${text.slice(0, Number(position)).split(/\r\n?|\n/).length}` : '';
  const what = message.replace(/, (?:\.\.\.)?".*| (?:in JSON )?at position.*/s, '');
  return `it is not valid JSON${line} (${what}). JSON has double quotes, no comments and no comma after the last item`;
}

/** Aliases can make a small file stand for gigabytes, or for a value that holds itself. */
function checkExpansion(document: unknown, fileSize: number): void {
  let room = fileSize * 20 + 2 ** 20;
  for (const queue = [document]; queue.length; ) {
    const value = queue.pop();
    if (typeof value === 'string' || Buffer.isBuffer(value)) room -= value.length;
    else if (typeof value === 'object' && value) {
      for (const [key, child] of Object.entries(value)) {
        room -= key.length + 1;
        queue.push(child);
      }
    }
    if (room < 0) throw new Error(ALIAS_FAULT);
  }
}

export function parseYaml(text: string, schema?: SchemaOptions): unknown {
  // Older libyaml puts the quote that ends a text of several lines in the first column, where YAML forbids it.
  const lines = text.replace(/\r\n?/g, '\n').replace(/(?<=\n)'(?=\n|$)/g, `${' '.repeat(200)}'`);
  const document = yaml().parse(lines, { merge: true, logLevel: 'error', maxAliasCount: 10_000, ...schema });
  checkExpansion(document, text.length);
  return document;
}

interface ReadOptions {
  code?: ErrorCode;
  /** With this, any file that does not begin like JSON is YAML. */
  yaml?: SchemaOptions;
}

/** A user's file: YAML if its name says so, and otherwise JSON. `kind` is what to call it in an error. */
export function readDocument(
  file: string,
  kind: string,
  { code = 'bad_config', yaml: schema }: ReadOptions = {},
): unknown {
  let text = '';
  try {
    text = decodeFile(readFileSync(file));
    checkContent(text);
    const isYaml = /\.ya?ml$/i.test(file) || (schema && !/\.(?:har|json)$/i.test(file) && !/^\s*\{/.test(text));
    return isYaml ? parseYaml(text, schema) : JSON.parse(text);
  } catch (error) {
    // After its first line, the YAML parser quotes the file.
    const said = messageOf(error)
      .replace(/:?\n.*/s, '')
      .replace(/^Excessive alias.*/, ALIAS_FAULT)
      .replace(
        /^Source contains multiple documents.*?(?= at line|$)/,
        'it must be one YAML document, but another begins',
      );
    const why =
      strayMarkupIn(text) ??
      (error instanceof SyntaxError
        ? syntaxFault(text, error.message)
        : (READ_FAULTS[systemCode(error) ?? ''] ?? said));
    throw new RepriseError(code, `Cannot read the ${kind} ${shown(file)}: ${why}.`);
  }
}
