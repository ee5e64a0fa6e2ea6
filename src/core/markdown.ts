import { oneLine, printable } from './text.js';

/** Text that Markdown shows as it is, on one line. */
export const plain = (text: string): string => printable(oneLine(text)).replace(/[\\`*_[\]<>|&~$@#:]/g, '\\$&');

export function fenced(text: string, language = 'text'): string {
  const fence = '`'.repeat((text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), 3));
  return `${fence}${language}\n${printable(text)}\n${fence}`;
}
