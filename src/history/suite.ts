// What a command line says about which tests it runs.

import type { Environment } from '../core/exchange.js';

/** Flags that leave tests out, of Vitest, Jest, node:test, Mocha, pytest, Playwright and Go. These take a value. */
const FILTERS =
  /^(?:-t|-k|-g|-run|--(?:test-?name-?pattern|test-skip-pattern|f?grep|grep-invert|(?:test-)?shard|shard-id|group|deselect|exclude|ignore(?:-glob)?|test-?path-?(?:ignore-?)?patterns?|changed-?since|tags-?filter))$/i;
const SWITCHES =
  /^--(?:test-only|changed|only-?changed|only-?failures|last-?commit|find-?related-?tests|lf|last-failed|sw|stepwise|testmon|watch(?:-?all)?)$/i;
const IN_VARIABLES = ['PYTEST_ADDOPTS', 'NODE_OPTIONS'];
const SELECTOR = /(?:^|_)(?:ONLY|SKIP|GREP|FILTER|SHARD|SUITE|TESTS?|CASES?|SCENARIOS?|NODE_INDEX)(?:_|$)/;

export interface Suite {
  /** The command without its filters. Equal for runs of the same tests, or of some of them. */
  name: string;
  /** As in `-t coupon`. */
  filters: string[];
}

/** File arguments and `-m` stay in the name: they may select tests that the bare command leaves out. */
export function suiteOf(command: string[]): Suite {
  // The script of `sh -c` is one word.
  const words = command.flatMap((word, index) =>
    /^-\w*c$/.test(command[index - 1] ?? '') ? (word.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []) : word,
  );
  const [kept, filters]: [string[], string[]] = [[], []];
  for (let index = 0; index < words.length; index++) {
    const word = words[index] as string;
    const flag = word.replace(/=.*/s, '');
    if (FILTERS.test(word)) filters.push(`${word} ${words[++index] ?? ''}`.trim());
    else if (FILTERS.test(flag) || SWITCHES.test(flag) || /^-k./.test(word)) filters.push(word);
    else if (word !== '--') kept.push(word);
  }
  return { name: JSON.stringify(kept), filters };
}

/** The filters that a runner would read from its environment. */
export const filtersIn = (env: Environment): string[] =>
  IN_VARIABLES.flatMap((name) => suiteOf(env[name]?.split(/\s+/) ?? []).filters);

/** The variables by which a script of the user's own may choose its tests. */
export const selectorsIn = (env: Environment): string[] =>
  Object.keys(env)
    .filter((name) => SELECTOR.test(name))
    .sort()
    .map((name) => `${name}=${env[name]}`);

/** True if the filters, one list for each run, are just the shards of a suite, and all of them. */
export function areAllShards(filters: string[][]): boolean {
  const shards = filters.map((each) => /^--(?:test-)?shard[ =](\d+)\/(\d+)$/.exec(each.join(' ')));
  const count = shards[0]?.[2];
  return (
    shards.every((shard) => shard && shard[2] === count) &&
    new Set(shards.map((shard) => shard?.[1])).size === Number(count)
  );
}
