import { type Json, mapStrings } from '../core/json.js';

/** Bytes as a text that can be searched. */
export const binaryText = (base64: string): string => Buffer.from(base64, 'base64').toString('latin1');

/** Every text of a value in which a secret may stand. */
export function textsOf(value: Json, field = ''): string[] {
  const texts: string[] = [];
  const note = (text: string, key: string): string => {
    texts.push(key === 'base64' ? binaryText(text) : text);
    return text;
  };
  mapStrings(value, note, field);
  return texts;
}
