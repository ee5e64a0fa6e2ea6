import { at, type Json, type JsonObject, mapStrings } from '../core/json.js';
import type { Step } from '../core/step.js';
import { inOneOrder, type List, sortedIn } from './client-order.js';
import type { Client } from './profiles.js';

/** A list in a tool's result. `opens` fits the start of the result, so that no other text is searched. */
interface ResultList extends List {
  opens: RegExp;
}

/** opencode passes on files as the threads of ripgrep find them. */
const RESULT_LISTS: ResultList[] = [
  {
    opens: /^<skill_content name="/,
    list: /\n<skill_files>\n(?:<file>.*\n)+<\/skill_files>\n<\/skill_content>$/g,
    item: /<file>.*/g,
  },
];

/** Another tool may rank its findings in the same layout, so this applies only after a call of `grep`. */
export const GREP = 'grep';
const FINDINGS: List = {
  list: /^Found \d+ matches\n.*:\n {2}Line \d+: [\s\S]*/g,
  item: /(?<=\n)\S.*:(?:\n{1,2} {2}Line \d+: [^\n]*)+\n?(?=\n\n|$)/g,
};

/** Its `glob` gives bare paths, so only the call and the tool's description tell them from a ranked list. */
export const GLOB = 'glob';
const GLOB_DESCRIPTION = /^- Fast file pattern matching tool.*\n.*\n- Returns matching file paths\n/;
const PATHS: List = { list: /^(?:(?:\/|[A-Z]:\\).*(?:\n|$))+$/g, item: /.+/g };

/** Claude Code adds the instructions of each folder as its parallel reads end. These apply to JSON text. */
const INSTRUCTIONS_OPEN = '<system-reminder>\nContents of ';
const INSTRUCTIONS: List = {
  list: /"text":"<system-reminder>\\nContents of .*/g,
  item: /(?<="text":")<system-reminder>\\nContents of .*?<\/system-reminder>(?=(?:\\n)?")/g,
};

const withSorted = (value: Json, lists: List[]): Json => mapStrings(value, (text) => lists.reduce(sortedIn, text));

/** A message of tool results with a client's lists sorted, and that client. Undefined if it has no such list. */
export function resultsInOneOrder(message: JsonObject, steps: Step[]): { client: Client; plain: Json } | undefined {
  if (steps.some(({ kind, text }) => kind !== 'result' && text.startsWith(INSTRUCTIONS_OPEN)))
    return { client: 'claude-code', plain: inOneOrder(message, [INSTRUCTIONS]) };
  const lists = RESULT_LISTS.filter(({ opens }) =>
    steps.some(({ kind, text }) => kind === 'result' && opens.test(text)),
  );
  return lists.length ? { client: 'opencode', plain: withSorted(message, lists) } : undefined;
}

export function hasUnorderedGlob(tools: Json | undefined): boolean {
  return (
    Array.isArray(tools) &&
    tools.some((tool) => {
      const own = at(tool, 'function') ?? tool;
      return at(own, 'name') === GLOB && GLOB_DESCRIPTION.test(String(at(own, 'description')));
    })
  );
}

export const withPathsSorted = (result: Json): Json => withSorted(result, [PATHS]);

export const withFindingsSorted = (message: Json): Json => withSorted(message, [FINDINGS]);
