import { type Json, tryParse } from '../core/json.js';
import type { Client } from './profiles.js';

/** A list that a client writes in no fixed order. */
export interface List {
  list: RegExp;
  item: RegExp;
}

/** Such a list in a system prompt or in tools. The patterns apply to JSON text. */
export interface Unordered extends List {
  dialect: string;
  client: Client;
}

/** Gemini CLI lists its skills as the file system happens to find them. */
export const UNORDERED: Unordered[] = [
  {
    dialect: 'gemini',
    client: 'gemini-cli',
    list: /<available_skills>\\n {2}<skill>.*?(?=<\/?available_skills>)/g,
    item: /<skill>.*?(?:<\/skill>|$)/g,
  },
  { dialect: 'gemini', client: 'gemini-cli', list: /agent skill by name \(Available: [^)"]*/g, item: /'[^']*'/g },
  {
    dialect: 'gemini',
    client: 'gemini-cli',
    list: /"enum":\[[^[\]]*\],"description":"The name of the skill to activate/g,
    item: /(?<=[[,])"[^"]*"(?=[,\]])/g,
  },
];

/** Paths must come out in the same order with either kind of separator. */
const sortKey = (item: string): string => item.replace(/\\+/g, '/');

export function sortedIn(text: string, { list, item }: List): string {
  return text.replace(list, (found) => {
    const items = (found.match(item) ?? []).map((each) => ({ each, key: sortKey(each) }));
    items.sort((a, b) => (a.key < b.key ? 1 : -1));
    return found.replace(item, () => items.pop()?.each as string);
  });
}

/** The value with those lists sorted; the same object if they are already. */
export function inOneOrder(value: Json, lists: List[]): Json {
  const before = JSON.stringify(value);
  const after = lists.reduce(sortedIn, before);
  return after === before ? value : (tryParse(after) ?? value);
}
