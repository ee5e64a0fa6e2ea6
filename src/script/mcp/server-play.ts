import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { at, type Json } from '../../core/json.js';
import { methodOf, subjectOf } from '../../dialects/mcp.js';
import { type Conditions, hasResult, type McpFault, type ScriptedServer, type ToolResult } from './scripted-server.js';

function fits({ when = {}, matches = {} }: Conditions, given: Json | undefined): boolean {
  const isMatch = ([name, source]: [string, string]): boolean => {
    const value = at(given, name);
    return value !== undefined && new RegExp(source).test(typeof value === 'string' ? value : JSON.stringify(value));
  };
  // Through JSON, because the request's parser has its own kinds of object and number.
  const isSame = ([name, value]: [string, Json | undefined]): boolean =>
    at(given, name) !== undefined && isDeepStrictEqual(JSON.parse(JSON.stringify(at(given, name))), value);
  return Object.entries(when).every(isSame) && Object.entries(matches).every(isMatch);
}

/** How far one take has come in the script of one server, across all its connections. */
export class ServerPlay {
  /** Each is told when a tool comes or goes. */
  readonly watchers = new Set<(tool: string, isOffered: boolean) => void>();
  readonly #hidden: Set<string>;
  // By place, because YAML anchors can put one object in several.
  readonly #uses = new Map<string, number>();
  readonly #chances: number[] = [];

  constructor(
    readonly name: string,
    readonly data: ScriptedServer,
  ) {
    this.#hidden = new Set(Object.entries(data.tools ?? {}).flatMap(([tool, { hidden }]) => (hidden ? [tool] : [])));
  }

  offers(tool: string): boolean {
    return Object.hasOwn(this.data.tools ?? {}, tool) && !this.#hidden.has(tool);
  }

  /** Uses the first fault that applies to a request. */
  faultFor(message: Json): McpFault | undefined {
    return this.data.faults?.find((fault, index) => {
      const { method = 'tools/call', tool, after = 0, probability = 1, seed = 0 } = fault;
      if (method !== methodOf(message) || (tool !== undefined && tool !== subjectOf(message))) return false;
      if (!fits(fault, at(message, 'params', 'arguments') ?? at(message, 'params'))) return false;
      const chance = (this.#chances[index] ?? 0) + 1;
      this.#chances[index] = chance;
      const draw = hash('sha256', `${seed} ${index} ${chance}`, 'buffer').readUInt32BE() / 2 ** 32;
      return chance > after && draw < probability && this.use(`faults[${index}]`, fault.times);
    });
  }

  /** Uses the first result that applies, and makes its changes to the list of tools. */
  resultFor(name: string, given: Json | undefined): ToolResult | undefined {
    const tool = this.offers(name) ? this.data.tools?.[name] : undefined;
    if (!tool) return undefined;
    const result =
      tool.results?.find(
        (each, index) => fits(each, given) && this.use(`tools.${name}.results[${index}]`, each.times),
      ) ?? (hasResult(tool) ? tool : undefined);
    if (!result) return undefined;
    this.use(`tools.${name}`);
    for (const each of result.addTools ?? []) this.#offer(each, true);
    for (const each of result.removeTools ?? []) this.#offer(each, false);
    return result;
  }

  /** Counts a use of the part at `place`, unless it has had its `times`. */
  use(place: string, times = Number.POSITIVE_INFINITY): boolean {
    const uses = this.#uses.get(place) ?? 0;
    if (uses < times) this.#uses.set(place, uses + 1);
    return uses < times;
  }

  /** The places of the tools, results and faults that have never applied. */
  unused(): string[] {
    const { tools = {}, faults = [], oauth } = this.data;
    const places = [
      ...Object.entries(tools).flatMap(([name, { results = [] }]) =>
        this.#uses.has(`tools.${name}`) ? results.map((_, at) => `tools.${name}.results[${at}]`) : [`tools.${name}`],
      ),
      ...faults.map((_, index) => `faults[${index}]`),
      ...(oauth ? ['oauth'] : []),
    ];
    return places.filter((place) => !this.#uses.has(place)).map((place) => `mcp.${this.name}.${place}`);
  }

  #offer(tool: string, isOffered: boolean): void {
    if (this.offers(tool) === isOffered) return;
    this.#hidden[isOffered ? 'delete' : 'add'](tool);
    for (const watcher of this.watchers) watcher(tool, isOffered);
  }
}
