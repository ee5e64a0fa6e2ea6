import { readFileSync } from 'node:fs';
import { messageOf, RepriseError, systemCode } from '../core/error.js';
import { lazy } from '../core/lazy.js';
import { decodeFile } from '../core/text.js';

const yaml = lazy<typeof import('yaml')>('yaml');

const READ_FAULTS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8. Save it as UTF-8',
};

/** V8's message may quote the file, and so a token in it. */
function syntaxFault(text: string, message: string): string {
  if (!text.trim()) return 'it is empty. Write {} in it, or delete it';
  const position = /at position (\d+)/.exec(message)?.[1];
  const line = position ? ` at line ${text.slice(0, Number(position)).split(/\r\n?|\n/).length}` : '';
  const what = message.replace(/, (?:\.\.\.)?".*| (?:in JSON )?at position.*/s, '');
  return `it is not valid JSON${line} (${what}). JSON has double quotes, no comments and no comma after the last item`;
}

/** A file that a user wrote: YAML if its name says so, and otherwise JSON. `kind` is what to call it in an error. */
export function readDocument(file: string, kind: string): unknown {
  let text = '';
  try {
    text = decodeFile(readFileSync(file));
    return /\.ya?ml$/i.test(file)
      ? yaml().parse(text.replace(/\r\n?/g, '\n'), { merge: true, logLevel: 'error' })
      : JSON.parse(text);
  } catch (error) {
    // After its first line, the YAML parser quotes the file.
    const said = messageOf(error).replace(/:?\n.*/s, '');
    const why =
      error instanceof SyntaxError ? syntaxFault(text, error.message) : (READ_FAULTS[systemCode(error) ?? ''] ?? said);
    throw new RepriseError('bad_config', `Cannot read the ${kind} ${file}: ${why}.`);
  }
}
