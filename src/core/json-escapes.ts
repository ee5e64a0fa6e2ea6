import { tryParse } from './json.js';

/** JSON text with `ü` for `\u00fc`, also in the JSON that its strings hold. Spacing and numbers stay as they are. */
export function withoutEscapes(text: string): string {
  if (!/\\[u/]/.test(text) || !/^\s*["[{]/.test(text) || tryParse(text) === undefined) return text;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"/g, (string) => JSON.stringify(withoutEscapes(JSON.parse(string))));
}
