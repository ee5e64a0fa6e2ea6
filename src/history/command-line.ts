import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { isCredentialHeader } from '../redact/sources.js';

/** The words that a process was started with, or the title that it has given itself. None if they cannot be read. */
export function commandLineOf(pid: number): string[] {
  try {
    if (process.platform === 'linux') return readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0').filter(Boolean);
    if (process.platform === 'win32') return [];
    return execFileSync('ps', ['-ww', '-o', 'args=', '-p', `${pid}`], { encoding: 'utf8' })
      .trim()
      .split(/\s+/);
  } catch {
    return [];
  }
}

/**
 * Masks values such as that of `--password`. They may match no key format and never reach the proxy, so only the flag's
 * name identifies them.
 */
export function withoutCredentials(command: string[]): string[] {
  const mask = (text: string): string =>
    text.replace(
      /(?<![\w-])(?:(--?[a-z][\w-]*)([= ])|([A-Z]\w*)=)("[^"]*"|'[^']*'|[^\s-]\S*)/g,
      (all, flag, sign, variable) =>
        isCredentialHeader(flag ?? variable) ? `${flag ?? variable}${sign ?? '='}…` : all,
    );
  return command.map((word, index) => {
    const before = command[index - 1] ?? '';
    return /^--?[\w-]+$/.test(before) && isCredentialHeader(before) && !word.startsWith('-') ? '…' : mask(word);
  });
}
