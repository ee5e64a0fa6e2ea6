import { type Json, tryParse } from '../core/json.js';

/** A list that a client puts into its system prompt or its tools in no fixed order. The patterns apply to JSON text. */
export interface Unordered {
  dialect: string;
  list: RegExp;
  item: RegExp;
}

/** Gemini CLI lists its skills as the file system happens to find them. */
export const UNORDERED: Unordered[] = [
  {
    dialect: 'gemini',
    list: /<available_skills>\\n {2}<skill>.*?(?=<\/?available_skills>)/g,
    item: /<skill>.*?(?:<\/skill>|$)/g,
  },
  { dialect: 'gemini', list: /agent skill by name \(Available: [^)"]*/g, item: /'[^']*'/g },
  {
    dialect: 'gemini',
    list: /"enum":\[[^[\]]*\],"description":"The name of the skill to activate/g,
    item: /(?<=[[,])"[^"]*"(?=[,\]])/g,
  },
];

function sorted(list: string, item: RegExp): string {
  const items = [...(list.match(item) ?? [])].sort().reverse();
  return list.replace(item, () => items.pop() as string);
}

/** The value with those lists sorted; the same object if they are already. */
export function inOneOrder(value: Json, lists: Unordered[]): Json {
  const before = JSON.stringify(value);
  const after = lists.reduce((text, { list, item }) => text.replace(list, (found) => sorted(found, item)), before);
  return after === before ? value : (tryParse(after) ?? value);
}
