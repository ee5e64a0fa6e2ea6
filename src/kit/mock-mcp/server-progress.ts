import { isDeepStrictEqual } from 'node:util';
import { at, type Json } from '../../core/json.js';
import { methodOf, subjectOf } from '../../dialects/mcp.js';
import { chance } from '../../script/chance.js';
import {
  type Conditions,
  hasResult,
  type McpFault,
  type ScriptedServer,
  type ToolResult,
} from '../../script/mcp-server.js';
import { scriptPattern } from '../../script/pattern.js';
import type { CheckedScript } from '../../script/script.js';

function fits({ when = {}, matches = {} }: Conditions, given: Json | undefined): boolean {
  const isMatch = ([name, source]: [string, string]): boolean => {
    const value = at(given, name);
    return value !== undefined && scriptPattern(source).test(typeof value === 'string' ? value : JSON.stringify(value));
  };
  const isSame = ([name, value]: [string, Json | undefined]): boolean => isDeepStrictEqual(at(given, name), value);
  return Object.entries(when).every(isSame) && Object.entries(matches).every(isMatch);
}

/** How far one take has come in the script of one server, across all its connections. */
export class ServerProgress {
  /** Each is told when a tool comes or goes. */
  readonly watchers = new Set<(tool: string, isOffered: boolean) => void>();
  readonly #hidden: Set<string>;
  // By place, because YAML anchors can put one object in several.
  readonly #uses = new Map<string, number>();
  /** How many requests each fault was meant for. */
  readonly #seen: number[] = [];

  constructor(
    readonly name: string,
    readonly data: ScriptedServer,
    readonly script: CheckedScript,
  ) {
    this.#hidden = new Set(Object.entries(data.tools ?? {}).flatMap(([tool, { hidden }]) => (hidden ? [tool] : [])));
  }

  offers(tool: string): boolean {
    return Object.hasOwn(this.data.tools ?? {}, tool) && !this.#hidden.has(tool);
  }

  /** Uses the first fault that applies to a request. */
  faultFor(message: Json): McpFault | undefined {
    return this.data.faults?.find((fault, index) => {
      const { method = 'tools/call', tool, after = 0, probability = 1 } = fault;
      if (method !== methodOf(message) || (tool !== undefined && tool !== subjectOf(message))) return false;
      if (!fits(fault, at(message, 'params', 'arguments') ?? at(message, 'params'))) return false;
      const count = (this.#seen[index] ?? 0) + 1;
      this.#seen[index] = count;
      const draw = chance(this.script.data.seed ?? 1, this.name, index, count);
      return count > after && draw < probability && this.use(`faults[${index}]`, fault.times);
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
    if (uses >= times) return false;
    this.#uses.set(place, uses + 1);
    this.script.appliedParts.add(`${this.name}.${place}`);
    return true;
  }

  #offer(tool: string, isOffered: boolean): void {
    if (this.offers(tool) === isOffered) return;
    if (isOffered) this.#hidden.delete(tool);
    else this.#hidden.add(tool);
    for (const watcher of this.watchers) watcher(tool, isOffered);
  }
}
